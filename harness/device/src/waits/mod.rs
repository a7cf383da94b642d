//! Waits. Each is a state machine that is told what was in each frame, and timed by the frames' own
//! timestamps, so the same rules serve a live device and any other source of frames.

mod appearance;
mod content;
mod live;
mod motion;
mod settling;

use serde::{Deserialize, Serialize};
use tenfoot_core::{Frame, Image, Match, Region, Result};
use tenfoot_vision::diff::{Differ, Mask};
use tenfoot_vision::matching::MatchParameters;
use utoipa::ToSchema;

pub use appearance::Appearance;
pub use content::{Content, ContentRule};
pub(crate) use live::run;
pub use motion::{MotionRule, Stirred, Stirring};
pub use settling::{Settling, Transition};

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Wait<F = Frame> {
    pub until: Condition,
    pub timeout_secs: f64,
    /// For a transition or motion: the frame to compare with. The newest if null.
    pub first_frame: Option<F>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Condition {
    /// The image is in the same place in this many frames in a row.
    Match {
        image: Image,
        region: Option<Region>,
        #[serde(default)]
        parameters: MatchParameters,
        consecutive_matches: u32,
    },
    /// The picture stays still for `stable_secs`. Given a `press_time`, it must first change after that.
    Transition {
        press_time: Option<f64>,
        stable_secs: f64,
        #[serde(default)]
        mask: Mask,
        #[serde(default)]
        differ: Differ,
    },
    /// Enough frames differ from the last one that moved.
    Motion {
        rule: MotionRule,
        #[serde(default)]
        mask: Mask,
        #[serde(default)]
        differ: Differ,
    },
    /// New content plays. With no mask, what is as small as a spinner is neither motion nor light.
    Content {
        rule: ContentRule,
        mask: Option<Mask>,
        #[serde(default)]
        differ: Differ,
    },
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Outcome<F = Frame> {
    pub finding: Finding,
    /// The frame that decided it.
    pub frame: F,
    pub frames_seen: u64,
    /// Frames that the card dropped, or that the wait was too slow for.
    pub frames_lost: u64,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    Match {
        found: bool,
        result: Match,
    },
    Transition(Transition),
    /// The first motion; null if there was too little.
    Motion {
        region: Option<Region>,
    },
    Content(Content),
}

impl<F> Wait<F> {
    pub fn map_frame<G>(&self, convert: impl FnOnce(&F) -> Result<G>) -> Result<Wait<G>> {
        let first_frame = self.first_frame.as_ref().map(convert).transpose()?;
        Ok(Wait { until: self.until.clone(), timeout_secs: self.timeout_secs, first_frame })
    }
}

impl<F> Outcome<F> {
    pub fn map_frame<G>(self, convert: impl FnOnce(F) -> Result<G>) -> Result<Outcome<G>> {
        let Self { finding, frame, frames_seen, frames_lost } = self;
        Ok(Outcome { finding, frame: convert(frame)?, frames_seen, frames_lost })
    }
}
