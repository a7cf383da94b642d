//! The picture of a screen, and which parts of it are the same from day to day.

use tenfoot_core::{Region, Result};
use tenfoot_model::{Id, ItemKind, Model, Screen, pseudo};
use tenfoot_screen::changes::{changed_cells, patches};
use tenfoot_screen::{Element, is_a_time};

use crate::stillness::Stillness;
use crate::view::View;

pub struct Likeness {
    /// With the focus on the first item, wherever it was when the screen opened.
    pub view: View,
    within: Region,
    left_out: Vec<Region>,
}

impl Likeness {
    pub fn new(view: &View) -> Self {
        let within = view.sight.dialog.map_or(view.sight.picture.size().region(), |dialog| dialog.dilate(-8));
        Self { view: view.clone(), within, left_out: Vec::new() }
    }

    pub fn keep_to(&mut self, region: Region) {
        self.within = self.within.intersect(region).unwrap_or(region);
    }

    pub fn leave_out(&mut self, region: Region) {
        self.left_out.push(region);
    }

    /// What changes away from the focus while nothing scrolls is moving by itself, or follows the focus.
    pub fn note_move(&mut self, before: &View, after: &View) {
        let Some((left, reached)) = before.focused().zip(after.focused()) else { return };
        let has_scrolled = !after
            .sight
            .counterpart(left)
            .is_some_and(|same| after.sight.elements[same].region.dilate(16).contains(left.region));
        if !has_scrolled && left.region != reached.region {
            let changes = patches(&changed_cells(before.sight.picture.view(), after.sight.picture.view()))
                .unwrap_or_default();
            let is_the_focus =
                |change: &Region| left.region.union(reached.region).dilate(24).contains(*change);
            self.left_out.extend(
                changes.into_iter().filter(|change| !is_the_focus(change)).map(|change| change.dilate(24)),
            );
        }
    }

    /// `is_of_content` says that it shows one programme out of many, so that only its items count.
    pub fn save(
        &self,
        model: &Model,
        id: &Id,
        screen: &Screen,
        is_of_content: bool,
        stillness: &Stillness,
    ) -> Result<()> {
        let (sight, whole) = (&self.view.sight, self.view.sight.picture.size().region());
        let across = |top: i32, bottom: i32| Region::from_extents(0, top, whole.right(), bottom);
        let boxed = |[x, y, width, height]: [i32; 4]| Region::new(x, y, width, height);
        let items: Vec<_> = screen
            .items
            .iter()
            .filter(|item| item.is_labelled())
            .filter_map(|item| item.region.map(boxed))
            .collect();
        let mut left_out = self.left_out.clone();
        left_out.extend(sight.schedule());
        for (index, (element, content)) in sight.elements.iter().zip(sight.content()).enumerate() {
            let at = element.region;
            let is_an_item = items.iter().any(|item| item.holds(element.anchor().centre()));
            let is_a_picture =
                element.shape.is_some() && element.fill().is_none() && at.width >= 64 && !is_an_item;
            if content.is_some() {
                let next = items.iter().map(|item| item.y - 8).filter(|&top| top >= at.bottom() - 8).min();
                left_out.push(across(at.y - 48, next.unwrap_or(whole.bottom())));
            } else if is_a_picture {
                left_out.push(at.dilate(12));
            } else if is_a_time(&element.text())
                || (!is_an_item && element.all_text().contains(|c: char| c.is_ascii_digit()))
            {
                left_out.push(Region::new(at.x - 64, at.y - 12, at.width + 128, at.height + 24));
            } else if is_an_item {
                left_out.extend(changeable(
                    element,
                    sight.setting(index).is_some(),
                    self.view.focus.is_some_and(|focus| focus.index == index),
                ));
            }
        }
        for list in screen.items.iter().filter(|item| item.label == pseudo::LIST) {
            left_out.extend(
                list.region.map(|[x, ..]| Region::from_extents(x - 16, 0, whole.right(), whole.bottom())),
            );
        }
        // Values beside labels that have no box.
        let settings = screen
            .items
            .iter()
            .filter(|item| item.kind == ItemKind::Setting)
            .filter_map(|item| item.region.map(boxed));
        left_out.extend(
            settings
                .filter(|at| at.height < 40)
                .map(|at| Region::from_extents(at.right() + 8, at.y - 16, whole.right(), at.bottom() + 16)),
        );

        let is_on_content = screen
            .items
            .iter()
            .any(|item| item.kind == ItemKind::Content && screen.focus.as_ref() == Some(&item.label));
        let only = match &sight.keyboard {
            Some(keyboard) => Some(vec![keyboard.region.dilate(16)]),
            None if is_of_content || is_on_content || screen.items.is_empty() && screen.title.is_none() => {
                Some(items.iter().map(|item| item.dilate(-8)).collect())
            }
            None => None,
        };
        let moves = |place| stillness.is_restless(place) || self.left_out.iter().any(|at| at.holds(place));
        // Video behind a menu may be still in any one place for a while.
        let samples = (0..400).map(|n| (whole.width * (n % 20) / 20 + 4, whole.height * (n / 20) / 20 + 4));
        let is_over_video = samples.filter(|&place| stillness.is_restless(place)).count() > 40;
        let counts = |place| {
            let is_wanted = only.as_ref().is_none_or(|only| only.iter().any(|at| at.holds(place)));
            is_wanted
                && !is_over_video
                && self.within.holds(place)
                && !moves(place)
                && !left_out.iter().any(|at| at.holds(place))
        };
        model.save_pictures(id, sight.picture.view(), counts)
    }
}

/// The part of an item that may differ though the interface does not: a value, a number, or a label that scrolls.
fn changeable(element: &Element, is_a_setting: bool, has_the_focus: bool) -> Option<Region> {
    let (at, label) = (element.region, element.anchor());
    let may_scroll = has_the_focus && element.shape.is_some() && 10 * label.width > 7 * at.width;
    let is_counted = element.text().contains(|c: char| c.is_ascii_digit());
    let left = if may_scroll || is_counted { at.x } else { label.right() + 8 };
    (may_scroll || is_counted || is_a_setting)
        .then(|| Region::from_extents(left - 8, at.y - 8, at.right() + 16, at.bottom() + 8))
}
