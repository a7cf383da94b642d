//! A simulated set-top box. Its video takes the same GStreamer path as a capture card's.
//!
//! `firmware` is the screens as data, `ui` what keys do to them, `layout` and `scene` where things go and
//! how they look, `paint` the pixels, `playout` live TV and the sound, and `machine` everything around that: power, lag and faults.

mod firmware;
mod layout;
mod machine;
mod options;
mod output;
mod paint;
mod playout;
mod scene;
mod truth;
mod ui;

use std::sync::Arc;

use parking_lot::Mutex;
use tenfoot_capture::{Feed, FeedMode, FeedOutput};
use tenfoot_core::clock::{self, Time};
use tenfoot_core::{Key, KeyAction, Result};
use tenfoot_remote::{App, Fault, Power, Remote};

pub use options::Options;
pub use truth::{DemoCommand, DemoState};

use machine::{Machine, Showing};
use output::Output;

#[derive(Clone)]
pub struct DemoBox {
    mode: FeedMode,
    pub has_audio: bool,
    machine: Arc<Mutex<Machine>>,
    /// Locked apart from the machine, so that a key does not wait for a frame to be painted.
    output: Arc<Mutex<Output>>,
}

impl DemoBox {
    pub fn new(options: Options) -> Result<Self> {
        let mode = FeedMode {
            size: options.size,
            fps: options.fps,
            jpeg: options.mjpeg,
            drift: options.drift / 1e6,
        };
        let output = Arc::new(Mutex::new(Output::new(mode)));
        Ok(Self {
            mode,
            has_audio: options.has_audio,
            machine: Arc::new(Mutex::new(Machine::new(options)?)),
            output,
        })
    }

    /// Carries out a test's command, and tells the true state after it.
    pub fn command(&self, command: &DemoCommand) -> Result<DemoState> {
        self.machine.lock().command(command, clock::now())
    }

    fn receive(&self, action: KeyAction, key: &Key) -> Result<(), Fault> {
        Ok(self.machine.lock().receive(action, key, clock::now())?)
    }
}

impl Feed for DemoBox {
    fn mode(&self) -> FeedMode {
        self.mode
    }

    fn output(&self, time: Time) -> Result<FeedOutput> {
        let showing = self.machine.lock().show(time);
        Ok(match showing {
            Showing::Scene { scene, noise } => FeedOutput::Picture(self.output.lock().encode(scene, noise)?),
            Showing::NoSignal => FeedOutput::NoSignal,
            Showing::Unplugged => FeedOutput::Unplugged,
        })
    }

    fn sound(&self, start: Time, step: f64, samples: &mut [f32]) -> bool {
        self.machine.lock().sound(start, step, samples)
    }
}

impl Remote for DemoBox {
    fn press(&mut self, key: &Key) -> Result<(), Fault> {
        self.receive(KeyAction::Press, key)
    }

    fn key_down(&mut self, key: &Key) -> Result<(), Fault> {
        self.receive(KeyAction::Down, key)
    }

    fn key_up(&mut self, key: &Key) -> Result<(), Fault> {
        self.receive(KeyAction::Up, key)
    }

    fn check_key(&mut self, key: &Key) -> Result<()> {
        key.look_up(machine::KEYS).map(drop)
    }

    fn probe(&mut self) -> Result<String, Fault> {
        Ok("the demo box's own remote".into())
    }

    fn apps(&mut self) -> Result<Vec<App>, Fault> {
        let machine = self.machine.lock();
        Ok(machine.apps().map(|(id, name)| App { id: id.into(), name: name.into() }).collect())
    }

    fn launch(&mut self, id: &str) -> Result<(), Fault> {
        self.machine.lock().launch(id, clock::now());
        Ok(())
    }
}

impl Power for DemoBox {
    fn switch(&mut self, on: bool) -> Result<(), Fault> {
        self.machine.lock().switch_mains(on, clock::now());
        // A real switch takes longer than the frames that were on their way.
        std::thread::sleep(std::time::Duration::from_millis(150));
        Ok(())
    }

    fn state(&mut self) -> Result<Option<bool>, Fault> {
        Ok(Some(self.machine.lock().mains))
    }
}
