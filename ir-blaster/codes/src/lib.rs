//! Infrared code files, and the pulses that they stand for.

mod codes;
mod flipper;
mod irdb;
mod key_list;
mod keymap;
mod learn;
mod lircd;
mod protocols;
mod signal;

pub use codes::Codes;
pub use learn::{Learned, Notebook};
pub use signal::{Signal, USUAL_CARRIER_HZ, micros};

/// The most that a line of a file is quoted in a message.
const QUOTED: usize = 40;

fn quoted(text: &str) -> String {
    format!("{:?}", text.chars().take(QUOTED).collect::<String>())
}

/// Reads `0x1F` or `31`, and `037` as octal if the format is one that C reads.
fn number<T: TryFrom<u64>>(text: &str, octal: bool) -> Result<T, String> {
    let (digits, radix) = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => (digits, 16),
        None => (text, if octal && text.starts_with('0') { 8 } else { 10 }),
    };
    let value =
        u64::from_str_radix(digits, radix).map_err(|_| format!("{} is not a number", quoted(text)))?;
    value.try_into().map_err(|_| format!("{text} is too large"))
}
