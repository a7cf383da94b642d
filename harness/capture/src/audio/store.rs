//! The recent sound, the state of its capture, and waiting for both.

use std::collections::VecDeque;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use serde::{Deserialize, Serialize};
use tenfoot_core::clock::{self, Time};
use tenfoot_core::{Cancel, Error, Result, Sound};
use utoipa::{IntoParams, ToSchema};

use crate::{Audio, Settings};

const HISTORY_SECS: f64 = 12.0;
const LONGEST_ANSWER_SECS: f64 = 5.0;
/// Stamps wander by less than this.
const LEAST_GAP_SECS: f64 = 0.02;
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// How long a source that has worked may be away before callers are told.
const PATIENCE_SECS: f64 = 10.0;

/// Which sound is wanted. If it is gone from the history, the answer starts later.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default, deny_unknown_fields)]
pub struct SoundQuery {
    /// The time to start at.
    pub since: f64,
    /// The sample to start at, in its place.
    pub position: Option<u64>,
    /// Waits up to a second for this much.
    pub least_secs: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AudioStatus {
    /// The device has no audio.
    #[default]
    None,
    Starting,
    Ok,
    /// It is being reopened.
    Failed,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct AudioHealth {
    pub status: AudioStatus,
    /// Why it failed.
    pub problem: Option<String>,
}

pub struct SoundStore {
    device: String,
    delay_secs: f64,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    health: AudioHealth,
    history: VecDeque<Sound>,
    arrived: Time,
    /// Counts pipelines, so that one which was given up cannot add sound later.
    generation: u64,
}

impl SoundStore {
    pub fn new(settings: &Settings) -> Self {
        let status =
            if matches!(settings.audio, Audio::None) { AudioStatus::None } else { AudioStatus::Starting };
        let health = AudioHealth { status, problem: None };
        let state = State { health, history: VecDeque::new(), arrived: clock::now(), generation: 0 }.into();
        Self {
            device: settings.device.clone(),
            delay_secs: settings.audio_delay_secs,
            state,
            changed: Condvar::new(),
        }
    }

    /// Only the pipeline that has the latest of these is listened to.
    pub fn next_generation(&self) -> u64 {
        let mut state = self.state.lock();
        state.generation += 1;
        state.generation
    }

    pub fn add(&self, generation: u64, time: Time, data: &[u8]) {
        let (mut state, time) = (self.state.lock(), time - self.delay_secs);
        if generation != state.generation || data.is_empty() {
            return;
        }
        let position = state.history.back().map_or(0, |last| match time - last.end_time() {
            hole if hole >= LEAST_GAP_SECS => last.end_position() + (hole * Sound::RATE) as u64,
            _ => last.end_position(),
        });
        while state.history.pop_front_if(|oldest| time - oldest.end_time() > HISTORY_SECS).is_some() {}
        state.history.push_back(Sound { position, time, data: data.to_vec() });
        (state.health, state.arrived) =
            (AudioHealth { status: AudioStatus::Ok, problem: None }, clock::now());
        self.changed.notify_all();
    }

    pub fn fail(&self, cause: String) {
        self.state.lock().health = AudioHealth { status: AudioStatus::Failed, problem: Some(cause) };
        self.changed.notify_all();
    }

    pub fn arrived(&self) -> Time {
        self.state.lock().arrived
    }

    pub fn health(&self) -> AudioHealth {
        let state = self.state.lock();
        match state.health.status {
            AudioStatus::Ok if clock::now() - state.arrived > PATIENCE_SECS => {
                AudioHealth { status: AudioStatus::Failed, problem: state.lack() }
            }
            _ => state.health.clone(),
        }
    }

    /// `None` if there is not enough of it yet.
    pub fn sound(&self, query: SoundQuery, cancel: &Cancel) -> Result<Option<Sound>> {
        let deadline = cancel.within(if query.least_secs > 0.0 { LONGEST_WAIT } else { Duration::ZERO });
        loop {
            // This may call into Python, so the lock must not be held.
            let slice = deadline.next_slice()?;
            let mut state = self.state.lock();
            if let Some(sound) = state.find(query) {
                return Ok(Some(sound));
            }
            if let Some(cause) = state.lack() {
                return Err(Error::NoAudio { device: self.device.clone(), cause });
            }
            let Some(slice) = slice else { return Ok(None) };
            self.changed.wait_for(&mut state, slice);
        }
    }
}

impl State {
    fn find(&self, SoundQuery { since, position, least_secs }: SoundQuery) -> Option<Sound> {
        let unwanted = |sound: &Sound| match position {
            Some(position) => position.saturating_sub(sound.position) as usize,
            None => ((since - sound.time) * Sound::RATE).round() as usize,
        };
        let mut later =
            self.history.range(self.history.partition_point(|sound| unwanted(sound) >= sound.count())..);
        let first = later.next()?;
        let skipped = unwanted(first).min(first.count());
        let mut found = Sound {
            position: first.position + skipped as u64,
            time: first.time + skipped as f64 / Sound::RATE,
            data: first.data[skipped * Sound::SAMPLE_BYTES..].to_vec(),
        };
        for next in later {
            if next.position != found.end_position() || next.end_time() - found.time > LONGEST_ANSWER_SECS {
                return Some(found);
            }
            found.data.extend(&next.data);
        }
        (found.count() as f64 >= least_secs * Sound::RATE).then_some(found)
    }

    /// Why there is no point in waiting.
    fn lack(&self) -> Option<String> {
        let AudioHealth { status, problem } = &self.health;
        match status {
            AudioStatus::None => Some("it has no `audio` setting, or that is `none`".into()),
            AudioStatus::Failed if self.history.is_empty() => problem.clone(),
            _ if clock::now() - self.arrived < PATIENCE_SECS => None,
            _ => problem.clone().or(Some(format!("none has arrived for {PATIENCE_SECS} s"))),
        }
    }
}
