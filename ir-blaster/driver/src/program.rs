//! A signal in the form that the blaster stores.

use std::ops::RangeInclusive;
use std::time::Duration;

use tenfoot_blaster_protocol::{
    CARRIER_HZ, CLOCK_HZ, Carrier, LEAST_GAP_MICROS, MEMORY_BYTES, PULSE_MICROS, Play, SPACE_MICROS, Span,
    duration,
};
use tenfoot_ir::Signal;

use crate::Error;

/// The firmware needs this many cycles of its clock between two edges of the carrier.
const LEAST_LIT: u32 = 32;
const LEAST_DARK: u32 = 64;

pub struct Program {
    pub bytes: Vec<u8>,
    /// From the start to the last pulse of the shortest press.
    pub length: Duration,
    /// From the end of a frame's last pulse to the end of the next repeat's.
    pub repeat_length: Duration,
    /// For output 0 and the start of memory.
    play: Play,
}

impl Program {
    pub fn new(signal: &Signal, hold: bool) -> Result<Self, Error> {
        let least_repeats = within("number of repeats", signal.least_repeats, 0..=u16::MAX.into())?;
        let mut bytes = encode(&signal.first)?;
        let first_end = bytes.len();
        let mut repeat_start = 0;
        if (hold || least_repeats > 0) && signal.repeat != signal.first {
            repeat_start = first_end;
            bytes.extend(encode(&signal.repeat)?);
        }
        if bytes.len() > MEMORY_BYTES.into() {
            return Err(Error::TooLong(bytes.len() / 2));
        }

        let last_frame = if least_repeats > 0 { &signal.repeat } else { &signal.first };
        let last_gap = total(&last_frame[last_frame.len() - 1..]);
        let length = total(&signal.first) + total(&signal.repeat) * least_repeats - last_gap;
        let play = Play {
            output: 0,
            carrier: carrier(signal)?,
            first: Span { start: 0, end: first_end as u16 },
            repeat: Span { start: repeat_start as u16, end: bytes.len() as u16 },
            least_repeats: least_repeats as u16,
            millis: (length.as_millis() + 1).try_into().unwrap_or(u16::MAX),
            hold,
        };
        Ok(Self { bytes, length, repeat_length: total(&signal.repeat), play })
    }

    pub fn play(&self, output: u16, offset: u16) -> Play {
        let moved = |span: Span| Span { start: span.start + offset, end: span.end + offset };
        Play { output, first: moved(self.play.first), repeat: moved(self.play.repeat), ..self.play }
    }
}

fn total(micros: &[u32]) -> Duration {
    micros.iter().map(|&each| Duration::from_micros(each.into())).sum()
}

fn within(what: &'static str, value: u32, range: RangeInclusive<u32>) -> Result<u32, Error> {
    if range.contains(&value) { Ok(value) } else { Err(Error::OutOfRange { what, value, range }) }
}

fn encode(durations: &[u32]) -> Result<Vec<u8>, Error> {
    let (pairs @ [_, ..], []) = durations.as_chunks() else { return Err(Error::Unpaired) };
    let mut bytes = Vec::new();
    for (index, &[pulse, space]) in pairs.iter().enumerate() {
        let space = if index + 1 == pairs.len() { space.max(LEAST_GAP_MICROS) } else { space };
        duration::write(within("pulse in microseconds", pulse, PULSE_MICROS)?, |word| bytes.extend(word));
        duration::write(within("space in microseconds", space, SPACE_MICROS)?, |word| bytes.extend(word));
    }
    Ok(bytes)
}

fn carrier(signal: &Signal) -> Result<Carrier, Error> {
    if signal.carrier_hz == 0 {
        return Ok(Carrier::default());
    }
    let hz = within("carrier in Hz", signal.carrier_hz, CARRIER_HZ)?;
    let duty = within("duty cycle in percent", signal.duty_percent.into(), 1..=100)?;
    let period = (CLOCK_HZ + hz / 2) / hz;
    let lit = (period * duty / 100).clamp(LEAST_LIT, period - LEAST_DARK);
    Ok(Carrier { period: period as u16, lit: lit as u16 })
}
