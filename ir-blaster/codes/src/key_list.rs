//! A key on each line: `NAME: PRONTO HEX` or `NAME: PROTOCOL ADDRESS COMMAND`.

use std::path::Path;

use irp::Pronto;
use tenfoot_core::{Error, Result};

use crate::codes::{Code, Entry, Remote};
use crate::protocols::Command;
use crate::signal::{Train, USUAL_DUTY_PERCENT};
use crate::{Signal, number, quoted};

const FORMS: &str = "`KEY_OK: 0000 006D 0022 …` (Pronto hex) or `KEY_OK: nec 0x04 0x44`";

/// A key as it is written.
pub struct Written<'a> {
    pub name: &'a str,
    /// Pronto hex may run over several lines.
    pub lines: std::ops::RangeInclusive<usize>,
    words: Vec<&'a str>,
}

fn is_pronto(word: &str) -> bool {
    word.len() == 4 && word.bytes().all(|digit| digit.is_ascii_hexdigit())
}

pub fn split<'a>(path: &Path, text: &'a str) -> Result<Vec<Written<'a>>> {
    let mut keys: Vec<Written> = Vec::new();
    for (line, text) in (1..).zip(text.lines()) {
        let text = text.split('#').next().unwrap_or_default().trim();
        let Some(first) = text.split_whitespace().next() else { continue };
        let (name, code) = match (text.split_once([':', '=']), keys.last_mut()) {
            (Some(named), _) => named,
            (None, Some(key)) if is_pronto(first) => {
                key.words.extend(text.split_whitespace());
                key.lines = *key.lines.start()..=line;
                continue;
            }
            (None, None) if is_pronto(first) => ("", ""),
            (None, _) => text.split_at(first.len()),
        };
        if name.trim().is_empty() {
            return Err(Error::config_at(
                path,
                Some(line),
                format!("a code needs its key's name, as in {FORMS}"),
            ));
        }
        keys.push(Written {
            name: name.trim(),
            lines: line..=line,
            words: code.split_whitespace().collect(),
        });
    }
    Ok(keys)
}

pub fn read(path: &Path, text: &str) -> Result<Vec<Remote>> {
    let mut seen = std::collections::HashMap::new();
    let entry = |key: &Written| {
        let line = *key.lines.start();
        let failed = |problem| Error::config_at(path, Some(line), format!("{}: {problem}", quoted(key.name)));
        if let Some(earlier) = seen.insert(key.name.to_owned(), line) {
            return Err(failed(format!("this key is on line {earlier} as well")));
        }
        Ok(Entry { name: key.name.into(), line, code: code(&key.words).map_err(failed)? })
    };
    Ok(Remote::whole_file(path, split(path, text)?.iter().map(entry).collect::<Result<_>>()?))
}

fn code(words: &[&str]) -> Result<Code, String> {
    match words {
        [first, ..] if is_pronto(first) => pronto(words),
        [protocol, address, command] => {
            Command::new(protocol, value(address)?, value(command)?).map(Code::Protocol)
        }
        _ => Err(format!("expected {FORMS}")),
    }
}

fn value(text: &str) -> Result<u64, String> {
    if text.len() > 1 && text.starts_with('0') && text.bytes().all(|digit| digit.is_ascii_digit()) {
        return Err(format!("{} may be hexadecimal or decimal; add 0x, or drop the 0", quoted(text)));
    }
    number(text, false)
}

fn pronto(words: &[&str]) -> Result<Code, String> {
    let word = |word: &&str| {
        let value = u16::from_str_radix(word, 16).ok().filter(|_| is_pronto(word));
        value
            .map(usize::from)
            .ok_or_else(|| format!("Pronto hex has words of 4 hex digits, not {}", quoted(word)))
    };
    let values = words.iter().map(word).collect::<Result<Vec<_>, _>>()?;
    let [_, _, once, repeated, ..] = values[..] else { return Err("this Pronto code is cut short".into()) };
    let expected = 4 + 2 * (once + repeated);
    if values.len() != expected {
        return Err(format!(
            "its header promises {expected} words of Pronto hex, but there are {}",
            values.len()
        ));
    }
    let fixed = |carrier_hz: f64, parts: [Vec<f64>; 2]| {
        let [first, repeat] =
            parts.map(|part| part.iter().map(|micros| micros.round() as u32).collect::<Train>());
        Signal::new(carrier_hz.round() as u32, USUAL_DUTY_PERCENT, first, repeat).map(Code::Fixed)
    };
    let (protocol, address, command) = match Pronto::parse(&words.join(" "))? {
        Pronto::LearnedModulated { frequency, intro, repeat } => return fixed(frequency, [intro, repeat]),
        Pronto::LearnedUnmodulated { intro, repeat, .. } => return fixed(0.0, [intro, repeat]),
        Pronto::Rc5 { .. } => ("rc5", values[4], values[5]),
        Pronto::Rc5x { .. } => ("rc5x_20", values[4], values[5] << 6 | values[6]),
        Pronto::Rc6 { .. } => ("rc6", values[4], values[5]),
        Pronto::Nec1 { D, S, F } => ("necx", usize::from(S) << 8 | usize::from(D), F.into()),
    };
    Command::new(protocol, address as u64, command as u64).map(Code::Protocol)
}
