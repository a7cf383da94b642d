//! What the blaster and its host say to each other. `ir-blaster/README.md` describes it in full.
#![no_std]

pub mod duration;
mod frame;
mod message;

use core::ops::RangeInclusive;

pub use frame::{Decoder, Frame};
pub use message::{Carrier, Play, Reply, Request, Span, Status};

/// Goes up with every change to a message, or to a constant here.
pub const VERSION: u8 = 1;
pub const BAUD: u32 = 115_200;
pub const OUTPUTS: u8 = 4;
pub const CLOCK_HZ: u32 = 16_000_000;

/// The memory that the signals of all outputs share.
pub const MEMORY_BYTES: u16 = 1280;
/// The most that one [`Request::Load`] carries.
pub const LOAD_BYTES: usize = 64;

/// A pulse is a whole number of cycles, so a slower carrier would put its end too far out.
pub const CARRIER_HZ: RangeInclusive<u32> = 20_000..=100_000;
pub const PULSE_MICROS: RangeInclusive<u32> = 10..=500_000;
pub const SPACE_MICROS: RangeInclusive<u32> = 80..=2_000_000;
/// The blaster needs this long after a frame to choose the next.
pub const LEAST_GAP_MICROS: u32 = 1000;

/// Holds end when no request has come for this long.
pub const SILENCE_MILLIS: u32 = 1000;

/// The unit of the durations in [`Reply::Heard`].
pub const HEARD_UNIT_MICROS: u32 = 4;
/// A space of this many units ends what was heard. No other duration is as long.
pub const HEARD_END: u16 = 50_000;
