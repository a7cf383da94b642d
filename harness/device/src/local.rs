//! The port, on hardware that is open in this process.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tenfoot_capture::{FrameQuery, SoundQuery};
use tenfoot_core::clock::{self, Time};
use tenfoot_core::{Cancel, Error, Event, Frame, KeyAction, Result, Sound};
use tenfoot_demo_box::{DemoCommand, DemoState};
use tenfoot_remote::{App, Gesture};

use crate::playback::{self, Glimpse, GlimpseQuery};
use crate::waits::{self, Outcome, Wait};
use crate::{Counts, Device, Hardware, Health, KeyRequest, Keypress, VIDEO_PATIENCE};

pub struct Local {
    pub(crate) hardware: Arc<Hardware>,
    /// A lease that this handle took, and that ends with it.
    own: OnceLock<String>,
    /// The token that a caller of the server showed.
    shown: Option<String>,
}

impl Local {
    pub fn new(hardware: Arc<Hardware>, shown: Option<String>) -> Self {
        Self { hardware, own: OnceLock::new(), shown }
    }

    /// Takes its turn in the queue, where `lease` would give way to those who are waiting.
    pub(crate) fn booked(hardware: Arc<Hardware>, holder: &str) -> Result<Self> {
        let token = hardware.keypad.lease(holder, &Cancel::never())?;
        hardware.checkup.lock().was_booked_last = true;
        Ok(Self { hardware, own: token.into(), shown: None })
    }

    pub fn token(&self) -> Option<&str> {
        self.own.get().or(self.shown.as_ref()).map(String::as_str)
    }
}

impl Hardware {
    pub fn device(self: &Arc<Self>) -> Box<dyn Device> {
        Box::new(Local::new(self.clone(), None))
    }
}

impl Device for Local {
    fn name(&self) -> &str {
        &self.hardware.name
    }

    fn health(&self, _: &Cancel) -> Result<Health> {
        let Hardware { name, config, capture, keypad, .. } = &*self.hardware;
        let ((service, problem), counts) = (self.hardware.service(), *keypad.counts.lock());
        let (power_cycles, waiting) =
            (self.hardware.checkup.lock().power_cycles, keypad.waiting.lock().clone());
        Ok(Health {
            waiting,
            service,
            problem,
            counts: Counts { power_cycles, ..counts },
            name: name.clone(),
            tags: config.tags.clone(),
            video: capture.health(),
            audio: capture.audio_health(),
            is_desktop: config.desktop_command().is_some(),
            holder: keypad.holder(),
            held_keys: keypad.held(),
            recent_keys: keypad.recent(),
            time: clock::now(),
        })
    }

    fn lease(&self, holder: &str, cancel: &Cancel) -> Result<()> {
        let keypad = &self.hardware.keypad;
        keypad.admit(None)?;
        if let Some(first) = keypad.waiting.lock().first() {
            return Err(Error::Busy { device: self.name().into(), holder: format!("{first}, who is next") });
        }
        let token = keypad.lease(holder, cancel)?;
        self.hardware.checkup.lock().was_booked_last = false;
        self.own.set(token).map_err(|_| Error::LeaseEnded { device: self.name().into() })
    }

    fn frame(&self, query: FrameQuery, patience: Duration, cancel: &Cancel) -> Result<Frame> {
        self.hardware.desktop.iter().try_for_each(|desktop| desktop.check(self.name()))?;
        self.hardware.capture.frame(query, patience, cancel)
    }

    fn glimpses(&self, query: GlimpseQuery, _: &Cancel) -> Result<Vec<Glimpse>> {
        Ok(playback::glimpses(&self.hardware.capture, query))
    }

    fn sound(&self, query: SoundQuery, cancel: &Cancel) -> Result<Option<Sound>> {
        self.hardware.capture.sound(query, cancel)
    }

    fn send(&self, action: KeyAction, request: &KeyRequest, cancel: &Cancel) -> Result<Keypress> {
        let look = || {
            request.with_frame.then(|| self.frame(FrameQuery::default(), VIDEO_PATIENCE, cancel)).transpose()
        };
        self.hardware.keypad.send(self.token(), action, request, &look, cancel)
    }

    fn gesture(&self, gesture: &Gesture, cancel: &Cancel) -> Result<()> {
        let keypad = &self.hardware.keypad;
        keypad.act(self.token(), || keypad.remotes.gesture(gesture, cancel))
    }

    fn probe_remote(&self, cancel: &Cancel) -> Result<String> {
        self.hardware.keypad.remotes.probe(cancel)
    }

    fn power(&self, on: Option<bool>, cancel: &Cancel) -> Result<Option<bool>> {
        let power = || self.hardware.outlet.as_ref().map_err(Error::clone)?.power(on, cancel);
        if on.is_some() && self.token().is_none() && self.hardware.keypad.holder().is_none() {
            self.hardware.checkup.lock().was_booked_last = false;
        }
        if on.is_some() { self.hardware.keypad.act(self.token(), power) } else { power() }
    }

    fn apps(&self, cancel: &Cancel) -> Result<Vec<App>> {
        self.hardware.keypad.remotes.apps(cancel)
    }

    fn launch_app(&self, name: &str, cancel: &Cancel) -> Result<App> {
        let keypad = &self.hardware.keypad;
        keypad.act(self.token(), || keypad.remotes.launch(name, cancel))
    }

    fn wait(&self, wait: &Wait, cancel: &Cancel) -> Result<Outcome> {
        waits::run(wait, self, cancel)
    }

    fn events(&self, after: Time, _: &Cancel) -> Result<Vec<Event>> {
        Ok(self.hardware.capture.events(after))
    }

    fn demo(&self, command: &DemoCommand, _: &Cancel) -> Result<DemoState> {
        let Some(demo) = &self.hardware.demo else {
            let ability = "take the demo box's commands".into();
            return Err(Error::Unsupported { device: self.name().into(), ability });
        };
        if !command.only_asks() {
            self.hardware.keypad.admit(self.token())?;
        }
        demo.command(command)
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        if let Some(token) = self.own.get() {
            self.hardware.keypad.release(token);
        }
    }
}
