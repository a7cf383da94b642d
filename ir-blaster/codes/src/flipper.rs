//! Flipper Zero's `.ir` files: records of `field: value` lines, each starting at its `name`.

use std::path::Path;

use tenfoot_core::{Error, Result};

use crate::codes::{Code, Entry, Remote};
use crate::protocols::{Command, plain};
use crate::signal::Train;
use crate::{Signal, number, quoted};

/// A line's number, and what is wrong with it.
type Problem = (usize, String);

struct Record<'a> {
    name: &'a str,
    line: usize,
    fields: Vec<(String, &'a str, usize)>,
}

pub fn read(path: &Path, text: &str) -> Result<Vec<Remote>> {
    let keys = records(text).and_then(|records| records.iter().map(Record::entry).collect());
    let keys = keys.map_err(|(line, problem)| Error::config_at(path, Some(line), problem))?;
    Ok(Remote::whole_file(path, keys))
}

fn records(text: &str) -> Result<Vec<Record<'_>>, Problem> {
    let mut records: Vec<Record> = Vec::new();
    for (line, text) in (1..).zip(text.lines().map(str::trim)) {
        if text.is_empty() || text.starts_with('#') {
            continue;
        }
        let (field, value) = text
            .split_once(':')
            .ok_or_else(|| (line, format!("expected `field: value`, not {}", quoted(text))))?;
        match (field.trim().to_lowercase(), records.last_mut()) {
            (field, _) if field == "name" => {
                records.push(Record { name: value.trim(), line, fields: Vec::new() })
            }
            (field, _) if field == "filetype" || field == "version" => {}
            (field, Some(record))
                if field == "data" || record.fields.iter().all(|other| other.0 != field) =>
            {
                record.fields.push((field, value.trim(), line))
            }
            (field, _) => return Err((line, format!("this {} belongs to no `name:` line", quoted(&field)))),
        }
    }
    Ok(records)
}

impl Record<'_> {
    fn field<T>(&self, name: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<T, Problem> {
        let found = self.fields.iter().find(|(field, ..)| field == name);
        let (_, value, line) =
            found.ok_or_else(|| (self.line, format!("{} has no `{name}`", quoted(self.name))))?;
        parse(value).map_err(|problem| (*line, problem))
    }

    fn entry(&self) -> Result<Entry, Problem> {
        let raw = self.field("type", |kind| match kind.to_lowercase().as_str() {
            "raw" => Ok(true),
            "parsed" => Ok(false),
            _ => Err(format!("the type is `parsed` or `raw`, not {}", quoted(kind))),
        })?;
        let code = if raw { self.raw()? } else { self.parsed()? };
        Ok(Entry { name: self.name.into(), line: self.line, code })
    }

    fn parsed(&self) -> Result<Code, Problem> {
        let (address, command) = (self.field("address", bytes)?, self.field("command", bytes)?);
        let command = self.field("protocol", |protocol| {
            Ok(match plain(protocol).as_str() {
                // Flipper's name for RC5's upper 64 commands.
                "rc5x" => Command::new("rc5", address, command | 0x40),
                _ => Command::new(protocol, address, command),
            })
        })?;
        Ok(command.map_or_else(Code::Unsendable, Code::Protocol))
    }

    fn raw(&self) -> Result<Code, Problem> {
        let carrier_hz = self.field("frequency", |hertz| number(hertz, false))?;
        let duty = self.field("duty_cycle", |duty| {
            let fraction = duty.parse::<f64>().ok().filter(|duty| *duty > 0.0 && *duty <= 1.0);
            fraction.ok_or_else(|| format!("the duty cycle is a fraction such as 0.33, not {}", quoted(duty)))
        })?;
        self.field("data", |_| Ok(()))?;
        let lines = self.fields.iter().filter(|(field, ..)| field == "data");
        let durations = lines.flat_map(|(_, data, line)| {
            data.split_whitespace()
                .map(|micros| number::<u32>(micros, false).map_err(|problem| (*line, problem)))
        });
        let train = durations.collect::<Result<Train, _>>()?;
        let signal = Signal::new(carrier_hz, (duty * 100.0).round() as u8, train, Train::default());
        Ok(signal.map_or_else(Code::Unsendable, Code::Fixed))
    }
}

/// The least significant byte comes first.
fn bytes(text: &str) -> Result<u64, String> {
    let bytes: Option<Vec<u8>> =
        text.split_whitespace().map(|byte| u8::from_str_radix(byte, 16).ok()).collect();
    let bytes = bytes.filter(|bytes| (1..=4).contains(&bytes.len()));
    let bytes =
        bytes.ok_or_else(|| format!("expected four bytes such as `04 00 00 00`, not {}", quoted(text)))?;
    Ok(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}
