//! Microseconds as the blaster stores them: one little-endian word, or two from 32,768 up.

const MORE: u16 = 0x8000;

pub fn write(micros: u32, mut put: impl FnMut([u8; 2])) {
    let (low, high) = (micros as u16 & !MORE, (micros >> 15) as u16);
    if high == 0 {
        put(low.to_le_bytes());
    } else {
        put((low | MORE).to_le_bytes());
        put(high.to_le_bytes());
    }
}

/// The duration at the start of `bytes`, and how many bytes it takes.
pub fn read(bytes: &[u8]) -> Option<(u32, u16)> {
    let (low, rest) = bytes.split_first_chunk()?;
    let low = u16::from_le_bytes(*low);
    if low & MORE == 0 {
        return Some((low.into(), 2));
    }
    let high = u16::from_le_bytes(*rest.first_chunk()?);
    Some((u32::from(high) << 15 | u32::from(low & !MORE), 4))
}
