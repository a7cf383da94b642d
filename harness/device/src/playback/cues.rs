//! The flashes and beeps of a sync pattern.

use std::collections::VecDeque;
use std::time::Duration;

use serde::Serialize;
use tenfoot_capture::{FrameQuery, Pick};
use tenfoot_core::clock::Time;
use tenfoot_core::{Cancel, Result};

use super::{Glimpse, GlimpseQuery, Listener, VolumeRule, median};
use crate::{Device, VIDEO_PATIENCE};

const BEEP: VolumeRule = VolumeRule { louder: true, window_secs: 0.04, threshold_db: 15.0, floor: 0.003 };
/// A flash makes this share of the picture this much brighter, and this many times more of it than other frames do.
const LEAST_SHARE: f64 = 0.005;
const LEAST_RISE: u8 = 64;
const LEAST_PROMINENCE: f64 = 4.0;
const FRAMES_COMPARED: usize = 31;
const LEAST_PERIOD_SECS: f64 = 0.3;
/// How unevenly a pattern's cues may come. Flashes fall on frames, of both the stream and the capture.
const BEEP_JITTER_SECS: f64 = 0.03;
const FLASH_JITTER_SECS: f64 = 0.09;
const POLL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Serialize)]
pub struct Pair {
    pub flash: Time,
    pub beep: Time,
}

#[derive(Serialize)]
pub struct Pattern {
    pub period_secs: f64,
    pub pairs: Vec<Pair>,
}

pub struct Cues {
    pub flashes: Vec<Time>,
    pub beeps: Vec<Time>,
    pub seen_until: Time,
    listener: Listener,
    last: Option<Glimpse>,
    /// The share that each recent frame brightened, and its time since the one before.
    recent: VecDeque<(f64, f64)>,
    last_share: f64,
    /// The pictures on either side of the last flash's start.
    looks: Vec<Vec<u8>>,
}

impl Cues {
    pub fn new(start: Time, rate: f64) -> Result<Self> {
        let (flashes, beeps, recent, last_share, looks) = Default::default();
        Ok(Self {
            flashes,
            beeps,
            seen_until: start,
            listener: Listener::new(BEEP, rate, start)?,
            last: None,
            recent,
            last_share,
            looks,
        })
    }

    /// Sees the frames that have come since the last call, of which it waits for one.
    pub fn watch(&mut self, device: &dyn Device, cancel: &Cancel) -> Result<()> {
        cancel.sleep(POLL)?;
        let glimpses = device.glimpses(GlimpseQuery { after: self.seen_until, sparing: false }, cancel)?;
        if glimpses.is_empty() {
            // This says why there are none: a capture that has failed, or frames that cannot be decoded.
            let frame = device.frame(
                FrameQuery { after: Some(self.seen_until), pick: Pick::Next },
                VIDEO_PATIENCE,
                cancel,
            )?;
            Glimpse::of(&frame, 0.0)?;
        }
        glimpses.into_iter().for_each(|glimpse| self.see(glimpse));
        Ok(())
    }

    pub fn see(&mut self, glimpse: Glimpse) {
        if let Some(last) = self.last.take() {
            let risen = last
                .cells
                .iter()
                .zip(&glimpse.cells)
                .filter(|&(was, is)| is.saturating_sub(*was) >= LEAST_RISE);
            let share = risen.count() as f64 / glimpse.cells.len() as f64;
            let (shares, intervals): (Vec<_>, Vec<_>) = self.recent.iter().copied().unzip();
            let least = LEAST_SHARE.max(LEAST_PROMINENCE * busy(shares));
            // After a lost frame, it may have begun sooner.
            let is_timely = median(intervals).is_some_and(|usual| glimpse.time - last.time < 1.9 * usual);
            if share >= least && is_timely {
                let is_recent = |flash: &Time| glimpse.time - flash < LEAST_PERIOD_SECS;
                self.flashes.pop_if(|flash| is_recent(flash) && share > LEAST_PROMINENCE * self.last_share);
                if !self.flashes.last().is_some_and(is_recent) {
                    self.flashes.push(glimpse.time);
                    (self.looks, self.last_share) = (vec![last.cells, glimpse.cells.clone()], share);
                }
            }
            self.recent.push_front((share, glimpse.time - last.time));
            self.recent.truncate(FRAMES_COMPARED);
        }
        (self.seen_until, self.last) = (glimpse.time, Some(glimpse));
    }

    pub fn hear(&mut self, time: Time, powers: impl Iterator<Item = f32>) {
        self.listener.hear(time, powers);
        while let Some(rise) = self.listener.find(false) {
            let is_new = self.beeps.last().is_none_or(|beep| rise.time - beep >= LEAST_PERIOD_SECS);
            self.beeps.extend(is_new.then_some(rise.time));
        }
    }

    /// It starts with three flashes and three beeps in a row that keep the same beat. Later cues count if they keep it too.
    pub fn pattern(&self) -> Option<Pattern> {
        let nearest = |flash: Time| {
            let later = self.beeps.partition_point(|&beep| beep < flash);
            let distance = |index: &usize| (self.beeps[*index] - flash).abs();
            (later.saturating_sub(1)..self.beeps.len().min(later + 1))
                .min_by(|a, b| distance(a).total_cmp(&distance(b)))
        };
        let (start, period_secs) = self.flashes.windows(3).enumerate().find_map(|(index, flashes)| {
            let beeps = self.beeps.get(nearest(flashes[0])?..)?.get(..3)?;
            let period = (beeps[2] - beeps[0]) / 2.0;
            let keeps = |times: &[Time], jitter| {
                times.windows(2).all(|two| (two[1] - two[0] - period).abs() <= jitter)
            };
            let is_near = (flashes[0] - beeps[0]).abs() <= period / 2.0;
            (is_near && keeps(beeps, BEEP_JITTER_SECS) && keeps(flashes, FLASH_JITTER_SECS))
                .then_some((index, period))
        })?;
        let mut pairs: Vec<Pair> = Vec::new();
        for pair in self.flashes[start..]
            .iter()
            .filter_map(|&flash| Some(Pair { flash, beep: self.beeps[nearest(flash)?] }))
        {
            let is_on_the_beat = |secs: f64| {
                let beats = (secs / period_secs).round();
                beats >= 1.0 && (secs - beats * period_secs).abs() <= FLASH_JITTER_SECS
            };
            // Either may slip, and that is what is being measured, but not both at once.
            let follows = |last: &Pair| {
                pair.beep > last.beep
                    && (is_on_the_beat(pair.flash - last.flash) || is_on_the_beat(pair.beep - last.beep))
            };
            if (pair.flash - pair.beep).abs() <= period_secs / 2.0 && pairs.last().is_none_or(follows) {
                pairs.push(pair);
            }
        }
        Some(Pattern { period_secs, pairs })
    }

    /// Whether the picture is still the pattern's, and not black or something else.
    pub fn shows_the_pattern(&self) -> bool {
        let Some(Glimpse { cells, .. }) = &self.last else { return false };
        let is_like = |look: &Vec<u8>| {
            look.iter().zip(cells).filter(|&(a, b)| a.abs_diff(*b) > 20).count() < cells.len() / 10
        };
        cells.iter().any(|&cell| cell > LEAST_RISE) && self.looks.iter().any(is_like)
    }
}

/// What the busier frames brighten. Most may repeat, since a card often has a higher rate than the clip.
fn busy(mut shares: Vec<f64>) -> f64 {
    shares.sort_by(|a, b| b.total_cmp(a));
    shares.get(shares.len() / 7).copied().unwrap_or(1.0)
}
