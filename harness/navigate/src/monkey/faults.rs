//! What no interface should do, whatever is pressed.

use std::fmt::{self, Display};

use serde::Serialize;
use tenfoot_core::Result;
use tenfoot_screen::{Direction, label};

use super::{Action, Monkey};
use crate::pilot::FULL_REST_SECS;
use crate::safety;
use crate::target::is_a_choice;
use crate::view::View;

/// A screen may be black for this long while something loads.
const BLACK_SECS: f64 = 8.0;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Fault {
    Reboot,
    BlackScreen,
    Freeze,
    DeadEnd,
    LostFocus,
    ErrorMessage { text: String },
    Check { file: String, name: String, message: String },
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Reboot => f.write_str("a reboot: the box stopped sending a signal"),
            Self::BlackScreen => write!(f, "a screen that stayed black for {BLACK_SECS} s"),
            Self::Freeze => f.write_str("a freeze: no key has any effect"),
            Self::DeadEnd => f.write_str("a dead end: Back does not leave the screen"),
            Self::LostFocus => f.write_str("a lost focus: nothing has it, and no arrow brings it back"),
            Self::ErrorMessage { text } => write!(f, "an error message: {text:?}"),
            Self::Check { name, message, .. } => write!(f, "a failure of {name}: {message}"),
        }
    }
}

impl Fault {
    pub(super) fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Check { name, .. }, Self::Check { name: other, .. }) => name == other,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

/// New words that report a fault, and are neither a menu's item nor the name of the screen that one opened.
fn error_message(before: &View, after: &View) -> Option<String> {
    let is_a_message = |&index: &usize| {
        let element = &after.sight.elements[index];
        let is_new =
            before.sight.elements.iter().all(|old| !label::contains(&old.all_text(), &element.text()));
        let is_an_item = after.focus.is_some_and(|focus| focus.index == index)
            || (is_a_choice(after, index) && after.sight.dialog.is_none());
        element.is_legible()
            && is_new
            && !is_an_item
            && !element.is_tall()
            && safety::reports_a_fault(&element.text())
    };
    // Help that follows the focus may speak of errors.
    let may_be_help = after.is_the_screen_of(before) && !after.has_focus_of(before);
    (0..after.sight.elements.len())
        .find(is_a_message)
        .filter(|_| !may_be_help)
        .map(|index| after.sight.elements[index].text())
}

impl Monkey<'_, '_> {
    pub(super) fn examine(
        &mut self,
        before: &View,
        action: &Action,
        had_an_effect: bool,
    ) -> Result<Option<Fault>> {
        let since = self.scout.view.frame.time;
        while self.scout.view.frame.signal && self.scout.view.sight.is_black() {
            if self.scout.view.frame.time - since > BLACK_SECS {
                return Ok(Some(Fault::BlackScreen));
            }
            self.scout.view = self.scout.pilot.at_rest(FULL_REST_SECS)?;
        }
        if !self.scout.view.frame.signal || self.scout.pilot.mind.stillness.without_signal > before.frame.time
        {
            return Ok(Some(Fault::Reboot));
        } else if let Some(text) = error_message(before, &self.scout.view) {
            return Ok(Some(Fault::ErrorMessage { text }));
        } else if before.is_confirmed()
            && !self.scout.view.is_confirmed()
            && self.scout.view.is_the_screen_of(before)
        {
            self.scout.look_again()?;
            if self.scout.view.focus.is_none() && !self.scout.is_video {
                return Ok(Some(Fault::LostFocus));
            }
        }
        if !had_an_effect {
            let is_alive = self.is_alive()?;
            if !is_alive || matches!(action, Action::Press(_)) {
                return Ok(Some(if is_alive { Fault::DeadEnd } else { Fault::Freeze }));
            }
        }
        self.helper.check(&self.scout.view.frame)
    }

    /// Whether an arrow moves the focus, or else Home does anything.
    fn is_alive(&mut self) -> Result<bool> {
        let before = self.scout.view.clone();
        let has_peer = |direction: &Direction| {
            before.focus.is_some_and(|focus| before.sight.layout.next(focus.index, *direction).is_some())
        };
        for direction in Direction::ALL.into_iter().filter(has_peer) {
            self.scout.view = self.scout.pilot.try_arrow(&before, direction, 3)?;
            if !self.scout.view.has_focus_of(&before) {
                return Ok(true);
            }
        }
        let is_alive = self.scout.leave_by("KEY_HOME")? || self.scout.leave_by("KEY_HOME")?;
        if is_alive {
            self.return_to_the_start()?;
        }
        Ok(is_alive)
    }
}
