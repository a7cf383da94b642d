//! Pressing an arrow so that it moves the focus, and nothing else.

use tenfoot_core::Result;
use tenfoot_screen::Direction;

use crate::Pilot;
use crate::view::View;

impl Pilot<'_> {
    /// Presses it until it moves the focus to where that can be seen, or until it is clear that it won't.
    pub(crate) fn try_arrow(&mut self, from: &View, direction: Direction, attempts: u32) -> Result<View> {
        let mut view = from.clone();
        let mut was_lost = false;
        for _ in 0..attempts {
            let before = view;
            view = self.step(&before, direction)?;
            if view.focus.is_none() {
                view = self.at_rest(0.2)?;
            }
            if view.focus.is_none() {
                return self.step(&view, direction.opposite());
            } else if !view.has_focus_of(from) {
                self.mind.drops_keys |= was_lost;
                break;
            } else if view.has_another_value(from)? && !direction.is_vertical() {
                return self.undo_adjustment(from, direction, view);
            }
            // The focus may pass through the parts of one item, such as a picker's two arrows.
            was_lost = !view.has_altered(&before)?;
        }
        Ok(view)
    }

    /// If Left or Right changed a value without moving the focus, changes it back.
    pub(crate) fn undo_adjustment(
        &mut self,
        before: &View,
        direction: Direction,
        mut view: View,
    ) -> Result<View> {
        let is_adjusted = |view: &View| Ok(view.has_focus_of(before) && view.has_another_value(before)?);
        if direction.is_vertical() {
            return Ok(view);
        }
        for _ in 0..3 {
            if !is_adjusted(&view)? {
                return Ok(view);
            }
            view = self.step(&view, direction.opposite())?;
        }
        if is_adjusted(&view)? {
            self.mind.unrestored.extend(before.focused().map(|focused| focused.text()));
        }
        Ok(view)
    }
}
