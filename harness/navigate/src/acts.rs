//! Single acts that wait for their effect: a key, a click, an app, a PIN, a setting's value.

use tenfoot_core::{Error, Happening, Result};
use tenfoot_device::Gesture;
use tenfoot_screen::{Screen, label};

use crate::Pilot;
use crate::pilot::{FIRST_PATIENCE_SECS, FULL_REST_SECS};
use crate::target::Target;
use crate::travel::check;
use crate::view::View;

/// No setting has more values than this.
const MOST_VALUES: usize = 120;
const LONGEST_PIN: usize = 32;

impl Pilot<'_> {
    /// Presses a key. `None` if nothing came of it.
    pub fn press_and_settle(&mut self, key: &str) -> Result<Option<Screen>> {
        let before = self.look()?;
        self.press(key)?;
        let direction = tenfoot_screen::Direction::ALL.into_iter().find(|arrow| arrow.key_name() == key);
        self.mind.awaited = direction.map(|direction| (before.sight.clone(), direction));
        self.mind.opened_tab = None;
        let patience = if direction.is_some() { self.patience() } else { FIRST_PATIENCE_SECS };
        self.effect(&before, patience)?.map(|view| self.report(&view)).transpose()
    }

    pub fn launch_app(&mut self, name: &str) -> Result<Screen> {
        let before = self.look()?;
        self.act(&before, |pilot| pilot.session.launch_app(name, pilot.source.clone(), pilot.cancel))
            .and_then(|view| self.report(&view))
    }

    /// Clicks on a label, once it is there. It waits for that until the timeout, or for `patience_secs` if sooner.
    pub fn click(&mut self, label: &str, patience_secs: f64) -> Result<Screen> {
        check(label)?;
        self.record(Happening::Navigate { action: "click".into(), target: label.into() })?;
        let (target, start) = (Target::label(label), self.look()?.frame.time);
        loop {
            let view = self.at_rest(FULL_REST_SECS)?;
            let has_waited = view.frame.time - start > patience_secs || self.overdue().is_some();
            match target.among(&View { focus: None, ..view.clone() }, None)[..] {
                [index] => {
                    let (x, y) = view.sight.elements[index].anchor().centre();
                    let size = view.sight.picture.size();
                    return self.click_at(
                        &view,
                        f64::from(x) / size.width as f64,
                        f64::from(y) / size.height as f64,
                    );
                }
                [] if !has_waited => {}
                [] => {
                    return Err(self.failed(format!("{label:?} is not there to click.\n{}", view.describe())));
                }
                ref several => {
                    let place =
                        |&index: &usize| view.sight.to_frame(view.sight.elements[index].region).to_string();
                    let places: Vec<_> = several.iter().map(place).collect();
                    return Err(
                        self.failed(format!("{label:?} is ambiguous: it is at {}", places.join(" and ")))
                    );
                }
            }
        }
    }

    /// Clicks on a point of the frame, for what has no label.
    pub fn click_point(&mut self, (x, y): (i32, i32)) -> Result<Screen> {
        self.record(Happening::Navigate { action: "click".into(), target: format!("{x},{y}") })?;
        let view = self.look()?;
        let size = view.frame.size();
        self.click_at(&view, f64::from(x) / size.width as f64, f64::from(y) / size.height as f64)
    }

    fn click_at(&mut self, view: &View, across: f64, down: f64) -> Result<Screen> {
        let after =
            self.act(view, |pilot| pilot.session.gesture(&Gesture::Click { across, down }, pilot.cancel))?;
        self.report(&after)
    }

    /// Types on a desktop's own keyboard.
    pub(crate) fn type_directly(&mut self, text: &str, cleared: bool) -> Result<View> {
        if cleared {
            ["ctrl+a", "KEY_BACKSPACE"].into_iter().try_for_each(|key| self.press(key).map(drop))?;
        }
        let before = self.look()?;
        self.act(&before, |pilot| pilot.session.gesture(&Gesture::Type(text.into()), pilot.cancel))
    }

    /// Presses digits that stay out of the trace.
    pub fn enter_pin(&mut self, pin: &str) -> Result<Screen> {
        if !(1..=LONGEST_PIN).contains(&pin.len()) || !pin.bytes().all(|c| c.is_ascii_digit()) {
            return Err(Error::invalid(format!("a PIN is 1 to {LONGEST_PIN} digits")));
        }
        let before = self.look()?;
        self.record(Happening::Concealed)?;
        self.trace().secrecy().conceal(true);
        let pressed = pin.chars().try_for_each(|digit| self.press(&format!("KEY_{digit}")).map(drop));
        self.trace().secrecy().conceal(false);
        pressed?;
        let view = self.effect(&before, FIRST_PATIENCE_SECS)?.unwrap_or(before);
        self.report(&view)
    }

    /// Goes to a setting, and presses a key until it reads `value`.
    pub fn set_value(&mut self, label: &str, value: &str, key: &str) -> Result<Screen> {
        if value.trim().is_empty() {
            return Err(Error::invalid("a setting's value cannot be empty"));
        }
        let mut screen = self.goto(label)?;
        let (mut seen, mut idle) = (Vec::new(), 0);
        loop {
            let focus = screen.focus.as_ref().filter(|focus| label::fit(&focus.item.text, label).is_some());
            let Some(now) = focus.and_then(|focus| focus.item.value.clone()) else {
                return Err(self.failed(format!("{label:?} shows no value beside it.\n{screen}")));
            };
            if label::fit(&now, value).is_some_and(|fit| fit < label::Fit::Near) {
                return Ok(screen);
            }
            idle = if seen.last() == Some(&now) { idle + 1 } else { 0 };
            // Two rounds, since a doubled key skips a value.
            let visits = seen.iter().filter(|earlier| **earlier == now).count();
            if idle == 3 || (idle == 0 && visits == 2) || seen.len() == MOST_VALUES {
                seen.sort();
                seen.dedup();
                return Err(self.failed(format!("{label:?} never read {value:?}. Its values: {seen:?}")));
            }
            seen.extend((idle == 0).then_some(now));
            screen = self.press_and_settle(key)?.unwrap_or(screen);
        }
    }

    /// Does something other than a key, and waits for what comes of it.
    fn act(&mut self, before: &View, deed: impl FnOnce(&Self) -> Result<()>) -> Result<View> {
        let sent = self.watch()?.time;
        deed(self)?;
        self.note_act(sent);
        self.mind.opened_tab = None;
        self.effect(before, FIRST_PATIENCE_SECS)?.map_or_else(|| self.look(), Ok)
    }
}
