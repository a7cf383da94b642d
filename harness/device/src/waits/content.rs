//! Waits for content to start: for new motion, and new sound.
//!
//! What was playing goes on for a while after a key, and must not pass for what comes next. So motion counts only once
//! the picture has been still or black, and going black discards whatever came before.

use serde::{Deserialize, Serialize};
use tenfoot_core::clock::Time;
use tenfoot_core::{Frame, Region, Result, Sound};
use utoipa::ToSchema;

use super::{MotionRule, Stirred, Stirring};
use crate::playback::{Listener, VolumeChange, VolumeRule};

/// How much from before the start it needs, to know what was playing.
pub const PRELUDE_SECS: f64 = 0.4;
const STILL_SECS: f64 = 0.15;
const LEAST_GAP_SECS: f64 = 0.15;
/// Sound is new if it rises over a long window, or over a short one from near silence, since a box may tune in less than
/// the long one. These are each window, and the most amplitude that may come before.
const RISES: [(f64, f64); 2] = [(0.4, 1.0), (0.05, 0.003)];
const FLOOR: f64 = 0.0003;

#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ContentRule {
    /// If null, content that is playing already counts.
    pub press_time: Option<f64>,
    pub motion: MotionRule,
    pub black_threshold: f64,
    /// By how much the volume must rise. If null, sound is not waited for.
    pub threshold_db: Option<f64>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, ToSchema)]
pub struct Content {
    /// When the picture first went black, and when it last stopped being so.
    pub black: Option<f64>,
    pub not_black: Option<f64>,
    /// The first motion, which is in the outcome's frame.
    pub motion: Option<Region>,
    pub sound: Option<VolumeChange>,
    /// False if what was playing before the key never stopped.
    pub has_stopped: bool,
    /// When the last hole in the capture began and ended, of those before the motion.
    pub gap: Option<[f64; 2]>,
}

pub struct Starting {
    rule: ContentRule,
    start: Time,
    pub content: Content,
    pub first_moving: Option<Frame>,
    stirring: Stirring<(Region, Frame)>,
    last_frame: Option<Time>,
    last_moved: Option<Time>,
    is_black: bool,
    /// Sound from before this is the old content's.
    sound_since: Time,
    listeners: Vec<(Listener, f64)>,
}

impl Starting {
    pub fn new(rule: ContentRule, start: Time) -> Result<Self> {
        let listen = |threshold_db, (window_secs, loudest): (f64, f64)| -> Result<_> {
            let volume = VolumeRule { louder: true, window_secs, threshold_db, floor: FLOOR };
            let mut listener = Listener::new(volume, Sound::RATE, start)?;
            if rule.press_time.is_none() {
                listener.hear(
                    start - window_secs,
                    std::iter::repeat_n(0.0, (window_secs * Sound::RATE) as usize),
                );
            }
            Ok((listener, loudest))
        };
        Ok(Self {
            listeners: rule
                .threshold_db
                .into_iter()
                .flat_map(|db| RISES.map(|rise| listen(db, rise)))
                .collect::<Result<_>>()?,
            content: Content { has_stopped: rule.press_time.is_none(), ..Content::default() },
            stirring: Stirring::new(rule.motion, start, f64::INFINITY)?,
            first_moving: None,
            last_frame: None,
            last_moved: None,
            is_black: false,
            sound_since: start,
            rule,
            start,
        })
    }

    pub fn see(&mut self, frame: &Frame, is_black: bool, motion: Option<Region>) -> Result<()> {
        let (time, content) = (frame.time, &mut self.content);
        let hole = self
            .last_frame
            .replace(time)
            .map(|last| [last, time])
            .filter(|[last, _]| time - last > LEAST_GAP_SECS);
        let was_still_for = time - *self.last_moved.get_or_insert(time);
        if motion.is_some() {
            self.last_moved = Some(time);
        }
        if time <= self.start {
            return Ok(());
        }
        content.gap = hole.filter(|_| content.motion.is_none() && frame.signal).or(content.gap);
        content.has_stopped |=
            is_black || (was_still_for >= STILL_SECS && (hole.is_none() || motion.is_none()));
        match (std::mem::replace(&mut self.is_black, is_black), is_black) {
            (false, true) => {
                // The new sound may start before the picture, which may then go black again.
                if content.black.is_none() {
                    (content.black, self.sound_since) = (Some(time), self.start.max(time - STILL_SECS));
                    content.sound.take_if(|sound| sound.time < self.sound_since);
                }
                (content.not_black, content.motion, self.first_moving) = (None, None, None);
                self.stirring = Stirring::new(self.rule.motion, time, f64::INFINITY)?;
            }
            (true, false) => content.not_black = Some(time),
            _ => {}
        }
        if content.has_stopped
            && !is_black
            && content.motion.is_none()
            && let Some(Stirred::Since((region, first))) =
                self.stirring.step(time, motion.map(|region| (region, frame.unconverted())))
        {
            (content.motion, self.first_moving) = (Some(region), Some(first));
        }
        Ok(())
    }

    pub fn hear(&mut self, sound: &Sound) {
        for (listener, loudest) in &mut self.listeners {
            listener.hear(sound.time, sound.powers());
            while let Some(rise) = listener.find(false) {
                if rise.before <= *loudest && rise.time >= self.sound_since {
                    self.content.sound.get_or_insert(rise);
                }
            }
        }
    }

    pub fn has_started(&self) -> bool {
        self.content.motion.is_some() && (self.listeners.is_empty() || self.content.sound.is_some())
    }
}
