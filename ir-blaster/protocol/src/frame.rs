//! Frames: a sequence number, a kind, a body and a checksum, between flags. This layout is the same in every
//! version, so that each side can tell the other's.

use crate::LOAD_BYTES;

const FLAG: u8 = 0x7E;
const ESCAPE: u8 = 0x7D;
const ESCAPED_BIT: u8 = 0x20;
const CRC_START: u16 = 0xFFFF;
/// Sequence number, kind, offset, data and checksum.
const LONGEST: usize = 2 + 1 + 2 + LOAD_BYTES + 2;

/// One byte of CRC-16/IBM-3740, without the table that would take a quarter of the blaster's memory.
fn crc_step(crc: u16, byte: u8) -> u16 {
    let [high, low] = crc.to_be_bytes();
    let mixed = high ^ byte;
    let mixed = mixed ^ (mixed >> 4);
    u16::from_be_bytes([low ^ (mixed << 4) ^ (mixed >> 3), mixed ^ (mixed << 5)])
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Frame<'a> {
    pub sequence: u16,
    pub(crate) kind: u8,
    pub(crate) body: &'a [u8],
}

/// The body is `words`, then `data`.
pub(crate) fn write(sequence: u16, kind: u8, words: &[u16], data: &[u8], mut put: impl FnMut(u8)) {
    put(FLAG);
    let mut crc = CRC_START;
    let mut escaped = |bytes: &[u8]| {
        for &byte in bytes {
            crc = crc_step(crc, byte);
            if matches!(byte, FLAG | ESCAPE) {
                put(ESCAPE);
                put(byte ^ ESCAPED_BIT);
            } else {
                put(byte);
            }
        }
        crc
    };
    escaped(&sequence.to_le_bytes());
    escaped(&[kind]);
    for word in words {
        escaped(&word.to_le_bytes());
    }
    let checksum = escaped(data);
    escaped(&checksum.to_be_bytes());
    put(FLAG);
}

/// Finds the sound frames in a stream of bytes.
pub struct Decoder {
    bytes: [u8; LONGEST],
    length: u8,
    crc: u16,
    escaped: bool,
}

impl Default for Decoder {
    fn default() -> Self {
        Self { bytes: [0; LONGEST], length: 0, crc: CRC_START, escaped: false }
    }
}

impl Decoder {
    pub fn push(&mut self, byte: u8) -> Option<Frame<'_>> {
        let escaped = core::mem::replace(&mut self.escaped, byte == ESCAPE);
        match byte {
            FLAG => return self.finish(),
            ESCAPE => {}
            _ => {
                let byte = if escaped { byte ^ ESCAPED_BIT } else { byte };
                if let Some(place) = self.bytes.get_mut(usize::from(self.length)) {
                    *place = byte;
                }
                self.length = self.length.saturating_add(1);
                self.crc = crc_step(self.crc, byte);
            }
        }
        None
    }

    fn finish(&mut self) -> Option<Frame<'_>> {
        let length = core::mem::take(&mut self.length);
        // The checksum of anything that is followed by its own checksum is zero.
        let sound = core::mem::replace(&mut self.crc, CRC_START) == 0;
        match self.bytes.get(..length.into())? {
            &[low, high, kind, ref body @ .., _, _] if sound => {
                Some(Frame { sequence: u16::from_le_bytes([low, high]), kind, body })
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    extern crate std;
    use std::vec::Vec;

    use super::*;

    fn framed(body: &[u8]) -> Vec<u8> {
        let mut line = Vec::new();
        write(0x7E7D, 2, &[], body, |byte| line.push(byte));
        line
    }

    fn bodies(line: &[u8]) -> Vec<Vec<u8>> {
        let mut decoder = Decoder::default();
        line.iter().filter_map(|&byte| decoder.push(byte).map(|frame| frame.body.to_vec())).collect()
    }

    #[test]
    fn the_checksum_has_its_published_check_value() {
        assert_eq!(b"123456789".iter().copied().fold(CRC_START, crc_step), 0x29B1);
    }

    #[test]
    fn a_damaged_frame_is_dropped_and_the_next_is_read() {
        let body: Vec<u8> = (0x60..0x60 + LOAD_BYTES as u8).collect();
        let line = framed(&body);
        assert_eq!(bodies(&line), [body]);
        for place in 1..line.len() - 1 {
            for bit in 0..8 {
                let mut damaged = line.clone();
                damaged[place] ^= 1 << bit;
                assert_eq!(bodies(&[damaged, framed(b"next")].concat()), [b"next"]);
            }
        }
    }

    #[test]
    fn a_frame_that_is_too_long_is_dropped() {
        assert_eq!(bodies(&[framed(&[1; 300]), framed(b"next")].concat()), [b"next"]);
    }
}
