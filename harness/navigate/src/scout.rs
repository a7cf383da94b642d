//! Presses OK on an interface that it does not know, and leaves it as it was.

use tenfoot_core::{Error, Region, Result};
use tenfoot_model::Input;
use tenfoot_screen::changes::{changed_cells, patches};
use tenfoot_screen::{ScreenKind, label};

use crate::instructions::revealed;
use crate::pilot::FULL_REST_SECS;
use crate::target::{Target, is_a_choice};
use crate::view::View;
use crate::{Instructions, Pilot, safety};

/// How long OK is given to have any effect. A second OK could land on what the first opens, so it is long.
pub const OK_SECS: f64 = 5.0;
const LOADING_SECS: f64 = 3.0;
const REBOOT_SECS: f64 = 180.0;
/// A picker may have this many values to go through.
const MOST_VALUES: usize = 12;

pub enum Opened {
    Nothing,
    /// It was a setting, and has been put back if that could be done.
    Setting,
    /// With the seconds that it took.
    Screen(f64),
}

pub struct Scout<'a, 'p> {
    pub pilot: &'a mut Pilot<'p>,
    pub view: View,
    /// Whether the screen is mostly moving pictures.
    pub is_video: bool,
}

impl<'a, 'p> Scout<'a, 'p> {
    pub fn new(pilot: &'a mut Pilot<'p>) -> Result<Self> {
        let view = pilot.look()?;
        let mut scout = Self { pilot, view, is_video: false };
        scout.look_again()?;
        Ok(scout)
    }

    /// Waits for a signal, and for the screen to come to rest.
    pub fn look_again(&mut self) -> Result<()> {
        let since = self.pilot.watch()?.time;
        while !self.pilot.watch()?.signal {
            if tenfoot_core::clock::now() - since > REBOOT_SECS {
                let device = self.pilot.session.device().name().into();
                return Err(Error::NoVideo {
                    device,
                    cause: format!("the box has sent no signal for {REBOOT_SECS} s"),
                });
            }
        }
        let view = self.pilot.at_rest(FULL_REST_SECS)?;
        self.arrive(view)
    }

    /// Gives a screen that shows no focus time to load, and then probes for one.
    pub fn arrive(&mut self, view: View) -> Result<()> {
        let since = view.frame.time;
        (self.view, self.is_video) = (view, false);
        let has_choices = |view: &View| {
            view.sight.keyboard.is_some()
                || (0..view.sight.elements.len())
                    .any(|index| view.sight.elements[index].is_legible() && is_a_choice(view, index))
        };
        while !self.view.is_confirmed() && self.view.frame.signal {
            let waited = self.view.frame.time - since;
            self.is_video = self.pilot.mind.stillness.share_moved(self.view.frame.time - 0.3) > 0.04;
            let is_a_menu = self.view.describe().kind == ScreenKind::Interface
                && has_choices(&self.view)
                && (!self.is_video || self.view.title().is_some());
            let is_known = self.pilot.mind.follower.profile.is_established();
            if is_a_menu && (waited > 1.0 || !is_known) {
                self.pilot.restart_clock();
                self.view = match self.pilot.probe(self.view.clone())? {
                    Some(moved) => self.back_to_the_first(moved)?,
                    None => self.pilot.at_rest(FULL_REST_SECS)?,
                };
                break;
            } else if waited > if self.is_video { 1.0 } else { LOADING_SECS } {
                break;
            }
            self.view = self.pilot.at_rest(FULL_REST_SECS)?;
        }
        self.is_video &= !self.view.is_confirmed();
        Ok(())
    }

    /// Takes the focus back to where it was before a probe, now that its look is known.
    fn back_to_the_first(&mut self, moved: View) -> Result<View> {
        let Some(first) = self.pilot.mind.follower.focus(&self.view.sight) else { return Ok(moved) };
        let target = Target::Element(self.view.sight.elements[first.index].clone().into());
        match self.pilot.travel(target, moved) {
            Err(Error::Navigation { .. }) => self.pilot.at_rest(FULL_REST_SECS),
            other => other,
        }
    }

    pub fn goto(&mut self, label: &str, left: Option<i32>) -> Result<()> {
        self.pilot.restart_clock();
        self.view = self
            .pilot
            .travel(Target::Label { label: label.into(), leniently: true, left }, self.view.clone())?;
        Ok(())
    }

    /// Why OK is not to be pressed on the focus.
    pub fn objection(&self, instructions: &Instructions, knows_the_language: bool) -> Option<String> {
        let focus = self.view.focus.filter(|focus| focus.confirmed);
        focus.map_or(Some("its focus is not clear".into()), |focus| {
            safety::objection(&self.view, focus.index, instructions, knows_the_language)
        })
    }

