//! When samples were captured, from when they arrived.
//!
//! A sound card has a clock of its own, so counting its samples drifts by up to a frame every few minutes. Arrivals
//! do not drift, but are late by chance. The least late of the recent ones has neither fault.

use std::collections::VecDeque;

use tenfoot_core::clock::Time;

const WINDOW_SECS: f64 = 2.0;

#[derive(Default)]
pub struct Stamps {
    counted_secs: f64,
    last_arrival: Time,
    /// Leaves out stalls, so that the burst after one is still judged by what came before it.
    age: f64,
    /// The age of each arrival, and when the count would have begun had it been prompt. Both only rise.
    origins: VecDeque<(f64, Time)>,
}

impl Stamps {
    /// The time of the first sample of a buffer that is `secs` long.
    pub fn stamp(&mut self, secs: f64, arrival: Time) -> Time {
        self.age += (arrival - std::mem::replace(&mut self.last_arrival, arrival)).min(2.0 * secs);
        self.counted_secs += secs;
        let origin = arrival - self.counted_secs;
        while self.origins.pop_back_if(|(_, earlier)| *earlier >= origin).is_some() {}
        while self.origins.pop_front_if(|(age, _)| self.age - *age > WINDOW_SECS).is_some() {}
        self.origins.push_back((self.age, origin));
        self.origins[0].1 + self.counted_secs - secs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_drift_nor_lateness_reaches_the_stamps() {
        for drift in [-300e-6, 0.0, 300e-6] {
            let (mut stamps, mut arrival) = (Stamps::default(), 0.0_f64);
            for buffer in 0..360_000_u64 {
                let captured = 1.8e9 + buffer as f64 * 0.01 * (1.0 + drift);
                let lateness = if buffer % 5000 == 4000 { 3.0 } else { (buffer * 7919 % 101) as f64 * 1e-4 };
                arrival = arrival.max(captured + 0.01 + lateness);
                let error = stamps.stamp(0.01, arrival) - captured;
                assert!(error.abs() < 0.003, "{error} s at buffer {buffer}, with a drift of {drift}");
            }
        }
    }
}
