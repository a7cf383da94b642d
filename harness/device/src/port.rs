use std::time::Duration;

use serde::{Deserialize, Serialize};
use tenfoot_capture::{AudioHealth, FrameQuery, SoundQuery, VideoHealth};
use tenfoot_core::clock::Time;
use tenfoot_core::{Cancel, Event, Frame, Key, KeyAction, Result, Sound};
use tenfoot_demo_box::{DemoCommand, DemoState};
use tenfoot_remote::{App, Gesture};
use utoipa::ToSchema;

use crate::Service;
use crate::keypad::bounded_secs;
use crate::playback::{Glimpse, GlimpseQuery};
use crate::waits::{Outcome, Wait};

/// How long a call with no timeout of its own waits for a failed capture to come back.
pub const VIDEO_PATIENCE: Duration = Duration::from_secs(10);

/// A box, as tests, navigation and agents see it. Every call ends in bounded time.
pub trait Device: Send + Sync {
    fn name(&self) -> &str;

    fn health(&self, cancel: &Cancel) -> Result<Health>;

    /// Whether its frames have to be sent, rather than shared.
    fn is_far(&self) -> bool {
        false
    }

    /// Takes the device for this handle alone, until it is dropped or the process dies.
    fn lease(&self, holder: &str, cancel: &Cancel) -> Result<()>;

    fn frame(&self, query: FrameQuery, patience: Duration, cancel: &Cancel) -> Result<Frame>;

    /// Those of the frames that the history has. It never waits.
    fn glimpses(&self, query: GlimpseQuery, cancel: &Cancel) -> Result<Vec<Glimpse>>;

    /// `None` if there is not enough of it yet.
    fn sound(&self, query: SoundQuery, cancel: &Cancel) -> Result<Option<Sound>>;

    fn send(&self, action: KeyAction, request: &KeyRequest, cancel: &Cancel) -> Result<Keypress>;

    /// Only an X display can do this.
    fn gesture(&self, gesture: &Gesture, cancel: &Cancel) -> Result<()>;

    /// Reaches the remote's peer without pressing anything, and says what is there.
    fn probe_remote(&self, cancel: &Cancel) -> Result<String>;

    /// Switches its outlet if `on` is given, and returns the state that the outlet reports. `None` if it has none.
    fn power(&self, on: Option<bool>, cancel: &Cancel) -> Result<Option<bool>>;

    fn apps(&self, cancel: &Cancel) -> Result<Vec<App>>;

    /// `name` is an app's name or its id.
    fn launch_app(&self, name: &str, cancel: &Cancel) -> Result<App>;

    /// Runs a wait beside the card, where it can see every frame.
    fn wait(&self, wait: &Wait, cancel: &Cancel) -> Result<Outcome>;

    /// What happened to the signal and the capture, later than `after`.
    fn events(&self, after: Time, cancel: &Cancel) -> Result<Vec<Event>>;

    /// Only the demo box can do this.
    fn demo(&self, command: &DemoCommand, cancel: &Cancel) -> Result<DemoState>;
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Health {
    pub name: String,
    pub tags: Vec<String>,
    pub video: VideoHealth,
    pub audio: AudioHealth,
    /// Whether it is a desktop program, which is clicked and typed on.
    pub is_desktop: bool,
    /// Who has the lease.
    pub holder: Option<String>,
    /// Who is in the queue for it, in order.
    pub waiting: Vec<String>,
    pub service: Service,
    /// Why it is not ready.
    pub problem: Option<String>,
    pub counts: Counts,
    pub held_keys: Vec<Key>,
    /// The last few, oldest first.
    pub recent_keys: Vec<RecentKey>,
    /// The device's clock, in seconds since the epoch.
    pub time: f64,
}

/// Since the device was opened.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, ToSchema)]
pub struct Counts {
    pub keys: u64,
    pub failed_keys: u64,
    pub leases: u64,
    /// By the health check.
    pub power_cycles: u64,
}

/// A key that was sent, from which anyone who looks can learn how the focus moves.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct RecentKey {
    pub time: f64,
    /// Null for any other key, since that may be part of a PIN.
    pub arrow: Option<Key>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyRequest {
    pub key: Key,
    /// Holds the key down for this long, at most 60 s.
    pub hold_secs: Option<f64>,
    /// The least time since the previous key, in place of the device's setting.
    pub interpress_delay_secs: Option<f64>,
    /// Asks for the frame from just before the key.
    #[serde(default)]
    pub with_frame: bool,
}

impl KeyRequest {
    pub fn new(key: Key) -> Self {
        Self { key, hold_secs: None, interpress_delay_secs: None, with_frame: false }
    }

    /// How much of the call's time the caller has asked for.
    pub(crate) fn duration(&self) -> Result<Duration> {
        Ok(bounded_secs("hold_secs", self.hold_secs.unwrap_or(0.0))?
            + bounded_secs("interpress_delay_secs", self.interpress_delay_secs.unwrap_or(0.0))?)
    }
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Keypress<F = Frame> {
    pub key: Key,
    /// When the remote was told to send it, and when the remote said that it had.
    pub start_time: f64,
    pub end_time: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame_before: Option<F>,
}

impl<F> Keypress<F> {
    pub fn map_frame<G>(self, convert: impl FnOnce(F) -> Result<G>) -> Result<Keypress<G>> {
        let Self { key, start_time, end_time, frame_before } = self;
        Ok(Keypress { key, start_time, end_time, frame_before: frame_before.map(convert).transpose()? })
    }
}