    /// Presses a key such as Back. False if the screen stayed as it was.
    pub fn leave_by(&mut self, key: &str) -> Result<bool> {
        let before = self.view.clone();
        for _ in 0..if self.pilot.mind.drops_keys { 3 } else { 1 } {
            if let Some(view) = self.pilot.open(key, &before, OK_SECS.min(4.0 * self.pilot.patience()))? {
                self.arrive(view)?;
                self.pilot.mind.opened_tab = None;
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn press_ok(&mut self, patience_secs: f64) -> Result<Opened> {
        let before = self.view.clone();
        for _ in 0..if self.pilot.mind.drops_keys && patience_secs >= OK_SECS { 3 } else { 1 } {
            let mut effect = self.pilot.open("KEY_OK", &before, patience_secs)?;
            let sent = self.pilot.mind.noted;
            while let Some(view) = effect {
                let secs = self.pilot.mind.stillness.swept - sent;
                self.arrive(view)?;
                if !self.view.is_the_screen_of(&before) {
                    self.pilot.mind.opened_tab = None;
                    return Ok(Opened::Screen(secs.max(0.0)));
                } else if self.has_changed(&before)? {
                    return self.restore(&before).map(|()| Opened::Setting);
                } else if !self.view.has_focus_of(&before) || self.view.frame.time - sent > patience_secs {
                    return Ok(Opened::Nothing);
                }
                // A clock ticked, or the button flashed. What it opens may still come.
                effect = Some(self.pilot.at_rest(FULL_REST_SECS)?);
            }
        }
        Ok(Opened::Nothing)
    }

    /// Whether the focus is where it was, on something that now says or shows something else.
    fn has_changed(&self, before: &View) -> Result<bool> {
        let Some((now, then)) = self
            .view
            .focused()
            .zip(before.focused())
            .filter(|(now, then)| now.region.holds(then.anchor().centre()))
        else {
            return Ok(false);
        };
        // A long label scrolls, so only a short one's pixels tell.
        let is_short = 10 * then.anchor().width < 7 * then.region.width || then.shape.is_none();
        if !is_short {
            return self.view.has_another_value(before);
        }
        let is_a_picture = then.is_tall() && then.fill().is_none();
        Ok(!label::same_reading(&now.text(), &then.text())
            || (!is_a_picture && self.view.has_altered(before)?))
    }

    /// Presses OK until the value comes round again. Where it stays, as in a list of which one is ticked, it selects
    /// the row that lost the tick.
    fn restore(&mut self, before: &View) -> Result<()> {
        let changes = patches(&changed_cells(before.sight.picture.view(), self.view.sight.picture.view()))?;
        let is_level =
            |row: Region| changes.iter().any(|change| (row.y..row.bottom()).contains(&change.centre().1));
        let column = before
            .focus
            .map_or_default(|focus| before.sight.layout.line(focus.index, tenfoot_screen::Direction::Down));
        let others: Vec<_> = column
            .into_iter()
            .filter(|&row| {
                before.focus.is_some_and(|focus| focus.index != row)
                    && is_level(before.sight.elements[row].region.dilate(4))
            })
            .collect();
        // Some of its values may hide most of the screen, but not the title or the setting itself.
        let is_in_place = |view: &View| {
            let boxes = view.focused().zip(before.focused()).map(|(now, then)| (now.region, then.region));
            view.title().zip(before.title()).is_some_and(|(now, then)| label::same_reading(&now, &then))
                && boxes
                    .is_some_and(|(now, then)| now.dilate(4).contains(then) && then.dilate(4).contains(now))
        };
        let is_safe = |view: &View| {
            (view.is_confirmed() && view.is_the_screen_of(before) || is_in_place(view))
                && view.focused().is_some_and(|focused| safety::danger(&focused.text()).is_none())
        };
        for _ in 0..MOST_VALUES {
            if !is_safe(&self.view) {
                break;
            } else if !self.has_changed(before)? {
                return Ok(());
            }
            let Some(view) = self.pilot.open("KEY_OK", &self.view.clone(), 2.0)? else { break };
            self.view = view;
        }
        if let (&[row], Some(first)) = (&others[..], before.focused().filter(|_| is_safe(&self.view))) {
            self.view = self
                .pilot
                .travel(Target::Element(before.sight.elements[row].clone().into()), self.view.clone())?;
            if is_safe(&self.view) {
                let view =
                    self.pilot.open("KEY_OK", &self.view.clone(), OK_SECS)?.unwrap_or(self.view.clone());
                self.view = self.pilot.travel(Target::Element(first.clone().into()), view)?;
            }
        }
        if !self.view.is_the_screen_of(before) || self.has_changed(before)? {
            self.pilot.mind.unrestored.extend(before.focused().map(|focused| focused.text()));
        }
        Ok(())
    }

    /// Enters text or a PIN, and selects what is to follow it.
    pub fn enter(&mut self, input: &Input) -> Result<()> {
        let (trace, pack) = (self.pilot.trace(), &self.pilot.mind.pack.clone());
        let reveal = |text: &String| {
            let plain = revealed(text, pack)?;
            if plain != *text {
                trace.secrecy().add(plain.clone());
            }
            Ok::<_, Error>(plain)
        };
        if let Some(text) = input.text.as_ref().map(reveal).transpose()? {
            self.pilot.type_text(&text, false)?;
        }
        if let Some(pin) = input.pin.as_ref().map(reveal).transpose()? {
            self.pilot.enter_pin(&pin)?;
        }
        if let Some(label) = &input.then {
            self.pilot.select(std::slice::from_ref(label))?;
        }
        self.look_again()
    }

    /// Takes steps that are each a key to press, or a label to select.
    pub fn follow(&mut self, steps: &[String]) -> Result<()> {
        for step in steps {
            if step.starts_with("KEY_") {
                self.leave_by(step)?;
            } else {
                self.pilot.select(std::slice::from_ref(step))?;
                self.look_again()?;
            }
        }
        Ok(())
    }
}
