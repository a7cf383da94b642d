//! What a trace is made of. The serialised form is a stored format: see `docs/trace.md`.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::clock::{self, Time};
use crate::{Key, Region};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Event {
    #[schema(value_type = f64)]
    pub time: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    /// The line of the test that caused it, as `file:line`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(flatten)]
    pub what: Happening,
}

impl Event {
    pub fn now(device: Option<&str>, what: Happening) -> Self {
        Self { time: clock::now(), device: device.map(str::to_owned), source: None, what }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Happening {
    /// A key was sent. The event's time is when sending ended.
    Key {
        key: Key,
        action: KeyAction,
        start_time: f64,
    },
    /// An app was launched.
    Launch {
        app: String,
    },
    /// The outlet was switched. The event's time is when it reported the new state.
    Power {
        on: bool,
    },
    Match {
        image: String,
        result: Match,
    },
    /// A `goto`, a step of a `select`, or a `type` began.
    Navigate {
        action: String,
        target: String,
    },
    /// What a screen was found to be.
    Screen {
        title: Option<String>,
        focus: Option<String>,
    },
    Ocr {
        region: Region,
        text: String,
    },
    MatchText {
        text: String,
        /// Null if it was not found.
        region: Option<Region>,
    },
    WaitForMatch {
        image: String,
        timeout_secs: f64,
        consecutive_matches: u32,
        found: bool,
        /// The match, or else the nearest miss in the last frame.
        result: Match,
        frames_seen: u64,
    },
    WaitForTransition {
        timeout_secs: f64,
        status: TransitionStatus,
        animation_start_time: Option<f64>,
        end_time: Option<f64>,
        frames_seen: u64,
        frames_lost: u64,
    },
    WaitForMotion {
        timeout_secs: f64,
        /// The first motion; null if there was too little.
        region: Option<Region>,
        frames_seen: u64,
        frames_lost: u64,
    },
    WaitUntil {
        condition: String,
        timeout_secs: f64,
        satisfied: bool,
    },
    /// From `measure`.
    Measurement {
        name: String,
        value: f64,
    },
    /// Something in the picture or the sound, such as a freeze. The event's time is when it began.
    Playback {
        kind: String,
        duration_secs: Option<f64>,
    },
    /// From `draw_text`.
    Note {
        text: String,
        duration_secs: f64,
    },
    /// Stands for the keys that entered a secret, and for what was seen meanwhile.
    Concealed,
    /// A call could not be carried out.
    Error {
        message: String,
    },
    /// A video began. The event's time is that of its first frame, and the size that of the device's frames.
    Video {
        file: String,
        width: usize,
        height: usize,
    },
    /// The card delivered this many frames too few, since the last such event.
    FramesLost {
        count: u64,
    },
    SignalLost,
    SignalRecovered,
    CaptureFailed {
        cause: String,
    },
    CaptureRecovered,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeyAction {
    Press,
    Down,
    Up,
}

/// Where a reference image fits a frame best, and whether it counts as being there.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Match {
    #[serde(rename = "match")]
    pub matched: bool,
    /// When nothing reaches the threshold, this is only a hint of the nearest place.
    pub region: Region,
    /// The first pass's score, from 0 to 1.
    pub score: f64,
    /// How many pixels the second pass objected to; null if the first pass failed.
    pub differing_pixels: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TransitionStatus {
    StartTimeout,
    StableTimeout,
    Complete,
}
