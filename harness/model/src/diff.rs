//! What changed between two models.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;
use tenfoot_core::{Region, Result};

use crate::pairing::{Pairs, has_label_of, is_comparable};
use crate::{Back, Id, Item, ItemKind, Kind, Model, Outcome, Ways, key_of, look};

/// A transition is slower when it takes this many times as long, and this many seconds more.
const SLOWER: (f64, f64) = (1.5, 0.7);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    ScreenAdded,
    ScreenRemoved,
    ScreenRenamed,
    ItemAdded,
    ItemRemoved,
    ItemRenamed,
    ItemMoved,
    LeadsElsewhere,
    Slower,
    Visual,
}

/// A screen of one model, and the label of one of its items.
#[derive(Debug, Clone, Serialize)]
pub struct Place {
    pub screen: Id,
    pub item: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Change {
    /// It stays the same while other changes are accepted.
    pub id: String,
    pub kind: ChangeKind,
    /// The name of the screen.
    pub screen: String,
    pub text: String,
    pub old: Option<Place>,
    pub new: Option<Place>,
    /// Where a screen looks different.
    pub regions: Vec<Region>,
    /// The labels, and the presses, that lead to the screen from the start.
    pub path: Vec<String>,
    pub keys: Vec<String>,
}

#[derive(Serialize)]
pub struct Diff<'a> {
    #[serde(skip)]
    pub old: &'a Model,
    #[serde(skip)]
    pub new: &'a Model,
    #[serde(skip)]
    pub(crate) pairs: Pairs,
    #[serde(skip)]
    ways: [Ways<'a>; 2],
    pub changes: Vec<Change>,
    /// The names of the screens that both have.
    pub compared: Vec<String>,
    /// The names of screens that one crawl did not reach, though they may be there.
    pub not_reached: Vec<String>,
    pub newly_reached: Vec<String>,
}

fn place(screen: &Id, item: Option<&Item>) -> Option<Place> {
    Some(Place { screen: screen.clone(), item: item.map(|item| item.label.clone()) })
}

impl<'a> Diff<'a> {
    pub fn new(old: &'a Model, new: &'a Model) -> Result<Self> {
        let (pairs, ways) = (Pairs::of(old, new), [Ways::of(old), Ways::of(new)]);
        let paired: Vec<_> = ways[0]
            .order
            .iter()
            .filter_map(|&id| Some((id, new.screens.get_key_value(pairs.new_of.get(id)?)?.0)))
            .collect();
        let compared = paired.iter().map(|(_, id)| new.screens[*id].name.clone()).collect();
        let mut diff = Self {
            old,
            new,
            pairs,
            ways,
            changes: Vec::new(),
            compared,
            not_reached: Vec::new(),
            newly_reached: Vec::new(),
        };
        let mut unsure = [Vec::new(), Vec::new()];
        paired.iter().for_each(|(from, to)| diff.compare(from, to, &mut unsure));
        diff.join_moves();
        diff.unpaired(unsure);
        diff.compare_looks(&paired)?;
        diff.changes.sort_by_cached_key(|change| (change.path.clone(), change.kind));
        Ok(diff)
    }

    fn note(
        &mut self,
        kind: ChangeKind,
        old: Option<Place>,
        new: Option<Place>,
        text: String,
    ) -> &mut Change {
        let (model, ways, at) = match (&old, &new) {
            (_, Some(at)) => (self.new, &self.ways[1], at.screen.clone()),
            (at, None) => (self.old, &self.ways[0], at.as_ref().map_or_default(|at| at.screen.clone())),
        };
        let item = new.iter().chain(&old).find_map(|place| place.item.as_ref());
        let id = format!(
            "{:08x}",
            xxhash_rust::xxh3::xxh3_64(format!("{kind:?} {at} {item:?}").as_bytes()) as u32
        );
        let path = ways.to(&at).iter().map(|hop| hop.item.label.clone()).collect();
        let (screen, keys) = (model.screens[&at].name.clone(), ways.keys(&at));
        self.changes.push_mut(Change { id, kind, screen, text, old, new, regions: Vec::new(), path, keys })
    }

