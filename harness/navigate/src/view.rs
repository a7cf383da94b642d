//! One look at the screen, and how it compares with another.

use std::sync::Arc;

use tenfoot_core::{Frame, Result};
use tenfoot_screen::changes::{changed_cells, patches};
use tenfoot_screen::{Direction, Element, Focus, Screen, Sight, label};

/// A sight, and where its focus is.
#[derive(Clone)]
pub(crate) struct View {
    pub sight: Arc<Sight>,
    pub focus: Option<Focus>,
    pub frame: Frame,
}

impl View {
    pub fn focused(&self) -> Option<&Element> {
        self.focus.map(|focus| &self.sight.elements[focus.index])
    }

    pub fn describe(&self) -> Screen {
        self.sight.describe(self.focus, self.frame.signal)
    }

    /// The share of another view's words that are in the same place in this one.
    pub fn keeps(&self, other: &Self) -> f32 {
        let worded = || {
            other
                .sight
                .elements
                .iter()
                .filter(|element| element.label.as_ref().is_some_and(|label| label.letters() > 1))
        };
        let stayed = |old: &&Element| {
            self.sight.elements.iter().any(|new| {
                new.anchor().dilate(4).holds(old.anchor().centre())
                    && label::same_reading(&new.text(), &old.text())
            })
        };
        (worded().filter(stayed).count() as f32 + 0.01) / (worded().count() as f32 + 0.01)
    }

    /// A label that scrolls or changes in place is still the same item, unless the list around it has moved.
    pub fn has_focus_of(&self, earlier: &Self) -> bool {
        let (Some(focus), Some(now), Some(then)) = (self.focus, self.focused(), earlier.focused()) else {
            return self.focus.is_none() && earlier.focus.is_none();
        };
        let in_place =
            now.region.dilate(4).contains(then.region) && then.region.dilate(4).contains(now.region);
        let peers = || {
            Direction::ALL.into_iter().filter_map(|direction| {
                Some((direction, earlier.sight.layout.next(earlier.focus?.index, direction)?))
            })
        };
        let has_same_peers = peers().all(|(direction, old)| {
            self.sight.layout.next(focus.index, direction).is_some_and(|new| {
                label::same_reading(&self.sight.elements[new].text(), &earlier.sight.elements[old].text())
            })
        });
        self.sight.counterpart(then) == Some(focus.index)
            && (in_place || !now.text().is_empty() || has_same_peers)
            || (in_place && has_same_peers && peers().count() > 0)
    }

    pub fn says_the_same_as(&self, earlier: &Self) -> bool {
        self.has_focus_of(earlier)
            && self
                .focused()
                .map(|now| now.region.centre())
                .zip(earlier.focused())
                .is_none_or(|(now, then)| then.region.dilate(-then.region.height / 2 + 4).holds(now))
            && self.keeps(earlier) >= 0.7
            && earlier.keeps(self) >= 0.7
    }

    /// Whether the focus is on a setting whose value is not what it was.
    pub fn has_another_value(&self, earlier: &Self) -> Result<bool> {
        Ok(match (self.setting(), earlier.setting()) {
            (Some(now), Some(then)) if !now.is_empty() && !then.is_empty() => {
                !label::same_reading(&now, &then)
            }
            (None, None) => false,
            _ => self.has_altered(earlier)?,
        })
    }

    /// The value of the setting that has the focus.
    pub fn setting(&self) -> Option<String> {
        self.sight.setting(self.focus?.index)
    }

    pub fn title(&self) -> Option<String> {
        self.sight.title.map(|title| self.sight.elements[title].text())
    }

    /// Whether a key has left the same screen showing, whatever else it did.
    pub fn is_the_screen_of(&self, earlier: &Self) -> bool {
        let has_its_title =
            self.title().zip(earlier.title()).is_none_or(|(now, then)| label::fit(&now, &then).is_some());
        let has_its_menu = earlier.focus.filter(|_| self.title().is_some()).is_some_and(|focus| {
            let (elements, at) = (&earlier.sight.elements, earlier.sight.elements[focus.index].region);
            let peers = Direction::ALL
                .into_iter()
                .flat_map(|direction| earlier.sight.layout.beyond(focus.index, direction));
            let is_in_line = |&index: &usize| {
                index != focus.index
                    && elements[index].is_legible()
                    && (at.x..at.right()).contains(&elements[index].anchor().centre().0)
            };
            let stayed = |&&index: &&usize| {
                self.sight
                    .elements
                    .iter()
                    .any(|new| label::same_reading(&new.text(), &elements[index].text()))
            };
            [peers.collect::<Vec<_>>(), (0..elements.len()).filter(is_in_line).collect()].into_iter().any(
                |mut menu| {
                    menu.retain(|&index| earlier.sight.title != Some(index));
                    menu.len() >= 2 && 3 * menu.iter().filter(stayed).count() > 2 * menu.len()
                },
            )
        });
        let has_its_layer =
            self.sight.dialog.is_some() == earlier.sight.dialog.is_some() && self.frame.signal;
        has_its_title
            && has_its_layer
            && (has_its_menu || (self.keeps(earlier) >= 0.6 && earlier.keeps(self) >= 0.6))
    }

    pub fn is_confirmed(&self) -> bool {
        self.focus.is_some_and(|focus| focus.confirmed)
    }

    /// Whether the focused element itself looks different, as when a slider has moved.
    pub fn has_altered(&self, earlier: &Self) -> Result<bool> {
        let changes = patches(&changed_cells(earlier.sight.picture.view(), self.sight.picture.view()))?;
        Ok(changes.iter().any(|change| {
            earlier.focused().is_none_or(|focused| {
                let row = focused.region;
                change.y < row.bottom()
                    && change.bottom() > row.y
                    && (focused.shape.is_none() || change.intersect(row).is_some())
            })
        }))
    }
}
