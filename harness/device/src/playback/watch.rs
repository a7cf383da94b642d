//! Watches a device's playback from a thread of its own.

use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Serialize;
use tenfoot_capture::FrameQuery;
use tenfoot_core::clock::Time;
use tenfoot_core::{Cancel, Error, Event, Happening, Result, Sound};
use tenfoot_vision::diff::Mask;

use super::spells::Spells;
use super::{Ear, GlimpseQuery, Limits, Spell};
use crate::{Session, VIDEO_PATIENCE};

const POLL: Duration = Duration::from_millis(80);
/// How long the last frames and sound may take to arrive.
const LAST_CALL: Duration = Duration::from_millis(1500);

#[derive(Serialize)]
pub struct Watched {
    pub start_time: Time,
    pub end_time: Time,
    /// In the order in which they began.
    pub spells: Vec<Spell>,
    /// Why nothing was heard, if nothing was.
    pub no_audio: Option<String>,
}

struct Shared {
    session: Arc<Session>,
    start: Time,
    /// The device's time at the end, and ours.
    end: OnceLock<(Time, Instant)>,
    spells: Mutex<Spells>,
    no_audio: Mutex<Option<String>>,
}

/// It stops when dropped.
pub struct Watch {
    shared: Arc<Shared>,
    began: Instant,
    thread: Option<JoinHandle<()>>,
}

impl Watch {
    pub fn start(
        session: Arc<Session>,
        limits: Limits,
        mask: &Mask,
        with_sound: bool,
        cancel: &Cancel,
    ) -> Result<Self> {
        let (device, mut no_audio) = (session.device(), Some("it was not listened to".to_owned()));
        let size = device.frame(FrameQuery::default(), VIDEO_PATIENCE, cancel)?.size();
        if with_sound {
            // A capture that is still starting would make a gap.
            no_audio = session.await_sound(cancel).err().map(|error| error.to_string());
        }
        let (start, began) = (device.health(cancel)?.time, Instant::now());
        let spells = Spells::new(limits, mask, size, start)?.into();
        let shared =
            Arc::new(Shared { session, start, end: OnceLock::new(), spells, no_audio: no_audio.into() });
        let watching = shared.clone();
        Ok(Self { shared, began, thread: Some(std::thread::spawn(move || watching.run(with_sound))) })
    }

    pub fn so_far(&self) -> Watched {
        let Shared { start, end, spells, no_audio, .. } = &*self.shared;
        let spells = spells.lock();
        let mut all: Vec<_> = spells.ended.iter().copied().chain(spells.ongoing()).collect();
        all.sort_by(|a, b| a.start_time.total_cmp(&b.start_time));
        let end_time = end.get().map_or(spells.seen_until, |(time, _)| *time);
        Watched { start_time: *start, end_time, spells: all, no_audio: no_audio.lock().clone() }
    }

    fn stop(&self) {
        self.shared
            .end
            .get_or_init(|| (self.shared.start + self.began.elapsed().as_secs_f64(), Instant::now()));
    }

    pub fn finish(mut self) -> Result<Watched> {
        self.stop();
        self.thread
            .take()
            .map(JoinHandle::join)
            .transpose()
            .map_err(|_| Error::internal("the watch's thread panicked"))?;
        Ok(self.so_far())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Shared {
    /// Whatever cannot be had, for any reason, shows as a gap.
    fn run(&self, with_sound: bool) {
        let (device, never) = (self.session.device().as_ref(), &Cancel::never());
        let (mut after, mut ear, mut traced) = (self.start, Ear::at(self.start), 0);
        let is_in_time = |time: Time| self.end.get().is_none_or(|(end, _)| time < *end);
        loop {
            std::thread::sleep(POLL);
            for glimpse in device.glimpses(GlimpseQuery { after, sparing: true }, never).unwrap_or_default() {
                after = glimpse.time;
                if is_in_time(glimpse.time) {
                    self.spells.lock().see(glimpse);
                }
            }
            if with_sound {
                let _ = ear.catch_up(device, never, |sound| {
                    *self.no_audio.lock() = None;
                    let wanted = self
                        .end
                        .get()
                        .map_or(f64::INFINITY, |(end, _)| (end - sound.time) * Sound::RATE)
                        .ceil() as usize;
                    let data = sound.data[..wanted.min(sound.count()) * Sound::SAMPLE_BYTES].to_vec();
                    if !data.is_empty() {
                        self.spells.lock().hear(&Sound { data, ..*sound });
                    }
                });
            }
            let (mut spells, has_sound) = (self.spells.lock(), self.no_audio.lock().is_none());
            let is_over = |(end, at): &&(Time, Instant)| {
                at.elapsed() > LAST_CALL
                    || (after >= *end && (!has_sound || spells.heard_until >= end - 1e-4))
            };
            let end = self.end.get().filter(is_over).map(|(end, _)| spells.finish(*end, has_sound));
            spells.ended[traced..].iter().for_each(|spell| self.trace(spell));
            traced = spells.ended.len();
            if end.is_some() {
                return;
            }
        }
    }

    fn trace(&self, &Spell { kind, start_time, end_time }: &Spell) {
        let kind = serde_json::json!(kind).as_str().unwrap_or_default().into();
        let what = Happening::Playback { kind, duration_secs: Some(end_time - start_time) };
        let _ = self
            .session
            .trace()
            .record(Event { time: start_time, ..Event::now(Some(self.session.device().name()), what) });
    }
}
