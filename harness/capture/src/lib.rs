//! From GStreamer to timestamped frames and sound, with reconnection and a bounded history.

mod audio;
mod beacon;
mod cards;
mod feed;
mod pipeline;
mod recorder;
mod sample;
mod store;
mod supervisor;
mod test_pattern;
mod tuning;
mod v4l2;
mod video;
mod xlib;

use std::sync::Arc;
use std::time::Duration;

use tenfoot_core::{Cancel, Event, Frame, Matrix, Range, Result, Size, Sound};

pub use audio::{Audio, AudioHealth, AudioStatus, SoundQuery};
pub use beacon::Beacon;
pub use cards::{Card, cards};
pub use feed::{Feed, FeedMode, FeedOutput};
pub use pipeline::{gstreamer_version, missing_elements};
pub use recorder::{Destination, Recorder};
pub use store::{FrameQuery, Pick, VideoHealth, VideoStatus};
pub use test_pattern::TestPattern;
pub use video::Video;

use store::Store;

#[derive(Clone)]
pub struct Settings {
    /// The device's name, for messages.
    pub device: String,
    pub video: Video,
    pub audio: Audio,
    /// The rig's own delays, which are taken off every time.
    pub video_delay_secs: f64,
    pub audio_delay_secs: f64,
    /// Where relative paths in a pipeline start.
    pub folder: std::path::PathBuf,
    /// The size that frames are scaled to.
    pub size: Option<Size>,
    /// These two replace what the source says about its colours.
    pub matrix: Option<Matrix>,
    pub range: Option<Range>,
    pub test_pattern: TestPattern,
}

/// A running capture. It stops when dropped.
pub struct Capture {
    store: Arc<Store>,
    stopped: parking_lot::Mutex<std::sync::mpsc::Receiver<()>>,
}

impl Capture {
    /// Fails only if the pipeline can never work. A source that is absent is waited for.
    pub fn start(settings: Settings) -> Result<Self> {
        let store = Arc::new(Store::new(&settings));
        let first = pipeline::build(&settings, &store)?;
        let (running, stopped) = std::sync::mpsc::channel();
        audio::spawn(settings.clone(), store.clone(), running.clone())?;
        supervisor::spawn(settings, store.clone(), first, running)?;
        Ok(Self { store, stopped: stopped.into() })
    }

    /// Waits for a frame, and gives `NoVideo` if a failed capture is not back within `patience`.
    pub fn frame(&self, query: FrameQuery, patience: Duration, cancel: &Cancel) -> Result<Frame> {
        self.store.frame(query, patience, cancel)
    }

    /// The oldest few that the history has. It never waits.
    pub fn frames_after(&self, after: f64, most: usize) -> Vec<Frame> {
        self.store.frames_after(after, most)
    }

    pub fn sound(&self, query: SoundQuery, cancel: &Cancel) -> Result<Option<Sound>> {
        self.store.sounds.sound(query, cancel)
    }

    pub fn audio_health(&self) -> AudioHealth {
        self.store.sounds.health()
    }

    pub fn health(&self) -> VideoHealth {
        self.store.health()
    }

    /// Losses and recoveries of the signal and of the capture itself, later than `after`.
    pub fn events(&self, after: f64) -> Vec<Event> {
        self.store.events(after)
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        self.store.stop();
        // A card must be closed before it can be opened again, but a stuck one must not hang us.
        let _ = self.stopped.get_mut().recv_timeout(Duration::from_secs(3));
    }
}
