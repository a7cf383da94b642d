//! One key's light, as every transmitter takes it.

/// Durations are in microseconds, and none is zero. Each list starts with a pulse, alternates, and ends with
/// the gap that must pass before anything else is sent.
#[derive(Debug, Clone, PartialEq)]
pub struct Signal {
    /// Zero for light that is not modulated.
    pub carrier_hz: u32,
    pub duty_percent: u8,
    /// Sent once. Never empty.
    pub first: Vec<u32>,
    /// Sent over and over while the key is held. Never empty.
    pub repeat: Vec<u32>,
    /// How many times even the shortest press sends `repeat`.
    pub least_repeats: u32,
}
