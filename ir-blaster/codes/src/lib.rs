//! Infrared code files, and the pulses that they stand for.

mod signal;

pub use signal::Signal;
