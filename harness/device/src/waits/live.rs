//! Feeds a device's frames to a wait.

use std::time::{Duration, Instant};

use tenfoot_capture::{FrameQuery, Pick};
use tenfoot_core::clock::{self, Time};
use tenfoot_core::{Cancel, Frame, Region, Result, Size, TransitionStatus, seconds};
use tenfoot_vision::diff::{Differ, Mask};
use tenfoot_vision::matching::{self, Reference};
use tenfoot_vision::pixels;

use super::content::{PRELUDE_SECS, Starting};
use super::{Appearance, Condition, ContentRule, Finding, Outcome, Settling, Stirred, Stirring, Wait};
use crate::Device;
use crate::playback::Ear;

/// How long before the call a wait may start.
const LOOK_BACK_SECS: f64 = 0.25;
/// A spinner fits in this part of the picture's width and height.
const SPINNER_PARTS: usize = 7;
const SLOW_SECS: f64 = 0.3;

pub fn run(wait: &Wait, device: &dyn Device, cancel: &Cancel) -> Result<Outcome> {
    let until = Instant::now() + seconds("timeout_secs", wait.timeout_secs)?;
    let mut frames = Frames { device, cancel, until, after: None, last_number: None, seen: 0, lost: 0 };
    let (finding, frame) = match &wait.until {
        Condition::Match { image, region, parameters, consecutive_matches } => {
            let mut appearance = Appearance::new(wait.timeout_secs, *consecutive_matches)?;
            let reference = Reference::new(image.view())?;
            let search =
                |frame: &Frame| matching::find(pixels(frame)?.view(), &reference, *region, parameters);
            let mut frame = frames.next(Pick::Newest)?;
            let mut result = search(&frame)?;
            loop {
                if let Some(found) = appearance.step(frame.time, &result) {
                    break (Finding::Match { found, result }, frame);
                }
                let previous = std::mem::replace(&mut frame, frames.next(Pick::Prompt)?);
                if !frame.shares_picture(&previous) {
                    result = search(&frame)?;
                }
            }
        }
        Condition::Transition { press_time, stable_secs, mask, differ } => {
            let mut watcher = Watcher::new(wait, *press_time, differ, mask, &mut frames)?;
            let mut settling =
                Settling::new(watcher.start, press_time.is_none(), wait.timeout_secs, *stable_secs)?;
            loop {
                let frame = frames.next(Pick::Next)?;
                if let Some(transition) = settling.step(frame.time, watcher.see(&frame)?.is_some()) {
                    let complete = transition.status == TransitionStatus::Complete;
                    break (Finding::Transition(transition), if complete { watcher.still } else { frame });
                }
            }
        }
        Condition::Motion { rule, mask, differ } => {
            let mut watcher = Watcher::new(wait, None, differ, mask, &mut frames)?;
            let mut stirring = Stirring::new(*rule, watcher.start, wait.timeout_secs)?;
            loop {
                let frame = frames.next(Pick::Next)?;
                match stirring
                    .step(frame.time, watcher.see(&frame)?.map(|region| (region, frame.unconverted())))
                {
                    Some(Stirred::Since((region, first))) => {
                        break (Finding::Motion { region: Some(region) }, first);
                    }
                    Some(Stirred::TimedOut) => break (Finding::Motion { region: None }, frame),
                    None => {}
                }
            }
        }
        Condition::Content { rule, mask, differ } => {
            content(wait.timeout_secs, *rule, mask.as_ref(), differ, &mut frames)?
        }
    };
    Ok(Outcome { finding, frame, frames_seen: frames.seen, frames_lost: frames.lost })
}

