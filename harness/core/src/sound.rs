use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::base64_bytes;
use crate::clock::Time;

/// A stretch of sound with no gap in it.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Sound {
    /// Counts samples since the device was opened. It jumps where some were lost.
    pub position: u64,
    /// When the first sample was captured.
    pub time: f64,
    /// Stereo at 48 kHz, as signed 16-bit little-endian numbers, left first.
    #[serde(with = "base64_bytes")]
    #[schema(value_type = String, format = Byte)]
    pub data: Vec<u8>,
}

impl Sound {
    pub const RATE: f64 = 48_000.0;
    /// A sample has both channels.
    pub const SAMPLE_BYTES: usize = 4;

    pub fn count(&self) -> usize {
        self.data.len() / Self::SAMPLE_BYTES
    }

    pub fn end_position(&self) -> u64 {
        self.position + self.count() as u64
    }

    pub fn end_time(&self) -> Time {
        self.time + self.count() as f64 / Self::RATE
    }

    /// Left and right, from -1 to 1.
    pub fn samples(&self) -> impl Iterator<Item = [f32; 2]> {
        let level = |low, high| f32::from(i16::from_le_bytes([low, high])) / 32768.0;
        self.data.as_chunks().0.iter().map(move |&[a, b, c, d]| [level(a, b), level(c, d)])
    }

    /// Each sample's square. Channels that are out of phase do not cancel, as they would in mono.
    pub fn powers(&self) -> impl Iterator<Item = f32> {
        self.samples().map(|[left, right]| (left * left + right * right) / 2.0)
    }
}
