//! Walks the focus over one screen, to find all of its items and the arrows between them.

use tenfoot_core::{Region, Result};
use tenfoot_model::{Item, ItemKind, pseudo};
use tenfoot_screen::{Direction, label};

use super::likeness::Likeness;
use super::walk::Walk;
use crate::scout::Scout;
use crate::view::View;

const MOST_STOPS: usize = 150;
/// None of them is going to be pressed.
const MOST_STOPS_IN_A_DIALOG: usize = 16;

pub struct Survey {
    pub items: Vec<Item>,
    pub first_focus: Option<String>,
    pub partial: bool,
    pub likeness: Likeness,
}

impl Scout<'_, '_> {
    /// Surveys the screen, or only a pane of it that has the focus. `go_on` may end it with an error.
    pub(super) fn survey(&mut self, pane: Option<Region>, go_on: &dyn Fn() -> Result<()>) -> Result<Survey> {
        let first = self.view.clone();
        let mut likeness = Likeness::new(&first);
        let mut walk = Walk::new(&first, pane);
        let start = first.is_confirmed().then(|| walk.land(&first, None)).flatten();
        let Some(mut at) = start.filter(|_| first.sight.keyboard.is_none()) else {
            let keys = first.sight.keyboard.as_ref().map(|_| Item {
                label: pseudo::KEYBOARD.into(),
                kind: ItemKind::Keyboard,
                ..Item::default()
            });
            // Buttons among which no focus was found may be items all the same.
            let has_buttons =
                first.sight.elements.iter().any(|element| element.shape.is_some() && element.is_legible());
            let partial = keys.is_none() && has_buttons && !self.is_video;
            return Ok(Survey { items: keys.into_iter().collect(), first_focus: None, partial, likeness });
        };
        let (mut partial, mut topmost) = (true, walk.stops[at].place);
        let most = if first.sight.dialog.is_some() { MOST_STOPS_IN_A_DIALOG } else { MOST_STOPS };
        for _ in 0..4 * most {
            go_on()?;
            let Some((direction, is_expected)) = walk.next(at) else {
                partial = false;
                break;
            };
            let before = self.view.clone();
            self.view = self.pilot.try_arrow(
                &before,
                direction,
                2 + u32::from(is_expected) + u32::from(self.pilot.mind.drops_keys),
            )?;
            let to = self.stay_on_the_screen(&mut walk, at, &before, direction)?;
            walk.note(at, direction, Some(to).filter(|&to| to != at));
            if to != at {
                likeness.note_move(&before, &self.view);
                walk.note_move((at, &before), direction, (to, &self.view))
                    .into_iter()
                    .for_each(|pane| likeness.leave_out(pane));
            }
            at = to;
            let place = walk.stops[at].place;
            if place.1 < topmost.1 - 16 || (place.1 < topmost.1 + 16 && place.0 < topmost.0 - 16) {
                (topmost, likeness.view) = (place, self.view.clone());
            }
            // The items of a list are not told apart, so there is no way on from one.
            if walk.fold_a_long_list(at) || walk.stops.len() > most {
                partial = walk.stops.len() > most;
                break;
            }
        }
        if self.pilot.mind.stillness.without_signal > first.frame.time {
            return Err(self.pilot.failed("the box lost its signal"));
        }
        let first_focus = Some(walk.stops[0].item.label.clone());
        pane.into_iter().for_each(|pane| likeness.keep_to(pane));
        Ok(Survey { items: walk.items(&likeness.view), first_focus, partial, likeness })
    }

    /// The stop that an arrow led to. If it led out of the walk's scope, or off the screen, this comes back.
    fn stay_on_the_screen(
        &mut self,
        walk: &mut Walk,
        from: usize,
        before: &View,
        direction: Direction,
    ) -> Result<usize> {
        let has_left = |view: &View| {
            let has_its_title =
                view.title().zip(before.title()).is_none_or(|(now, then)| label::fit(&now, &then).is_some());
            let has_its_item = before.focused().is_some_and(|left| {
                view.sight.elements.iter().any(|same| {
                    same.text() == left.text() && same.region.dilate(8).holds(left.anchor().centre())
                })
            });
            !view.frame.signal
                || view.sight.dialog.is_some() != before.sight.dialog.is_some()
                || !(has_its_title || has_its_item)
        };
        for tries in 0..3 {
            if !has_left(&self.view) && self.view.has_focus_of(before) {
                return Ok(from);
            }
            let moved = (tries == 0).then_some((from, before, direction));
            if let Some(stop) =
                Some(&self.view).filter(|view| !has_left(view)).and_then(|view| walk.land(view, moved))
            {
                return Ok(stop);
            } else if !self.view.frame.signal {
                break;
            }
            self.view = self.pilot.try_arrow(&self.view.clone(), direction.opposite(), 2)?;
        }
        Err(self.pilot.failed(format!("{} led off the screen", direction.key_name())))
    }
}
