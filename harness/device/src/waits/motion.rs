use std::collections::VecDeque;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use tenfoot_core::clock::Time;
use tenfoot_core::{Error, Result, seconds};
use utoipa::ToSchema;

/// Motion counts once it is in `moving` of the last `considered` frames.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct MotionRule {
    pub moving: u32,
    pub considered: u32,
}

impl MotionRule {
    /// The frame of the first motion is kept until the last has been seen.
    const MOST_CONSIDERED: u32 = 1000;

    fn checked(self) -> Result<Self> {
        if (1..=self.considered).contains(&self.moving) && self.considered <= Self::MOST_CONSIDERED {
            return Ok(self);
        }
        Err(Self::wrong())
    }

    fn wrong() -> Error {
        let most = Self::MOST_CONSIDERED;
        Error::config(format!(
            "consecutive_frames must be a number, or such as \"10/20\": 10 of any 20, up to {most}"
        ))
    }
}

impl FromStr for MotionRule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (moving, considered) = text.split_once('/').unwrap_or((text, text));
        let number = |text: &str| text.trim().parse().map_err(|_| Self::wrong());
        Self { moving: number(moving)?, considered: number(considered)? }.checked()
    }
}

/// Waits for enough frames to move. `T` is whatever the caller wants back about the first of them.
pub struct Stirring<T> {
    rule: MotionRule,
    expiry: Time,
    frames: u64,
    /// The frames that moved and are still considered, with their numbers.
    moved: VecDeque<(u64, Option<T>)>,
}

pub enum Stirred<T> {
    Since(T),
    TimedOut,
}

impl<T> Stirring<T> {
    pub fn new(rule: MotionRule, start: Time, timeout_secs: f64) -> Result<Self> {
        seconds("timeout_secs", timeout_secs)?;
        Ok(Self {
            rule: rule.checked().map_err(Error::invalid)?,
            expiry: start + timeout_secs,
            frames: 0,
            moved: VecDeque::new(),
        })
    }

    pub fn step(&mut self, time: Time, motion: Option<T>) -> Option<Stirred<T>> {
        self.frames += 1;
        self.moved.pop_front_if(|(frame, _)| self.frames - *frame >= u64::from(self.rule.considered));
        // Only the start of a run can be the answer: had a later frame of it been, the wait would have ended sooner.
        let starts_run = self.moved.back().is_none_or(|(frame, _)| frame + 1 < self.frames);
        self.moved.extend(motion.map(|motion| (self.frames, starts_run.then_some(motion))));
        if self.moved.len() >= self.rule.moving as usize {
            return self.moved.drain(..).find_map(|(_, first)| first).map(Stirred::Since);
        }
        (time >= self.expiry).then_some(Stirred::TimedOut)
    }
}
