//! Gathers the receiver's durations into signals.

use std::collections::VecDeque;

use tenfoot_blaster_protocol::{HEARD_END, HEARD_UNIT_MICROS};

use crate::Error;

/// A signal that goes on for longer is cut at the next gap between frames, or at twice this if it has none.
const ENOUGH_MICROS: u32 = 1_500_000;
const GAP_MICROS: u32 = 8000;
/// Bounds the memory taken when nobody collects the signals.
const MOST_SIGNALS: usize = 256;

#[derive(Default)]
pub struct Heard {
    signals: VecDeque<Result<Vec<u32>, Error>>,
    current: Vec<u32>,
    current_micros: u32,
    garbled: bool,
    words_so_far: u16,
}

impl Heard {
    pub fn add(&mut self, words_before: u16, words: &[u8]) {
        match words_before.wrapping_sub(self.words_so_far).cast_signed() {
            ..0 => return,
            0 => {}
            1.. => self.garbled = true,
        }
        self.words_so_far = words_before;
        for &word in words.as_chunks().0 {
            let is_space = self.words_so_far % 2 == 1;
            self.words_so_far = self.words_so_far.wrapping_add(1);
            let units = u16::from_le_bytes(word);
            let micros = u32::from(units.max(1)) * HEARD_UNIT_MICROS;
            let enough = if micros >= GAP_MICROS { ENOUGH_MICROS } else { 2 * ENOUGH_MICROS };
            if is_space && (units == HEARD_END || self.current_micros >= enough) {
                self.finish();
            } else {
                self.current.push(micros);
                self.current_micros += micros;
            }
        }
    }

    fn finish(&mut self) {
        let signal = std::mem::take(&mut self.current);
        self.current_micros = 0;
        if self.signals.len() == MOST_SIGNALS {
            self.signals.pop_front();
        }
        self.signals.push_back(if std::mem::take(&mut self.garbled) {
            Err(Error::Garbled)
        } else {
            Ok(signal)
        });
    }

    pub fn take(&mut self) -> Option<Result<Vec<u32>, Error>> {
        self.signals.pop_front()
    }

    pub fn is_under_way(&self) -> bool {
        !self.current.is_empty()
    }
}
