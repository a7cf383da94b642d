//! From what a receiver saw to a line of a key list.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use irp::{Decoder, InfraredData, Options, Pronto};
use tenfoot_core::{Error, Key, Result, read_text_file, replace_file};

use crate::codes::is_foreign;
use crate::key_list;
use crate::protocols::{Command, PROTOCOLS, Protocol};
use crate::signal::USUAL_GAP;

/// A space this long, in µs, parts two frames.
const LEAST_GAP: u32 = 6500;
/// A lamp's flicker, or the repeat code of a key that was already down, is shorter than this.
const LEAST_DURATIONS: usize = 7;
/// Receivers stretch pulses and shrink spaces by a few cycles of the carrier.
const SLACK_MICROS: u32 = 150;
const SLACK_PERCENT: u32 = 20;

/// A key's code, which displays as a key list has it.
pub struct Learned(Form);

enum Form {
    Protocol(Command),
    Timings(Pronto),
}

impl Learned {
    /// `seen` runs from a pulse to a pulse. A receiver cannot tell the carrier, so timings get `carrier_hz`.
    pub fn recognise(seen: &[u32], carrier_hz: u32) -> Option<Self> {
        let mut frames = frames(seen);
        frames.drain(..frames.iter().position(|frame| frame.len() > LEAST_DURATIONS)?);
        // The recording may have stopped in the middle of a frame.
        if let [.., before, last] = &frames[..]
            && last.len() < before.len()
            && alike(&last[..last.len().saturating_sub(2)], &before[..last.len().saturating_sub(2)])
            && last.len() > 2
        {
            frames.pop();
        }
        let command = PROTOCOLS.iter().find_map(|protocol| decode(protocol, &frames));
        Some(Self(command.map_or_else(|| Form::Timings(timings(&frames, carrier_hz)), Form::Protocol)))
    }

    /// A few words for the person who pressed the key.
    pub fn summary(&self) -> String {
        match &self.0 {
            Form::Protocol(_) => self.to_string(),
            Form::Timings(_) => "no protocol that Tenfoot knows, so its timings were kept".into(),
        }
    }
}

impl Display for Learned {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Form::Protocol(Command { protocol, address, command }) => {
                write!(f, "{} {address:#04x} {command:#04x}", protocol.name)
            }
            Form::Timings(pronto) => pronto.fmt(f),
        }
    }
}

/// Each frame ends with its gap.
fn frames(durations: &[u32]) -> Vec<Vec<u32>> {
    let mut frames = vec![Vec::new()];
    for pair in durations.chunks(2) {
        let space = pair.get(1).copied().unwrap_or(USUAL_GAP);
        frames.last_mut().into_iter().for_each(|frame| frame.extend([pair[0], space]));
        if space >= LEAST_GAP {
            frames.push(Vec::new());
        }
    }
    frames.retain(|frame| !frame.is_empty());
    frames
}

fn near(a: u32, b: u32) -> bool {
    a.abs_diff(b) <= SLACK_MICROS.max(a.max(b) / 100 * SLACK_PERCENT)
}

/// Whether two frames are the same, whatever their gaps.
fn alike(a: &[u32], b: &[u32]) -> bool {
    a.len() == b.len() && a.iter().zip(b).rev().skip(1).all(|(&a, &b)| near(a, b))
}

/// A command counts only if sending it would give every frame that was seen.
fn decode(protocol: &'static Protocol, seen: &[Vec<u32>]) -> Option<Command> {
    let automaton = protocol.irp().ok()?.build_nfa().ok()?;
    let options =
        Options { aeps: SLACK_MICROS, eps: SLACK_PERCENT, max_gap: LEAST_GAP, ..Options::default() };
    let (mut decoder, mut decoded) = (Decoder::new(options), None);
    // Some protocols decode only after several frames, which a short press may not have.
    let input =
        seen.iter().cycle().take(seen.len().max(4)).flat_map(|frame| InfraredData::from_u32_slice(frame));
    for duration in input {
        decoder.nfa_input(duration, &automaton, |_, values| {
            let value = |name| values.get(name).map(|&value| value as u64);
            decoded = decoded.or(value("C").map(|command| (value("A").unwrap_or(0), command)));
        });
    }
    let command = decoded.and_then(|(address, command)| protocol.command(address, command).ok())?;
    let gives_what_was_seen = |toggled| {
        command.signal(toggled).is_ok_and(|signal| {
            let sent = frames(&signal.with_repeats(seen.len() as u32).collect::<Vec<_>>());
            sent.iter().zip(seen).all(|(sent, seen)| alike(sent, seen))
        })
    };
    [false, true].into_iter().any(gives_what_was_seen).then_some(command)
}

/// Finds the frames that start a press, and those that repeat.
fn timings(frames: &[Vec<u32>], carrier_hz: u32) -> Pronto {
    let repeats_from = |&(start, period): &(usize, usize)| {
        frames.len() >= start + 2 * period
            && frames[start..].iter().zip(&frames[start + period..]).all(|(a, b)| alike(a, b))
    };
    let shapes = (1..=4).flat_map(|period| (0..=4).map(move |start| (start, period)));
    let (start, period) = shapes.clone().find(repeats_from).unwrap_or((frames.len(), 0));
    // Pronto's writer rounds down to whole cycles.
    let half_cycle = 500_000.0 / f64::from(carrier_hz);
    let part = |frames: &[Vec<u32>]| {
        frames.concat().into_iter().map(|micros| f64::from(micros) + half_cycle).collect()
    };
    Pronto::LearnedModulated {
        frequency: carrier_hz.into(),
        intro: part(&frames[..start]),
        repeat: part(&frames[start..start + period]),
    }
}

/// The key list that learning writes to. Its other keys and its comments stay.
pub struct Notebook {
    path: PathBuf,
    text: String,
}

impl Notebook {
    pub fn open(path: &Path) -> Result<Self> {
        if is_foreign(path) {
            return Err(Error::file(path, "learning writes a key list, so give it a name such as tv.codes"));
        }
        let text = if path.exists() { read_text_file(path)? } else { String::new() };
        key_list::read(path, &text)?;
        Ok(Self { path: path.into(), text })
    }

    /// Whether a key list can hold a key of this name.
    pub fn check(key: &Key) -> Result<()> {
        match key.as_str().contains([':', '=', '#']) || key.as_str().trim() != key.as_str() {
            true => Err(Error::invalid(format!("a key list cannot hold the name {:?}", key.as_str()))),
            false => Ok(()),
        }
    }

    /// Saves at once, so that stopping halfway loses nothing.
    pub fn record(&mut self, key: &Key, code: &Learned) -> Result<()> {
        let mut lines: Vec<&str> = self.text.lines().collect();
        let earlier =
            key_list::split(&self.path, &self.text)?.into_iter().find(|written| key.is(written.name));
        let place = earlier
            .map_or(lines.len()..lines.len(), |written| written.lines.start() - 1..*written.lines.end());
        let line = format!("{key}: {code}");
        lines.splice(place, [line.as_str()]);
        let text = lines.join("\n") + "\n";
        replace_file(&self.path, &text)?;
        self.text = text;
        Ok(())
    }
}
