//! Looks, presses, and waits for the effect.

use std::time::Duration;

use tenfoot_core::clock::{self, Time};
use tenfoot_core::{Cancel, Deadline, Error, Event, Frame, Happening, KeyAction, Result, seconds};
use tenfoot_device::{FrameQuery, KeyRequest, Pick, Session, VIDEO_PATIENCE};
use tenfoot_screen::{Direction, Screen};

use crate::Mind;
use crate::view::View;

pub const USUAL_TIMEOUT_SECS: f64 = 60.0;
/// How long nothing must move: after an arrow, and when a whole screen may be on its way, which can pause.
pub(crate) const BRIEF_REST_SECS: f64 = 0.12;
pub(crate) const FULL_REST_SECS: f64 = 0.4;
/// While something keeps moving, the screen is read this often to see whether it still says the same.
const READ_EVERY_SECS: f64 = 0.4;
const LONGEST_MOVEMENT_SECS: f64 = 4.0;
/// How long a key is given before the box's pace is known.
pub(crate) const FIRST_PATIENCE_SECS: f64 = 2.5;

/// One call's use of a device.
pub struct Pilot<'a> {
    pub(crate) session: &'a Session,
    pub(crate) mind: &'a mut Mind,
    pub(crate) cancel: &'a Cancel,
    /// The line of the test that asked.
    pub(crate) source: Option<String>,
    timeout: Duration,
    deadline: Deadline,
    seen_until: Option<Time>,
    /// When the last key began to be sent.
    sent: Time,
    pub(crate) presses: usize,
    /// When the last key was sent, if one before it had no effect that was seen and so may still be on its way.
    in_doubt_since: Option<Time>,
}

impl<'a> Pilot<'a> {
    pub fn new(
        session: &'a Session,
        mind: &'a mut Mind,
        timeout_secs: f64,
        source: Option<String>,
        cancel: &'a Cancel,
    ) -> Result<Self> {
        let timeout = seconds("timeout_secs", timeout_secs)?;
        Ok(Self {
            session,
            mind,
            cancel,
            source,
            timeout,
            deadline: cancel.within(timeout),
            seen_until: None,
            sent: 0.0,
            presses: 0,
            in_doubt_since: None,
        })
    }

    pub fn describe(&mut self) -> Result<Screen> {
        let view = self.look()?;
        self.report(&view)
    }

    /// Waits until only what moves by itself is moving.
    pub fn settle(&mut self) -> Result<Screen> {
        self.look()?;
        let view = self.rest(FULL_REST_SECS, self.timeout.as_secs_f64())?;
        let view = view.map_err(|_| {
            self.failed(format!("the screen was still changing after {} s", self.timeout.as_secs_f64()))
        })?;
        self.report(&view)
    }

    pub(crate) fn report(&self, view: &View) -> Result<Screen> {
        let screen = view.describe();
        let focus = screen.focus.as_ref().map(|focus| focus.item.text.clone());
        self.record(Happening::Screen { title: screen.title.clone(), focus }).map(|()| screen)
    }

    pub(crate) fn record(&self, what: Happening) -> Result<()> {
        self.session.trace().record(Event {
            source: self.source.clone(),
            ..Event::now(Some(self.session.device().name()), what)
        })
    }

