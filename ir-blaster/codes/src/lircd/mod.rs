//! LIRC's `lircd.conf`, as lircd.conf(5) describes it and lircd sends it.

mod buffer;
mod file;
mod frames;
mod timing;

pub use file::read;
pub use timing::Timing;

/// What a key has of its own.
#[derive(Clone)]
pub enum Payload {
    /// One value for each frame of the press.
    Values(Vec<u64>),
    Raw(Vec<u32>),
}
