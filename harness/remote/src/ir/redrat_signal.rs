//! RedRat's binary form of a signal: a table of lengths, and indexes into it for a frame and its repeat.

use std::path::Path;

use tenfoot_core::{Error, Result, read_foreign_text_file};
use tenfoot_ir::Signal;

const TICKS_PER_MICRO: u32 = 2;
const CARRIER_CLOCK_HZ: u32 = 6_000_000;
const LENGTHS: usize = 16;
const LONGEST_MICROS: u32 = u16::MAX as u32 / TICKS_PER_MICRO;
const MOST_INDEXES: usize = 512;
const END: u8 = 0x7F;

/// Each key's signals, which successive presses take in turn.
pub type Exported = Vec<(String, Vec<Vec<u8>>)>;

/// Reads what RedRat's Signal Database Utility exports. `None` if the file is something else.
pub fn read_export(path: &Path) -> Result<Option<Exported>> {
    let (text, mut keys) = (read_foreign_text_file(path)?, Exported::new());
    for (line, text) in (1..).zip(text.lines()) {
        let (name, hex) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [name, "MOD_SIG", _, hex] | [name, "DMOD_SIG", _, _, hex] => (name, hex),
            [_, "MOD_SIG" | "DMOD_SIG", ..] => ("", "?"),
            _ => continue,
        };
        let byte = |digits: &[u8]| {
            u8::from_str_radix(str::from_utf8(digits).ok().filter(|_| digits.len() == 2)?, 16).ok()
        };
        let bytes = hex
            .as_bytes()
            .chunks(2)
            .map(byte)
            .collect::<Option<Vec<_>>>()
            .filter(|bytes| bytes.len() < 60_000);
        let bytes = bytes
            .ok_or_else(|| Error::config_at(path, Some(line), "expected NAME MOD_SIG LENGTHS HEX-BYTES"))?;
        match keys.last_mut().filter(|(last, _)| last == name) {
            Some((_, signals)) => signals.push(bytes),
            None => keys.push((name.into(), vec![bytes])),
        }
    }
    Ok(Some(keys).filter(|keys| !keys.is_empty()))
}

/// One press, or why it does not fit.
pub fn encode(signal: &Signal) -> Result<Vec<u8>, &'static str> {
    let durations: Vec<u32> = signal.with_repeats(signal.least_repeats).collect();
    // Only the pause between frames may be longer than a length. Each frame drops its gap.
    let frames: Vec<_> = durations.split_inclusive(|&micros| micros > LONGEST_MICROS).collect();
    let lit = |index: usize| frames.get(index).map_or(&[][..], |frame| &frame[..frame.len() - 1]);
    let (main, repeat) = (lit(0), lit(1));
    if frames.iter().any(|frame| frame.len() % 2 == 1) || (2..frames.len()).any(|index| lit(index) != repeat)
    {
        return Err("an irNetBox sends one frame and repeats of another, and this code has more");
    }
    if main.len() + repeat.len() + 2 > MOST_INDEXES || frames.len() > 256 || signal.carrier_hz == 0 {
        return Err("this code is too long for an irNetBox, or has no carrier");
    }
    let lengths = (0..=10)
        .map(|percent| lengths(&[main, repeat].concat(), percent))
        .find(|found| found.len() <= LENGTHS);
    let lengths =
        lengths.ok_or("an irNetBox takes 16 different lengths of pulse and space, and this code has more")?;
    let index = |micros: &u32| {
        (0..lengths.len()).min_by_key(|&index| lengths[index].abs_diff(*micros)).unwrap_or(0) as u8
    };
    let indexes: Vec<u8> =
        [main, repeat].iter().flat_map(|part| part.iter().map(index).chain([END])).collect();

    let mut bytes = Vec::new();
    bytes.extend((frames[0][main.len()] * TICKS_PER_MICRO).to_be_bytes());
    bytes.extend(((0x1_0000 - CARRIER_CLOCK_HZ / signal.carrier_hz) as u16).to_be_bytes());
    bytes.extend([0, 0, 0, lengths.len() as u8, 0, 0]);
    bytes.extend((indexes.len() as u16).to_be_bytes());
    bytes.push((frames.len() - 1) as u8);
    let table = lengths.iter().copied().chain(std::iter::repeat(0)).take(LENGTHS);
    bytes.extend(table.flat_map(|micros| ((micros * TICKS_PER_MICRO) as u16).to_be_bytes()));
    bytes.extend(indexes);
    Ok(bytes)
}

/// One length for each run of durations that are within `percent` of it.
fn lengths(durations: &[u32], percent: u32) -> Vec<u32> {
    let mut sorted = durations.to_vec();
    sorted.sort_unstable();
    let mut runs: Vec<(u32, u32)> = Vec::new();
    for micros in sorted {
        match runs.last_mut().filter(|(least, _)| (micros - least) * 100 <= 2 * percent * least) {
            Some((_, most)) => *most = micros,
            None => runs.push((micros, micros)),
        }
    }
    runs.into_iter().map(|(least, most)| least.midpoint(most)).collect()
}