    pub fn trace(&self) -> &'a tenfoot_device::Trace {
        self.session.trace()
    }

    pub(crate) fn failed(&self, problem: impl ToString) -> Error {
        Error::Navigation { problem: self.trace().secrecy().mask(&problem.to_string()) }
    }

    /// The limit holds for each label or character by itself.
    pub(crate) fn restart_clock(&mut self) {
        self.deadline = self.cancel.within(self.timeout);
    }

    /// The limit, once it has passed.
    pub(crate) fn overdue(&self) -> Option<f64> {
        self.deadline.remaining().is_none().then_some(self.timeout.as_secs_f64())
    }

    pub(crate) fn next_frame(&mut self, pick: Pick) -> Result<Frame> {
        self.cancel.check()?;
        let frame =
            self.session.frame(FrameQuery { after: self.seen_until, pick }, VIDEO_PATIENCE, self.cancel)?;
        self.seen_until = Some(frame.time);
        Ok(frame)
    }

    pub(crate) fn watch(&mut self) -> Result<Frame> {
        let frame = self.next_frame(Pick::Newest)?;
        self.mind.stillness.see(&frame).map(|()| frame)
    }

    pub(crate) fn view(&mut self, frame: Frame) -> Result<View> {
        let sight = self.mind.see(&frame)?;
        Ok(View { focus: self.mind.follower.focus(&sight), sight, frame })
    }

    /// The screen as it is, having learned from any keys that others have pressed.
    pub(crate) fn look(&mut self) -> Result<View> {
        let keys = self.session.device().health(self.cancel)?.recent_keys;
        let is_established = self.mind.follower.profile.is_established();
        for (index, key) in
            keys.iter().enumerate().filter(|(_, key)| key.time > self.mind.noted).collect::<Vec<_>>()
        {
            let previous = index.checked_sub(1).map_or(0.0, |previous| keys[previous].time);
            let direction = Direction::ALL
                .into_iter()
                .find(|direction| key.arrow.as_ref().is_some_and(|arrow| arrow.is(direction.key_name())));
            let is_wanted = !is_established && (direction.is_some() || self.mind.awaited.is_some());
            let earlier = if is_wanted { self.frame_before(key.time)? } else { None };
            let before = match earlier {
                Some(frame) => Some(self.mind.see(&frame)?),
                None => self
                    .mind
                    .last
                    .as_ref()
                    .filter(|(frame, _)| frame.time > previous)
                    .map(|(_, sight)| sight.clone()),
            };
            (self.mind.awaited, self.mind.noted, self.mind.opened_tab) =
                (before.zip(direction), key.time, None);
        }
        let frame = self.next_frame(Pick::Newest)?;
        self.view(frame)
    }

    /// `None` if the history no longer has it.
    fn frame_before(&self, time: Time) -> Result<Option<Frame>> {
        let query = FrameQuery { after: Some(time - 0.08), pick: Pick::Next };
        Ok(Some(self.session.device().frame(query, VIDEO_PATIENCE, self.cancel)?)
            .filter(|frame| frame.time < time + 0.02))
    }

    /// Returns when it was sent.
    pub(crate) fn press(&mut self, key: &str) -> Result<Time> {
        self.watch()?;
        let press = self.session.send(
            KeyAction::Press,
            &KeyRequest::new(key.parse()?),
            self.source.clone(),
            self.cancel,
        )?;
        self.note_act(press.start_time);
        self.mind.noted = press.end_time;
        self.presses += 1;
        self.in_doubt_since = self.in_doubt_since.map(|_| press.end_time);
        Ok(press.start_time)
    }

    /// What moves after this time may be our doing.
    pub(crate) fn note_act(&mut self, time: Time) {
        (self.sent, self.mind.awaited) = (time, None);
        self.mind.stillness.note_key(time);
    }

    /// How long to wait for a key to have any effect.
    pub(crate) fn patience(&self) -> f64 {
        self.mind.slowest.map_or(FIRST_PATIENCE_SECS, |slowest| (2.0 * slowest + 0.4).min(6.0))
    }

    /// Waits for `quiet_secs` of rest, or for a screen that keeps moving to keep saying the same.
    /// The inner error is the last view of one that did neither within `most_secs`.
    pub(crate) fn rest(&mut self, quiet_secs: f64, most_secs: f64) -> Result<Result<View, View>> {
        let (start, mut read) = (self.watch()?.time, None::<View>);
        loop {
            let frame = self.watch()?;
            let quiet = |since: Time| frame.time - since.max(start) >= quiet_secs;
            if quiet(self.mind.stillness.moved) {
                return self.view(frame).map(Ok);
            }
            let last_read = read.as_ref().map_or(start, |view| view.frame.time);
            if frame.time - last_read
                >= if quiet(self.mind.stillness.stirred) {
                    quiet_secs
                } else {
                    READ_EVERY_SECS.max(quiet_secs)
                }
            {
                let view = self.view(frame)?;
                if read.as_ref().is_some_and(|earlier| view.says_the_same_as(earlier)) {
                    return Ok(Ok(view));
                } else if view.frame.time - start > most_secs {
                    return Ok(Err(view));
                }
                read = Some(view);
            }
        }
    }

    pub(crate) fn at_rest(&mut self, quiet_secs: f64) -> Result<View> {
        let (Ok(view) | Err(view)) = self.rest(quiet_secs, LONGEST_MOVEMENT_SECS)?;
        Ok(view)
    }

    /// Presses an arrow, and returns as soon as the focus is at rest elsewhere, or when it is clear that it won't be.
    pub(crate) fn step(&mut self, from: &View, direction: Direction) -> Result<View> {
        let sent = self.press(direction.key_name())?;
        self.mind.awaited = Some((from.sight.clone(), direction));
        let (done, mut reacted, mut read) = (clock::now(), None, from.clone());
        loop {
            let frame = self.watch()?;
            let (stirred, now) = (self.mind.stillness.stirred, frame.time);
            reacted = reacted.or((stirred > sent).then_some(stirred - sent));
            let is_still = now - stirred.max(sent) >= BRIEF_REST_SECS;
            let is_late = now - done > self.patience();
            let is_new = if is_still && stirred > read.frame.time {
                true
            } else {
                now - read.frame.time.max(sent) >= READ_EVERY_SECS
            };
            if !is_new && !is_late {
                continue;
            }
            let view = self.view(frame)?;
            // What is known to move by itself may hide the focus's own movement, which a second reading rules out.
            let is_hidden = self.mind.stillness.moved > now - BRIEF_REST_SECS;
            let is_at_rest =
                (is_still && !is_hidden) || (read.frame.time > sent && view.says_the_same_as(&read));
            // Before its look is known, the focus may have been misplaced in the earlier sight.
            let from = View { focus: self.mind.follower.focus(&from.sight).or(from.focus), ..from.clone() };
            if is_at_rest && view.focus.is_some() && !view.has_focus_of(&from) {
                let took = reacted.unwrap_or(now - sent) - (done - sent);
                self.mind.slowest =
                    Some(self.mind.slowest.map_or(took, |slowest| took.max(0.9 * slowest)).max(0.0));
                return Ok(view);
            }
            if is_late && (is_at_rest || now - done > self.patience() + LONGEST_MOVEMENT_SECS) {
                self.in_doubt_since = self.in_doubt_since.or(view.has_focus_of(&from).then_some(done));
                return Ok(view);
            }
            read = view;
        }
    }

    /// The screen once no key that was sent can still be on its way.
    pub(crate) fn when_all_keys_have_arrived(&mut self, view: &View) -> Result<View> {
        if let Some(sent) = self.in_doubt_since.take() {
            let until = sent + (2.0 * self.patience()).max(1.5);
            while self.watch()?.time < until {}
            let later = self.at_rest(BRIEF_REST_SECS)?;
            if !later.has_focus_of(view) {
                // The key was late rather than lost, so the box is slower than it seemed.
                self.mind.slowest = Some(self.patience());
                self.in_doubt_since = Some(clock::now());
            }
            return Ok(later);
        }
        self.at_rest(BRIEF_REST_SECS)
    }

    /// Presses a key that may open a screen. `None` if nothing at all came of it within `patience_secs`.
    pub(crate) fn open(&mut self, key: &str, from: &View, patience_secs: f64) -> Result<Option<View>> {
        self.press(key)?;
        self.effect(from, patience_secs)
    }

    /// The same, for the key that was pressed last.
    pub(crate) fn effect(&mut self, from: &View, patience_secs: f64) -> Result<Option<View>> {
        let sent = self.sent;
        let mut read = sent;
        loop {
            let frame = self.watch()?;
            let has_stirred = self.mind.stillness.stirred > sent;
            if has_stirred || frame.time - read >= READ_EVERY_SECS {
                let view = if has_stirred { self.at_rest(FULL_REST_SECS)? } else { self.view(frame)? };
                if !view.says_the_same_as(from)
                    || (has_stirred && self.mind.stillness.moved < view.frame.time - FULL_REST_SECS)
                    || view.has_altered(from)?
                {
                    return if has_stirred { Ok(Some(view)) } else { self.at_rest(FULL_REST_SECS).map(Some) };
                }
                if view.frame.time - sent > patience_secs {
                    return Ok(None);
                }
                read = view.frame.time;
            }
        }
    }
}
