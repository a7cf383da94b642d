//! One frame's durations, collected as lircd collects them.
//!
//! Neighbours of one kind merge, unless a duration of zero is between them. lircd then sends them as a pulse and a
//! space, and so does Tenfoot, since a file is whatever it makes lircd send.

use super::timing::Pair;

#[derive(Default)]
pub struct Buffer {
    ended: Vec<u32>,
    /// Whether the duration that is still growing is a pulse, and its length.
    open: (bool, u32),
}

impl Buffer {
    pub fn pulse(&mut self, micros: u32) {
        self.add(true, micros);
    }

    pub fn space(&mut self, micros: u32) {
        if !self.ended.is_empty() || self.open.1 > 0 {
            self.add(false, micros);
        }
    }

    pub fn pair(&mut self, [pulse, space]: Pair) {
        self.pulse(pulse);
        self.space(space);
    }

    /// For the parts that a remote may lack, which it writes as zeros.
    pub fn pair_if_set(&mut self, pair: Pair) {
        if is_set(pair) {
            self.pair(pair);
        }
    }

    pub fn pulse_if_set(&mut self, micros: u32) {
        if micros > 0 {
            self.pulse(micros);
        }
    }

    fn add(&mut self, lit: bool, micros: u32) {
        if self.open.0 != lit {
            self.ended.extend(Some(self.open.1).filter(|&length| length > 0));
            self.open = (lit, 0);
        }
        self.open.1 = self.open.1.saturating_add(micros);
    }

    /// Everything before the last space.
    pub fn finish(mut self) -> Vec<u32> {
        self.add(false, 0);
        self.ended
    }
}

pub fn is_set([pulse, space]: Pair) -> bool {
    pulse > 0 && space > 0
}