fn content(
    timeout_secs: f64,
    rule: ContentRule,
    given: Option<&Mask>,
    differ: &Differ,
    frames: &mut Frames,
) -> Result<(Finding, Frame)> {
    let (called, whole) = (clock::now(), Mask::default());
    let start = rule.press_time.unwrap_or(called).min(called);
    let earliest = start - if rule.press_time.is_some() { PRELUDE_SECS } else { 0.0 };
    let (mut starting, mut ear, mask) =
        (Starting::new(rule, start)?, Ear::at(earliest), given.unwrap_or(&whole));
    frames.after = Some(earliest);
    let mut frame = frames.next(Pick::Next)?;
    if frame.time - start > PRELUDE_SECS {
        starting.content.gap = Some([start, frame.time]);
    }
    let mut watcher = Watcher { differ, mask, start, still: frame.clone(), previous: frame.clone() };
    let (mut is_black, mut last_large, mut is_slow_until) = (None, frame.clone(), 0.0);
    loop {
        let is_large = |region: &Region| given.is_some() || !fits_a_spinner(*region, frame.size());
        let black = match is_black.filter(|_| frame.shares_picture(&watcher.previous)) {
            Some(known) => known,
            None => mask.lit(pixels(&frame)?.view(), rule.black_threshold)?.filter(is_large).is_none(),
        };
        is_black = Some(black);
        let motion = watcher.see(&frame)?;
        // Slow content changes little from frame to frame too, but that adds up, while a spinner stays in its place.
        if motion.as_ref().is_some_and(is_large) {
            last_large = frame.clone();
        } else if motion.is_some()
            && differ.compare_frames(&last_large, &frame, mask)?.region.as_ref().is_some_and(is_large)
        {
            (last_large, is_slow_until) = (frame.clone(), frame.time + SLOW_SECS);
        }
        starting.see(
            &frame,
            black,
            motion.filter(|region| is_large(region) || frame.time < is_slow_until),
        )?;
        if rule.threshold_db.is_some() {
            ear.catch_up(frames.device, frames.cancel, |sound| starting.hear(sound))?;
        }
        if starting.has_started() || frame.time >= called + timeout_secs {
            return Ok((Finding::Content(starting.content), starting.first_moving.unwrap_or(frame)));
        }
        frame = frames.next(Pick::Next)?;
    }
}

fn fits_a_spinner(region: Region, picture: Size) -> bool {
    region.size().width * SPINNER_PARTS <= picture.width
        && region.size().height * SPINNER_PARTS <= picture.height
}

/// Compares each frame with the last one that moved, so that a slow fade adds up.
struct Watcher<'a> {
    differ: &'a Differ,
    mask: &'a Mask,
    start: Time,
    still: Frame,
    previous: Frame,
}

impl<'a> Watcher<'a> {
    fn new(
        wait: &Wait,
        start: Option<Time>,
        differ: &'a Differ,
        mask: &'a Mask,
        frames: &mut Frames,
    ) -> Result<Self> {
        let still = wait.first_frame.clone().map_or_else(|| frames.next(Pick::Newest), Ok)?;
        // A frame that the caller saved long ago, or made up, says nothing about when to start.
        let start = start.unwrap_or(still.time.max(clock::now() - LOOK_BACK_SECS));
        frames.after = Some(start);
        Ok(Self { differ, mask, start, previous: still.clone(), still })
    }

    /// The box around the motion, if there is any.
    fn see(&mut self, frame: &Frame) -> Result<Option<Region>> {
        if std::mem::replace(&mut self.previous, frame.clone()).shares_picture(frame) {
            return Ok(None);
        }
        let change = self.differ.compare_frames(&self.still, frame, self.mask)?;
        if change.motion {
            self.still = frame.clone();
        }
        Ok(change.region.filter(|_| change.motion))
    }
}

struct Frames<'a> {
    device: &'a dyn Device,
    cancel: &'a Cancel,
    /// When to stop hoping that a failed capture comes back.
    until: Instant,
    after: Option<Time>,
    last_number: Option<u64>,
    seen: u64,
    lost: u64,
}

impl Frames<'_> {
    fn next(&mut self, pick: Pick) -> Result<Frame> {
        let patience: Duration = self.until.saturating_duration_since(Instant::now());
        let frame = self.device.frame(FrameQuery { after: self.after, pick }, patience, self.cancel)?;
        self.lost +=
            self.last_number.replace(frame.number).map_or(0, |last| frame.number.saturating_sub(last + 1));
        self.seen += 1;
        self.after = Some(frame.time);
        Ok(frame)
    }
}
