//! The kernel's keymaps, as rc_keymap(5) describes them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use tenfoot_core::{Error, Result};
use toml::Spanned;

use crate::codes::{Code, Entry, Remote};
use crate::lircd::{Payload, Timing};
use crate::protocols::{Command, plain};
use crate::signal::{Train, USUAL_CARRIER_HZ, USUAL_DUTY_PERCENT, USUAL_GAP};
use crate::{Signal, number, quoted};

#[derive(Deserialize)]
struct Keymap {
    protocols: Vec<Section>,
}

#[derive(Deserialize)]
struct Section {
    name: Option<String>,
    protocol: String,
    variant: Option<String>,
    #[serde(default)]
    scancodes: BTreeMap<String, Spanned<String>>,
    #[serde(default)]
    raw: Vec<Raw>,
    header_pulse: Option<u32>,
    header_space: Option<u32>,
    repeat_pulse: Option<u32>,
    repeat_space: Option<u32>,
    trailer_pulse: Option<u32>,
    bit_pulse: Option<u32>,
    bit_0_space: Option<u32>,
    bit_1_space: Option<u32>,
    bit_space: Option<u32>,
    bit_0_pulse: Option<u32>,
    bit_1_pulse: Option<u32>,
    bits: Option<u8>,
    reverse: Option<u32>,
}

#[derive(Deserialize)]
struct Raw {
    keycode: Spanned<String>,
    raw: String,
}

pub fn read(path: &Path, text: &str) -> Result<Vec<Remote>> {
    let ends: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
    let line_at = |offset: usize| ends.partition_point(|&end| end < offset) + 1;
    let keymap: Keymap = toml::from_str(text).map_err(|error| {
        Error::config_at(path, error.span().map(|span| line_at(span.start)), error.message())
    })?;

    let mut keys = Vec::new();
    for section in &keymap.protocols {
        let scanned = section.scancodes.iter().map(|(scancode, key)| {
            (
                key,
                number(scancode, true)
                    .map(|scancode| section.code(scancode).unwrap_or_else(Code::Unsendable)),
            )
        });
        for (key, code) in scanned.chain(section.raw.iter().map(|raw| (&raw.keycode, raw.code()))) {
            let line = line_at(key.span().start);
            let code = code.map_err(|problem| Error::config_at(path, Some(line), problem))?;
            keys.push(Entry { name: key.get_ref().clone(), line, code });
        }
    }
    // A key may have several scancodes, and the first that can be sent is.
    keys.sort_by_key(|entry| (matches!(entry.code, Code::Unsendable(_)), entry.line));
    let mut remotes = Remote::whole_file(path, keys);
    if let Some(name) = keymap.protocols.first().and_then(|section| section.name.clone()) {
        remotes[0].name = name;
    }
    Ok(remotes)
}

impl Raw {
    fn code(&self) -> Result<Code, String> {
        let words =
            self.raw.split_whitespace().map(|word| number::<u32>(word.trim_start_matches(['+', '-']), false));
        let train = words.collect::<Result<Train, _>>()?;
        Signal::new(USUAL_CARRIER_HZ, USUAL_DUTY_PERCENT, train, Train::default()).map(Code::Fixed)
    }
}

impl Section {
    fn code(&self, scancode: u64) -> Result<Code, String> {
        let name = plain(self.variant.as_ref().unwrap_or(&self.protocol));
        if let Some(timing) = self.timing(&name) {
            return Ok(Code::Lircd(Arc::new(timing.checked()?), Payload::Values(vec![scancode])));
        }
        let bits = |from: u32, count: u32| scancode >> from & ((1 << count) - 1);
        // A file that names only a family, or mixes its members, is read by each scancode's size.
        let (protocol, address, command) = match name.as_str() {
            "nec" | "necx" | "nec32" if name == "nec32" || scancode > 0xFF_FFFF => {
                ("nec32", scancode >> 16, bits(0, 16))
            }
            "nec" | "necx" if name == "necx" || scancode > 0xFFFF => {
                ("necx", bits(8, 8) << 8 | bits(16, 8), bits(0, 8))
            }
            "rc5" | "rc5x20" if name == "rc5x20" || scancode > 0xFFFF => {
                ("rc5x_20", scancode >> 16, bits(8, 7) << 6 | bits(0, 6))
            }
            "rc5sz" => ("rc5_sz", bits(13, 1) << 6 | bits(6, 6), bits(0, 6)),
            "rc6" | "rc6mce" | "rc66a32" if name != "rc6" || scancode > 0xFF_FFFF => match scancode >> 16 {
                0x800F => ("rc6_mce", 0, bits(0, 15)),
                0x8034 => ("rc6_zotac", 0, bits(0, 15)),
                0x8046 => ("rc6_kathrein", 0, bits(0, 15)),
                maker => ("rc6_6a_32", maker, bits(0, 16)),
            },
            "sony12" | "sony15" => (name.as_str(), scancode >> 16, bits(0, 16)),
            "sony20" => ("sony20", bits(8, 8) << 5 | scancode >> 16, bits(0, 8)),
            "nec" | "rc5" | "rc6" | "rc60" | "rc66a20" | "rc66a24" | "jvc" | "sanyo" | "sharp" | "rcmm12"
            | "rcmm24" | "rcmm32" => (name.as_str(), scancode >> 8, bits(0, 8)),
            "sony" | "rcmm" => return Err(format!("{} needs a `variant`", self.protocol)),
            _ => return Err(format!("Tenfoot cannot send the protocol {}", quoted(&self.protocol))),
        };
        Command::new(protocol, address, command).map(Code::Protocol)
    }

    /// The generic protocols, whose timings are in the file.
    fn timing(&self, name: &str) -> Option<Timing> {
        let (zero, one, ptrail) = match name {
            "pulsedistance" => {
                let bit = |space: Option<u32>, usual| [self.bit_pulse.unwrap_or(625), space.unwrap_or(usual)];
                (bit(self.bit_0_space, 375), bit(self.bit_1_space, 1625), self.trailer_pulse.unwrap_or(625))
            }
            "pulselength" => {
                let bit = |pulse: Option<u32>, usual| [pulse.unwrap_or(usual), self.bit_space.unwrap_or(625)];
                (bit(self.bit_0_pulse, 375), bit(self.bit_1_pulse, 1625), 0)
            }
            _ => return None,
        };
        Some(Timing {
            header: [self.header_pulse.unwrap_or(2125), self.header_space.unwrap_or(1875)],
            repeat: [self.repeat_pulse.unwrap_or(0), self.repeat_space.unwrap_or(0)],
            bits: self.bits.unwrap_or(4),
            reverse: self.reverse.is_some_and(|reverse| reverse != 0),
            gap: USUAL_GAP,
            zero,
            one,
            ptrail,
            ..Timing::default()
        })
    }
}
