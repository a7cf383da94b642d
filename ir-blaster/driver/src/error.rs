use std::io;
use std::ops::RangeInclusive;

use tenfoot_blaster_protocol::{MEMORY_BYTES, OUTPUTS, VERSION};

const FLASH: &str = "flash Tenfoot's firmware as hardware/README.md describes";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the port does not exist; plug the blaster in, and look for it in /dev/serial/by-path")]
    Missing,
    #[error("permission denied; join the dialout group (`sudo adduser $USER dialout`) and log in again")]
    Denied,
    #[error("the port is busy in another process; to share a blaster, run `tenfoot serve`")]
    Busy,
    #[error("cannot open it as a serial port: {0}")]
    Open(io::Error),
    #[error("no blaster answers; check that this is its port, and {FLASH}")]
    Silent,
    #[error("the firmware has protocol version {0}, and this Tenfoot needs version {VERSION}; {FLASH}")]
    Version(u8),
    #[error("the blaster refused a request; {FLASH}")]
    Refused,
    #[error("lost the blaster ({0}); check its USB cable")]
    Lost(String),
    #[error("the key may have been sent, so it was not sent again: {0}")]
    MayHaveBeenSent(Box<Error>),
    #[error("the hold ended before its release, because the blaster lost touch with this host")]
    HoldCutShort,
    #[error("the blaster is taking too long; other outputs may be sending very long signals")]
    Late,
    #[error("output {0} is still sending or holding another key; release that first")]
    OutputTaken(u8),
    #[error("keys on other outputs fill the blaster's memory; release them first")]
    MemoryTaken,
    #[error("some of what the receiver saw was lost; press the key again")]
    Garbled,
    #[error("the blaster has outputs 1 to {OUTPUTS}, not {0}")]
    NoSuchOutput(u8),
    #[error("the blaster cannot send this code: its {what} is {value}, and must be {} to {}", .range.start(), .range.end())]
    OutOfRange { what: &'static str, value: u32, range: RangeInclusive<u32> },
    #[error("the blaster cannot send this code: it has {0} durations, and there is room for {room}", room = MEMORY_BYTES / 2)]
    TooLong(usize),
    #[error("the blaster cannot send this code: each pulse must be followed by a space")]
    Unpaired,
}