    /// `unsure` gathers, for each model, the screens behind items that the other crawl did not try.
    fn compare(&mut self, from: &Id, to: &Id, unsure: &mut [Vec<&'a Id>; 2]) {
        let (before, after) = (&self.old.screens[from], &self.new.screens[to]);
        let is_renamed = before
            .title
            .as_ref()
            .zip(after.title.as_ref())
            .is_some_and(|(was, is)| key_of(was) != key_of(is) && !before.has_title_of(after));
        // A tab's title is an item of another screen.
        if is_renamed && after.kind != Kind::Tab {
            let text = format!("it was titled {:?}", before.title.as_deref().unwrap_or_default());
            self.note(ChangeKind::ScreenRenamed, place(from, None), place(to, None), text);
        }
        let items = self.pairs.items(self.old, before, self.new, after);
        for (_, item) in
            before.items.iter().enumerate().filter(|(index, _)| items.iter().all(|(one, _)| one != index))
        {
            if after.partial || !is_comparable(item) {
                unsure[0].extend(item.outcomes().filter_map(Outcome::screen));
            } else {
                self.note(
                    ChangeKind::ItemRemoved,
                    place(from, Some(item)),
                    place(to, None),
                    format!("{:?} was removed", item.label),
                );
            }
        }
        for (_, item) in
            after.items.iter().enumerate().filter(|(index, _)| items.iter().all(|(_, other)| other != index))
        {
            if before.partial || !is_comparable(item) {
                unsure[1].extend(item.outcomes().filter_map(Outcome::screen));
            } else {
                self.note(
                    ChangeKind::ItemAdded,
                    place(from, None),
                    place(to, Some(item)),
                    format!("{:?} was added", item.label),
                );
            }
        }
        let labelled = items.iter().filter(|(one, _)| before.items[*one].is_labelled());
        let moved = out_of_order(&labelled.map(|(_, other)| *other).collect::<Vec<_>>());
        for (was, is, other) in
            items.iter().map(|&(one, other)| (&before.items[one], &after.items[other], other))
        {
            let mut notes = self.compare_outcomes(was, is, unsure);
            if !has_label_of(was, is) {
                notes.push((ChangeKind::ItemRenamed, format!("{:?} is now {:?}", was.label, is.label)));
            }
            if moved.contains(&other) {
                let position = other
                    .checked_sub(1)
                    .map_or("first".into(), |previous| format!("after {:?}", after.items[previous].label));
                notes.push((ChangeKind::ItemMoved, format!("{:?} now comes {position}", is.label)));
            }
            for (kind, text) in notes {
                self.note(kind, place(from, Some(was)), place(to, Some(is)), text);
            }
        }
        if let Some((was, is)) = before.back.as_ref().zip(after.back.as_ref()) {
            let is_the_same = match (was, is) {
                (Back::Opens(was), Back::Opens(is)) => self.pairs.new_of.get(was) == Some(is),
                _ => was == is,
            };
            let says = |back: &Back, model: &Model| match back {
                Back::Returns => "the screen before".into(),
                Back::Nothing => "nowhere".into(),
                Back::Opens(id) => format!("{:?}", model.screens[id].name),
            };
            if !is_the_same {
                let text = format!("KEY_BACK leads to {}, not {}", says(is, self.new), says(was, self.old));
                self.note(ChangeKind::LeadsElsewhere, place(from, None), place(to, None), text);
            }
        }
    }

    fn compare_outcomes(
        &self,
        was: &'a Item,
        is: &'a Item,
        unsure: &mut [Vec<&'a Id>; 2],
    ) -> Vec<(ChangeKind, String)> {
        let mut notes = Vec::new();
        for (before, after) in [(Some(&was.ok), Some(&is.ok)), (was.shows.as_ref(), is.shows.as_ref())] {
            let (from, to) = (before.and_then(Outcome::screen), after.and_then(Outcome::screen));
            // A film and a series may open different screens.
            let may_vary = is.kind == ItemKind::Content && from.is_some() && to.is_some();
            let is_the_same = from.map(|from| self.pairs.new_of.get(from)) == to.map(Some);
            if !before.zip(after).is_some_and(|(before, after)| before.is_known() && after.is_known())
                || (may_vary && !is_the_same)
            {
                unsure[0].extend(from);
                unsure[1].extend(to);
            } else if !is_the_same {
                let says = |id: Option<&Id>, model: &Model| {
                    id.map_or("nowhere".into(), |id| format!("{:?}", model.screens[id].name))
                };
                notes.push((
                    ChangeKind::LeadsElsewhere,
                    format!("{:?} leads to {}, not {}", is.label, says(to, self.new), says(from, self.old)),
                ));
            } else if let (
                Some(Outcome::Opens { secs: Some(then), .. }),
                Some(Outcome::Opens { secs: Some(now), .. }),
            ) = (before, after)
                && *now >= (SLOWER.0 * then).max(then + SLOWER.1)
            {
                notes.push((
                    ChangeKind::Slower,
                    format!("{:?} takes {now:.1} s to open, and took {then:.1} s", is.label),
                ));
            }
        }
        notes
    }

    /// A label that left one screen and came to one other has moved.
    fn join_moves(&mut self) {
        let mut by_label = HashMap::<String, [Vec<usize>; 2]>::new();
        for (index, change) in self.changes.iter().enumerate() {
            let (side, at) = match change.kind {
                ChangeKind::ItemRemoved => (0, &change.old),
                ChangeKind::ItemAdded => (1, &change.new),
                _ => continue,
            };
            by_label
                .entry(at.iter().flat_map(|at| &at.item).map(|label| key_of(label)).collect())
                .or_default()[side]
                .push(index);
        }
        let mut joined = HashSet::new();
        for [removed, added] in by_label.values() {
            if let (&[removed], &[added]) = (&removed[..], &added[..]) {
                let (Change { old, screen, .. }, new) =
                    (self.changes[removed].clone(), self.changes[added].new.clone());
                let label = new.as_ref().and_then(|new| new.item.clone()).unwrap_or_default();
                self.note(ChangeKind::ItemMoved, old, new, format!("{label:?} moved here from {screen:?}"));
                joined.extend([removed, added]);
            }
        }
        self.changes = std::mem::take(&mut self.changes)
            .into_iter()
            .enumerate()
            .filter(|(index, _)| !joined.contains(index))
            .map(|(_, change)| change)
            .collect();
    }

    /// A screen that only one model has is a change unless the other crawl left a way to it untried.
    fn unpaired(&mut self, unsure: [Vec<&'a Id>; 2]) {
        for (side, (model, mut queue)) in [self.old, self.new].into_iter().zip(unsure).enumerate() {
            let paired = if side == 0 { &self.pairs.new_of } else { &self.pairs.old_of };
            let mut unreached = BTreeSet::new();
            while let Some(id) = queue.pop() {
                if !paired.contains_key(id) && unreached.insert(id) {
                    queue.extend(
                        model.screens[id].items.iter().flat_map(Item::outcomes).filter_map(Outcome::screen),
                    );
                }
            }
            let changed: Vec<_> = self.ways[side]
                .order
                .iter()
                .copied()
                .filter(|id| !paired.contains_key(*id) && !unreached.contains(id))
                .collect();
            let names = unreached.into_iter().map(|id| model.screens[id].name.clone());
            if side == 0 { &mut self.not_reached } else { &mut self.newly_reached }.extend(names);
            for id in changed {
                match side {
                    0 => self.note(
                        ChangeKind::ScreenRemoved,
                        place(id, None),
                        None,
                        "the screen was removed".into(),
                    ),
                    _ => {
                        self.note(ChangeKind::ScreenAdded, None, place(id, None), "the screen is new".into())
                    }
                };
            }
        }
    }

    /// A screen whose title or items changed is bound to look different, so that is no further change.
    fn compare_looks(&mut self, paired: &[(&Id, &Id)]) -> Result<()> {
        let shown = self.changes.iter().filter(|change| change.kind.shows());
        let olds = shown.clone().filter_map(|change| self.pairs.new_of.get(&change.old.as_ref()?.screen));
        let explained: HashSet<_> =
            olds.chain(shown.filter_map(|change| Some(&change.new.as_ref()?.screen))).cloned().collect();
        for (from, to) in paired.iter().filter(|(_, to)| !explained.contains(*to)) {
            let regions = look::differences(&self.old.look(from), &self.new.look(to))?;
            if let Some(around) = regions.iter().copied().reduce(Region::union) {
                self.note(
                    ChangeKind::Visual,
                    place(from, None),
                    place(to, None),
                    format!("it looks different in {around}"),
                )
                .regions = regions;
            }
        }
        Ok(())
    }
}

impl ChangeKind {
    /// Whether it shows in the screen's picture.
    pub(crate) fn shows(self) -> bool {
        !matches!(self, Self::LeadsElsewhere | Self::Slower)
    }
}

/// The fewest positions without which the rest ascend.
fn out_of_order(positions: &[usize]) -> Vec<usize> {
    let mut runs: Vec<Vec<usize>> = Vec::new();
    for &position in positions {
        let longest = runs.iter().filter(|run| run.last() < Some(&position)).max_by_key(|run| run.len());
        runs.push([longest.map_or(&[][..], Vec::as_slice), &[position]].concat());
    }
    let kept = runs.into_iter().max_by_key(Vec::len).unwrap_or_default();
    positions.iter().copied().filter(|position| !kept.contains(position)).collect()
}
