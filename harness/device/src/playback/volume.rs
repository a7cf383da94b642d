//! Finds where the volume changes, by comparing the windows before and after each sample.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use tenfoot_core::clock::Time;
use tenfoot_core::{Error, Result};
use utoipa::ToSchema;

const LONGEST_WINDOW_SECS: f64 = 60.0;

#[derive(Clone, Copy, Deserialize)]
pub struct VolumeRule {
    pub louder: bool,
    pub window_secs: f64,
    pub threshold_db: f64,
    /// Anything quieter counts as this amplitude.
    pub floor: f64,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
pub struct VolumeChange {
    pub time: f64,
    pub window_secs: f64,
    /// The RMS amplitudes of the windows on either side, from 0 to 1.
    pub before: f64,
    pub after: f64,
}

pub struct Listener {
    rule: VolumeRule,
    rate: f64,
    window: usize,
    /// Earlier sound is only something to compare with.
    start: Time,
    /// The energy before each sample that is kept, and after the last.
    energy: VecDeque<f64>,
    /// The number of the first sample that is kept, and of the next to be judged.
    first: usize,
    next: usize,
    /// The number and time of the first sample of each stretch.
    stretches: VecDeque<(usize, Time)>,
}

impl Listener {
    pub fn new(rule: VolumeRule, rate: f64, start: Time) -> Result<Self> {
        let window = (rule.window_secs * rate).round() as usize;
        if window == 0 || rule.window_secs > LONGEST_WINDOW_SECS {
            return Err(Error::invalid(format!(
                "window_size_secs must be from one sample to {LONGEST_WINDOW_SECS} s"
            )));
        }
        if !(rule.threshold_db > 0.0 && rule.floor > 0.0) {
            return Err(Error::invalid("threshold_db and noise_floor_amplitude must be more than 0"));
        }
        Ok(Self {
            rule,
            rate,
            window,
            start,
            energy: [0.0].into(),
            first: 0,
            next: 0,
            stretches: VecDeque::new(),
        })
    }

    /// `powers` are the squares of the samples.
    pub fn hear(&mut self, time: Time, powers: impl Iterator<Item = f32>) {
        self.stretches.push_back((self.end(), time));
        let mut total = self.energy[self.energy.len() - 1];
        self.energy.extend(powers.map(|power| {
            total += f64::from(power);
            total
        }));
    }

    /// The next change in what has been heard. Unless that `is_all`, it waits to hear two windows past one.
    pub fn find(&mut self, is_all: bool) -> Option<VolumeChange> {
        let ratio = 10f64.powf(self.rule.threshold_db / 10.0);
        // Near the ends, an eighth of a window will do.
        let least = self.window.div_ceil(8);
        self.next = self.next.max(self.first + least);
        while self.next + if is_all { least } else { 2 * self.window } <= self.end() {
            if self.is_a_change(self.next, ratio) && self.time_of(self.next) >= self.start {
                let edge = self.edge(self.next, (self.next + self.window).min(self.end() - least));
                let at = if self.is_a_change(edge, ratio) { edge } else { self.next };
                let (before, after) = self.around(at);
                let (time, window_secs) = (self.time_of(at), self.rule.window_secs);
                self.forget_before(at);
                return Some(VolumeChange { time, window_secs, before: before.sqrt(), after: after.sqrt() });
            }
            self.next += 1;
        }
        self.forget_before(self.next.min(self.end()).saturating_sub(self.window).max(self.first));
        None
    }

    /// No change before this is still to be found.
    pub fn judged_until(&self) -> Time {
        self.time_of(self.next)
    }

    fn end(&self) -> usize {
        self.first + self.energy.len() - 1
    }

    fn energy_before(&self, sample: usize) -> f64 {
        self.energy[sample - self.first]
    }

    /// The mean powers of the windows before and after.
    fn around(&self, sample: usize) -> (f64, f64) {
        let power = |from, to| (self.energy_before(to) - self.energy_before(from)) / (to - from) as f64;
        (
            power(sample.saturating_sub(self.window).max(self.first), sample),
            power(sample, (sample + self.window).min(self.end())),
        )
    }

    fn floored(&self, power: f64) -> f64 {
        power.max(self.rule.floor * self.rule.floor)
    }

    fn is_a_change(&self, sample: usize, ratio: f64) -> bool {
        let (before, after) = self.around(sample);
        let (quiet, loud) = if self.rule.louder { (before, after) } else { (after, before) };
        loud >= ratio * self.floored(quiet)
    }

    /// A window notices a change as soon as it reaches into it. This is the likeliest place of the change itself: where
    /// the energy stops falling behind that of a level between the two.
    fn edge(&self, from: usize, to: usize) -> usize {
        let ((before, early), (_, late)) = (self.around(from), self.around(to));
        let (before, after) = (
            self.floored(before),
            self.floored(if self.rule.louder { early.max(late) } else { early.min(late) }),
        );
        let (level, sign) = ((after / before).ln() / (1.0 / before - 1.0 / after), (after - before).signum());
        let lead = |sample: &usize| sign * (self.energy_before(*sample) - level * (sample - from) as f64);
        (from..=to).min_by(|a, b| lead(a).total_cmp(&lead(b))).unwrap_or(from)
    }

    fn time_of(&self, sample: usize) -> Time {
        let stretch = self.stretches.iter().rfind(|(first, _)| *first <= sample);
        stretch.map_or(self.start, |(first, time)| time + (sample - first) as f64 / self.rate)
    }

    fn forget_before(&mut self, sample: usize) {
        self.energy.drain(..sample - self.first);
        self.first = sample;
        while self.stretches.get(1).is_some_and(|(first, _)| *first <= sample) {
            self.stretches.pop_front();
        }
    }
}
