//! Types on an on-screen keyboard, checking the text field after every key.

use std::sync::Arc;

use tenfoot_core::{Error, Happening, Image, Region, Result};
use tenfoot_device::Pick;
use tenfoot_screen::changes::{changed_cells, patches};
use tenfoot_screen::keyboard::Role;
use tenfoot_screen::keyboard::field::{self, Field};
use tenfoot_screen::{Screen, at_working_size};
use tenfoot_vision::pixels;

use crate::Pilot;
use crate::keys::{Keys, Mode};
use crate::pilot::FULL_REST_SECS;
use crate::target::Target;
use crate::view::View;

const LONGEST_TEXT: usize = 1000;
const ATTEMPTS: usize = 5;
/// Long enough to see a cursor blink both ways.
const BLINK_SECS: f64 = 1.4;

#[derive(Default)]
struct Job {
    keys: Keys,
    field: Option<Region>,
    /// Whether a key is seen to be pressed even when the text does not change.
    reacts_to_space: bool,
}

/// What came of pressing OK on a key.
#[derive(PartialEq)]
enum Effect {
    None,
    /// The key flashed, or the cursor moved.
    Acknowledged,
    Typed,
}

impl Pilot<'_> {
    /// Types after whatever the field has, unless that is to be `cleared`. It does not submit.
    pub fn type_text(&mut self, text: &str, cleared: bool) -> Result<Screen> {
        if text.chars().count() > LONGEST_TEXT || text.contains(char::is_control) {
            return Err(Error::invalid(format!(
                "the text must be one line of at most {LONGEST_TEXT} characters"
            )));
        }
        // The arrows would spell a secret out.
        let trace = self.trace();
        let is_secret = trace.secrecy().mask(text) != text;
        self.record(if is_secret {
            Happening::Concealed
        } else {
            Happening::Navigate { action: "type".into(), target: text.into() }
        })?;
        if is_secret {
            trace.secrecy().conceal(true);
        }
        let is_concealed = trace.secrecy().conceals(f64::INFINITY);
        let typed = self.type_all(text, cleared).and_then(|view| self.report(&view));
        if is_secret {
            trace.secrecy().conceal(false);
        }
        typed.map_err(|error| match error {
            Error::Navigation { .. } if is_concealed => {
                self.failed("a secret could not be typed; to see why, try other text of its kind")
            }
            error => error,
        })
    }

    fn type_all(&mut self, text: &str, cleared: bool) -> Result<View> {
        let mut job = Job::default();
        self.look()?;
        let mut view = self.at_rest(FULL_REST_SECS)?;
        if self.session.device().health(self.cancel)?.is_desktop {
            return self.type_directly(text, cleared);
        }
        self.mode(&mut job, &mut view)?;
        for character in text.chars() {
            view = self.show(&mut job, view, character, |keys, _| keys.has(character))?.0;
        }
        if let Some(first) = text.chars().find(|&character| job.keys.spelling(character).is_none()) {
            return Err(self.failed(format!(
                "the keyboard has no {first:?}, so nothing was typed. It has {:?}",
                job.keys.characters()
            )));
        }
        if cleared {
            view = self.clear(&mut job, view)?;
        }

        let characters: Vec<char> =
            text.chars().filter_map(|character| job.keys.spelling(character)).collect();
        let (mut typed, mut corrections, mut doubtful_spaces) = (0, 0, false);
        while let Some(&character) = characters.get(typed) {
            self.restart_clock();
            // A space leaves no mark, but the gap before the next character shows whether it came.
            let shows_later = typed > 0 && characters[typed..].iter().any(|&later| later != ' ');
            let may_not_show = shows_later || !job.reacts_to_space;
            let (after, effect, has_doubled) = self.enter(&mut job, view, character, may_not_show)?;
            (view, typed) = (after, typed + 1);
            let mut surplus = usize::from(has_doubled);
            if character == ' ' {
                doubtful_spaces |= effect == Effect::None;
            } else if let Some(wanted) = self
                .spaces_in_doubt(&characters[..typed], std::mem::take(&mut doubtful_spaces))
                .filter(|_| !has_doubled)
            {
                let seen = job.field.and_then(|at| {
                    Field::read(view.sight.picture.view(), at)
                        .spaces_between(characters[typed - wanted - 2], character)
                });
                let off_by = seen.map_or(0.0, |seen| seen - wanted as f32);
                if corrections < 3 && !(-0.55..0.8).contains(&off_by) {
                    corrections += 1;
                    // Back to before the gap, or to the end of what it rightly has.
                    let spaces = (wanted as f32 + off_by).round().max(0.0) as usize;
                    surplus = 1 + spaces.saturating_sub(wanted);
                    typed -= 1 + wanted.saturating_sub(spaces);
                }
            }
            for _ in 0..surplus {
                view = self.delete(&mut job, view)?.0;
            }
        }
        Ok(view)
    }

    /// How many spaces should be before the last character, if there is reason to check.
    fn spaces_in_doubt(&self, typed: &[char], had_no_effect: bool) -> Option<usize> {
        let spaces = typed.iter().rev().skip(1).take_while(|&&character| character == ' ').count();
        (spaces > 0 && spaces + 1 < typed.len() && (had_no_effect || self.mind.doubles_keys))
            .then_some(spaces)
    }

    /// Looks again for a while if there is no keyboard, since it may be on its way, or hard to see over video.
    fn mode(&mut self, job: &mut Job, view: &mut View) -> Result<Mode> {
        let since = view.frame.time;
        loop {
            match job.keys.mode(&view.sight) {
                Some(mode) => return Ok(mode),
                None if view.frame.time - since > 5.0 => {
                    return Err(
                        self.failed(format!("there is no keyboard on the screen.\n{}", view.describe()))
                    );
                }
                None => *view = self.at_rest(FULL_REST_SECS)?,
            }
        }
    }

    /// Switches modes, heading for `character`, until `is_done` or there is none left to try.
    fn show(
        &mut self,
        job: &mut Job,
        mut view: View,
        character: char,
        is_done: impl Fn(&Keys, Mode) -> bool,
    ) -> Result<(View, Mode)> {
        self.restart_clock();
        loop {
            let (mode, near) = (
                self.mode(job, &mut view)?,
                view.focused().map_or((0, 0), |focused| focused.region.centre()),
            );
            let Some(nth) = job
                .keys
                .next_switch(mode, character, near)
                .filter(|_| !is_done(&job.keys, mode) && self.overdue().is_none())
            else {
                return Ok((view, mode));
            };
            view = self.travel(Target::Key(Role::Mode, job.keys.modes[mode].switches[nth].place), view)?;
            let mut reached = mode;
            for _ in 0..4 {
                // The keys themselves are compared, since a change of case alters no word on the screen.
                let until = self.press("KEY_OK")? + 2.0 * self.patience();
                while reached == mode && view.frame.time < until {
                    view = self.at_rest(FULL_REST_SECS)?;
                    reached = self.mode(job, &mut view)?;
                }
                if reached != mode {
                    break;
                }
            }
            job.keys.modes[mode].switches[nth].leads_to = Some(reached);
        }
    }

    /// Types one character. Returns the view after it, the effect, and whether it came twice.
    fn enter(
        &mut self,
        job: &mut Job,
        mut view: View,
        character: char,
        may_not_show: bool,
    ) -> Result<(View, Effect, bool)> {
        for attempt in 0..ATTEMPTS {
            let (shown, mode) = self.show(job, view, character, |keys, mode| {
                keys.modes[mode].characters.contains_key(&character)
            })?;
            let place = job.keys.modes[mode]
                .characters
                .get(&character)
                .ok_or_else(|| self.failed(format!("the keyboard no longer shows {character:?}")))?;
            let mut before = self.travel(Target::Key(Role::Character(character), *place), shown)?;
            if self.mode(job, &mut before)? != mode {
                view = before;
                continue;
            }
            let effect = self.strike(job, &before, character)?;
            view = self.at_rest(0.1)?;
            if effect == Effect::Typed
                || (character == ' ' && (effect == Effect::Acknowledged || may_not_show))
            {
                self.mind.drops_keys |= attempt > 0;
                let read = |view: &View| job.field.map(|at| Field::read(view.sight.picture.view(), at));
                let has_doubled = character != ' '
                    && read(&view)
                        .zip(read(&before))
                        .is_some_and(|(now, before)| now.has_doubled(&before, character));
                self.mind.doubles_keys |= has_doubled;
                return Ok((view, effect, has_doubled));
            }
        }
        Err(self.failed(format!(
            "{character:?} was pressed {ATTEMPTS} times, but the text did not change. Is the field full?"
        )))
    }

    /// Deletes one character, and says whether there was any sign of it.
    fn delete(&mut self, job: &mut Job, mut view: View) -> Result<(View, bool)> {
        let mode = self.mode(job, &mut view)?;
        let unknown = || {
            self.failed("a character must be deleted, but the keyboard has no Delete key that Tenfoot knows")
        };
        let mut view =
            self.travel(Target::Key(Role::Delete, job.keys.modes[mode].delete.ok_or_else(unknown)?), view)?;
        for _ in 0..3 {
            let effect = self.strike(job, &view, 'l')?;
            view = self.at_rest(0.1)?;
            if effect != Effect::None {
                return Ok((view, effect == Effect::Typed));
            }
        }
        Ok((view, false))
    }

    /// Deletes until nothing changes any more. Spaces go unseen, so that takes several tries.
    fn clear(&mut self, job: &mut Job, mut view: View) -> Result<View> {
        let mut unchanged = 0;
        for _ in 0..LONGEST_TEXT {
            self.restart_clock();
            let (after, has_changed) = self.delete(job, view)?;
            (view, unchanged) = (after, if has_changed { 0 } else { unchanged + 1 });
            if unchanged == if job.reacts_to_space { 3 } else { 1 } {
                break;
            }
        }
        Ok(view)
    }

    /// Presses OK on a key, and watches every frame for its effect.
    fn strike(&mut self, job: &mut Job, at: &View, character: char) -> Result<Effect> {
        let (before, key) = (at.sight.picture.clone(), at.focused().map(|focused| focused.region));
        let (sent, mut last) = (self.press("KEY_OK")?, at.frame.clone());
        let mut watch = field::Watch::new(character);
        let mut has_flashed = false;
        loop {
            let frame = self.next_frame(Pick::Next)?;
            if !std::mem::replace(&mut last, frame.clone()).shares_picture(&frame) {
                let picture: Arc<Image> = at_working_size(pixels(&frame)?)?;
                let mut changes = patches(&changed_cells(before.view(), picture.view()))?;
                has_flashed |= frame.time > sent
                    && changes.iter().any(|change| key.is_some_and(|key| change.holds(key.centre())));
                // A marquee is no field. A small change stays, since the cursor makes its surroundings restless.
                changes.retain(|change| {
                    change.size().area() < 2000 || !self.mind.stillness.is_restless(change.centre())
                });
                if let Some(field) =
                    job.field.or_else(|| field::locate(&at.sight, picture.view(), &changes, character))
                    && watch.sees_typing(before.view(), picture.view(), field)
                {
                    job.field = Some(field);
                    job.reacts_to_space |= has_flashed || watch.has_seen_a_cursor() || character == ' ';
                    return Ok(Effect::Typed);
                }
            }
            job.reacts_to_space |= has_flashed || watch.has_seen_a_cursor();
            let waited = frame.time - sent;
            if has_flashed && character == ' ' {
                return Ok(Effect::Acknowledged);
            } else if waited > (2.0 * self.patience()).max(BLINK_SECS)
                || (waited > BLINK_SECS && watch.holds_a_thin_sign())
            {
                return Ok(if watch.holds_a_thin_sign() {
                    Effect::Typed
                } else if has_flashed {
                    Effect::Acknowledged
                } else {
                    Effect::None
                });
            }
        }
    }
}
