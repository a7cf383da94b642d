//! What the box plays, over time: its channels, its sound, and their faults.

use std::collections::VecDeque;
use std::f64::consts::TAU;

use tenfoot_core::clock::Time;

/// The first is the test card, which the channel keys pass over.
pub const CHANNELS: [&str; 5] = ["Test card", "One", "Two", "News", "Sport"];
/// Of each second's flash and beep on the test card.
pub const CUE_SECS: f64 = 0.1;
pub const MOST_VOLUME_STEPS: i32 = 10;
const DECIBELS_PER_STEP: f64 = 2.0;
/// Each has whole cycles in a quarter of a second, so the tune has no clicks.
const NOTES: [f64; 5] = [264.0, 296.0, 332.0, 392.0, 440.0];
const MOST_REMEMBERED: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub struct Tuned {
    pub channel: usize,
    pub since: Time,
    /// When its picture and sound begin.
    pub ready: Time,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Playing {
    pub tuned: Option<Tuned>,
    pub film: bool,
    pub muted: bool,
    /// Steps from the usual volume.
    pub volume: i32,
    /// How long the sound is ahead of the picture.
    pub audio_offset: f64,
    pub frozen_until: Time,
    pub black_until: Time,
    pub silent_until: Time,
}

/// Sound is made a little after it was due, so the recent past is kept.
pub struct Playout {
    changes: VecDeque<(Time, Playing)>,
    /// Where frames fall within a second. The test card's cues start with one, as they would in a real stream.
    pub phase: f64,
}

impl Playout {
    pub fn new(audio_offset: f64) -> Self {
        Self { changes: [(0.0, Playing { audio_offset, ..Playing::default() })].into(), phase: 0.0 }
    }

    pub fn at(&self, time: Time) -> &Playing {
        &self.changes.iter().rfind(|(since, _)| *since <= time).unwrap_or(&self.changes[0]).1
    }

    pub fn latest(&self) -> &Playing {
        self.at(f64::INFINITY)
    }

    pub fn change(&mut self, time: Time, change: impl FnOnce(&mut Playing)) {
        let mut playing = *self.latest();
        change(&mut playing);
        if playing != *self.latest() {
            self.changes.push_back((time, playing));
            self.changes.drain(..self.changes.len().saturating_sub(MOST_REMEMBERED));
        }
    }

    pub fn since_cue(&self, time: Time) -> f64 {
        (time - self.phase).rem_euclid(1.0)
    }

    pub fn sample(&self, start: Time, secs_later: f64) -> f32 {
        let time = start + secs_later;
        let Playing { tuned, film, muted, volume, audio_offset, silent_until, .. } = *self.at(time);
        if muted || time < silent_until || tuned.map_or(!film, |tuned| time + audio_offset < tuned.ready) {
            return 0.0;
        }
        // Seconds since the epoch are too coarse for a waveform.
        let clock = (start % 60.0 - self.phase + secs_later + audio_offset).rem_euclid(60.0);
        let pitch = match tuned.map_or(CHANNELS.len(), |tuned| tuned.channel) {
            0 if clock.fract() < CUE_SECS => 1000.0,
            0 => return 0.0,
            channel => NOTES[((clock * 4.0) as usize * (channel % 4 + 1) + channel) % NOTES.len()],
        };
        (0.1 * 10f64.powf(f64::from(volume) * DECIBELS_PER_STEP / 20.0) * (TAU * pitch * clock).sin()) as f32
    }
}
