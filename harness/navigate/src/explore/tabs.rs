//! Tabs: items that show something beside them as soon as they have the focus.

use std::collections::HashSet;

use tenfoot_core::Region;
use tenfoot_screen::{Direction, is_a_time, label};

use crate::view::View;

/// Where a tab that has the focus shows its contents, and the arrow that leads there.
pub fn pane_of(view: &View) -> Option<(Region, Direction)> {
    let (sight, focus) = (&view.sight, view.focus?.index);
    let tabs = |direction| {
        sight
            .layout
            .line(focus, direction)
            .into_iter()
            .filter(|&index| {
                sight.title != Some(index) && !sight.elements[index].is_a_bar() || index == focus
            })
            .collect::<Vec<_>>()
    };
    let [column, row] = [Direction::Down, Direction::Right].map(tabs);
    let (whole, is_a_column) = (sight.picture.size().region(), column.len() >= row.len());
    let line = if is_a_column { column } else { row }
        .into_iter()
        .map(|index| sight.elements[index].region)
        .reduce(Region::union)?;
    Some(match is_a_column {
        true => {
            (Region::from_extents(line.right(), line.y - 40, whole.right(), whole.bottom()), Direction::Right)
        }
        false => (Region::from_extents(0, line.bottom(), whole.right(), whole.bottom()), Direction::Down),
    })
}

/// The pane, if moving the focus along a line has changed what is in it.
pub fn changed_pane(before: &View, direction: Direction, after: &View) -> Option<Region> {
    let (pane, way_in) =
        pane_of(after).filter(|(_, way_in)| way_in.is_vertical() != direction.is_vertical())?;
    let labels = |view: &View| -> HashSet<String> {
        let inside = view.sight.elements.iter().filter(|element| {
            pane.holds((element.region.x + 4, element.region.y + 4))
                && element.is_legible()
                && !is_a_time(&element.text())
        });
        inside.map(|element| label::skeleton(&element.text())).collect()
    };
    let (old, new) = (labels(before), labels(after));
    let is_plain =
        |view: &View| view.focused().is_some_and(|focused| !focused.is_tall()) && view.setting().is_none();
    let has_stayed =
        way_in.is_vertical() || before.focused().and_then(|left| after.sight.counterpart(left)).is_some();
    (is_plain(before)
        && is_plain(after)
        && has_stayed
        && 2 * old.intersection(&new).count() < old.len().max(new.len()))
    .then_some(pane)
}
