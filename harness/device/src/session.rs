//! A device in the hands of a test: whatever is done through it goes into the trace.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tenfoot_capture::{FrameQuery, SoundQuery};
use tenfoot_core::clock::Time;
use tenfoot_core::{Cancel, Error, Event, Frame, Happening, KeyAction, Result};
use tenfoot_vision::diff::{Differ, Mask};
use tenfoot_vision::outlines::Sketch;
use tenfoot_vision::pixels;

use crate::waits::{Outcome, Wait};
use crate::{Device, Gesture, KeyRequest, Keypress, Trace};

pub struct Session {
    device: Arc<dyn Device>,
    trace: Arc<Trace>,
    memory: Mutex<Memory>,
}

struct Memory {
    /// The device's own events up to this time are in the trace.
    synced: Time,
    frames_lost: u64,
    before_last_key: Option<Frame>,
    last_seen: Option<Frame>,
}

impl Session {
    pub fn new(device: impl Into<Arc<dyn Device>>, trace: Arc<Trace>, cancel: &Cancel) -> Result<Self> {
        let device = device.into();
        let health = device.health(cancel)?;
        // An outage that is still going on began before now, and belongs in the trace.
        let ongoing = device.events(0.0, cancel)?.pop().filter(|last| {
            matches!(last.what, Happening::SignalLost | Happening::CaptureFailed { .. })
                && last.time <= health.time
        });
        ongoing.map(|event| trace.record(event)).transpose()?;
        let memory = Memory {
            synced: health.time,
            frames_lost: health.video.frames_lost,
            before_last_key: None,
            last_seen: None,
        };
        Ok(Self { device, trace, memory: memory.into() })
    }

    pub fn device(&self) -> &Arc<dyn Device> {
        &self.device
    }

    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    pub fn frame(&self, query: FrameQuery, patience: Duration, cancel: &Cancel) -> Result<Frame> {
        let frame = self.noting_errors(self.device.frame(query, patience, cancel), cancel)?;
        let previous = self.memory.lock().last_seen.replace(frame.clone());
        if previous.is_none_or(|previous| previous.signal) != frame.signal {
            self.sync(cancel)?;
        }
        Ok(frame)
    }

    /// Fails unless the device's sound is being captured, or soon is.
    pub fn await_sound(&self, cancel: &Cancel) -> Result<()> {
        let query =
            SoundQuery { since: self.device.health(cancel)?.time - 0.25, position: None, least_secs: 0.001 };
        while self.device.sound(query, cancel)?.is_none() {}
        Ok(())
    }

    /// `source` is the line of the test that asked.
    pub fn send(
        &self,
        action: KeyAction,
        request: &KeyRequest,
        source: Option<String>,
        cancel: &Cancel,
    ) -> Result<Keypress> {
        let ends_a_secret = action != KeyAction::Up && self.trace.secrecy().note_key(&request.key);
        self.note_secret_screen(ends_a_secret, cancel)?;
        let press = self.noting_errors(self.device.send(action, request, cancel), cancel)?;
        if action != KeyAction::Up {
            self.memory.lock().before_last_key = press.frame_before.clone();
        }
        let what = Happening::Key { key: press.key.clone(), action, start_time: press.start_time };
        self.trace.record(Event { time: press.end_time, source, ..self.event(what) })?;
        Ok(press)
    }

    pub fn gesture(&self, gesture: &Gesture, cancel: &Cancel) -> Result<()> {
        let is_secret = self.trace.secrecy().is_entering();
        self.note_secret_screen(is_secret, cancel)?;
        self.noting_errors(self.device.gesture(gesture, cancel), cancel)
    }

    pub fn power(&self, on: Option<bool>, source: Option<String>, cancel: &Cancel) -> Result<Option<bool>> {
        let state = self.noting_errors(self.device.power(on, cancel), cancel)?;
        if let Some(on) = on.and(state) {
            self.trace.record(Event { source, ..self.event(Happening::Power { on }) })?;
        }
        Ok(state)
    }

    pub fn launch_app(&self, name: &str, source: Option<String>, cancel: &Cancel) -> Result<()> {
        self.trace.secrecy().note_act();
        let app = self.noting_errors(self.device.launch_app(name, cancel), cancel)?;
        self.trace.record(Event { source, ..self.event(Happening::Launch { app: app.name }) })
    }

    /// The caller records the outcome, as it does for a wait on frames of its own.
    pub fn wait(&self, wait: &Wait, cancel: &Cancel) -> Result<Outcome> {
        let outcome = self.noting_errors(self.device.wait(wait, cancel), cancel)?;
        self.memory.lock().last_seen = Some(outcome.frame.clone());
        self.sync(cancel)?;
        Ok(outcome)
    }

    /// Copies what has happened to the signal and the capture into the trace.
    pub fn sync(&self, cancel: &Cancel) -> Result<()> {
        let synced = self.memory.lock().synced;
        for event in self.device.events(synced, cancel)? {
            let mut memory = self.memory.lock();
            if event.time > memory.synced {
                memory.synced = event.time;
                self.trace.record(event)?;
            }
        }
        Ok(())
    }

    /// Notes in the trace any frames that the card has dropped since this was last called.
    pub fn note_lost_frames(&self, cancel: &Cancel) -> Result<()> {
        let lost = self.device.health(cancel)?.video.frames_lost;
        match lost.saturating_sub(std::mem::replace(&mut self.memory.lock().frames_lost, lost)) {
            0 => Ok(()),
            count => self.trace.record(self.event(Happening::FramesLost { count })),
        }
    }

    fn note_secret_screen(&self, is_one: bool, cancel: &Cancel) -> Result<()> {
        if let Some(Ok(frame)) =
            is_one.then(|| self.device.frame(FrameQuery::default(), Duration::ZERO, cancel))
        {
            let sketch = Sketch::of(pixels(&frame)?.view())?;
            self.trace.secrecy().add_screen(sketch);
        }
        Ok(())
    }

    /// The last frame that the test looked at, unless it has pressed a key since.
    pub fn last_seen(&self) -> Option<Frame> {
        let Memory { before_last_key, last_seen, .. } = &*self.memory.lock();
        last_seen.clone().filter(|seen| before_last_key.as_ref().is_none_or(|before| seen.time > before.time))
    }

    /// Whether that frame differs from the one before the last key.
    pub fn changed_since_last_key(&self) -> Option<bool> {
        let before = self.memory.lock().before_last_key.clone()?;
        let (before, after) = (pixels(&before).ok()?, pixels(&self.last_seen()?).ok()?);
        Some(Differ::default().compare(before.view(), after.view(), &Mask::default()).ok()?.motion)
    }

    fn event(&self, what: Happening) -> Event {
        Event::now(Some(self.device.name()), what)
    }

    fn noting_errors<T>(&self, result: Result<T>, cancel: &Cancel) -> Result<T> {
        if let Err(error) = &result {
            if matches!(error, Error::NoVideo { .. }) {
                self.sync(cancel)?;
            }
            self.trace.record(self.event(Happening::Error { message: error.to_string() }))?;
        }
        result
    }
}
