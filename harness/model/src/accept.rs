//! Takes changes into a baseline.

use std::collections::{BTreeSet, HashMap};

use tenfoot_core::{Error, NameKind, Result};

use crate::diff::Place;
use crate::pairing::has_label_of;
use crate::{Back, Change, ChangeKind, Diff, Id, Item, Model, Outcome, Ways};

struct Merge<'a> {
    baseline: Model,
    new: &'a Model,
    /// The baseline's id for each of the new model's screens that it has.
    ids: HashMap<Id, Id>,
    /// The new model's screens whose pictures are to be taken.
    pictures: BTreeSet<Id>,
}

/// Saves the old model with the changes of these ids, or with all. Returns the changes that it took.
///
/// A screen comes and goes with the item that leads to it.
pub fn accept<'a>(diff: &'a Diff, ids: Option<&[String]>) -> Result<Vec<&'a Change>> {
    let known = || diff.changes.iter().map(|change| &change.id);
    if let Some(unknown) = ids.into_iter().flatten().find(|id| !known().any(|known| known == *id)) {
        return Err(Error::unknown(NameKind::Change, unknown, known()));
    }
    let is_named = |change: &Change| ids.is_none_or(|ids| ids.contains(&change.id));
    let ways = [Ways::of(diff.old), Ways::of(diff.new)];
    let doors: Vec<_> = diff.changes.iter().map(|change| door(diff, &ways, change)).collect();
    let named: BTreeSet<_> = diff
        .changes
        .iter()
        .zip(&doors)
        .filter(|(change, _)| is_named(change))
        .flat_map(|(_, doors)| doors)
        .collect();
    let (taken, left): (Vec<_>, Vec<_>) = diff
        .changes
        .iter()
        .zip(&doors)
        .partition(|(change, doors)| is_named(change) || doors.iter().any(|door| named.contains(door)));
    let mut taken: Vec<_> = taken.into_iter().map(|(change, _)| change).collect();
    // Later changes find items by their new labels.
    taken.sort_by_key(|change| change.kind != ChangeKind::ItemRenamed);

    let mut merge = Merge {
        baseline: diff.old.clone(),
        new: diff.new,
        ids: diff.pairs.old_of.clone(),
        pictures: BTreeSet::new(),
    };
    for change in &taken {
        merge.apply(change);
    }
    if ids.is_none() {
        merge.fill_in_the_untried();
    }
    let screens = |change: &Change| {
        let old = change.old.as_ref().and_then(|old| diff.pairs.new_of.get(&old.screen));
        old.into_iter()
            .chain(change.new.as_ref().map(|new| &new.screen))
            .filter(|_| change.kind.shows())
            .cloned()
            .collect::<Vec<_>>()
    };
    let unsettled: BTreeSet<_> = left.into_iter().flat_map(|(change, _)| screens(change)).collect();
    merge
        .pictures
        .extend(taken.iter().flat_map(|change| screens(change)).filter(|id| !unsettled.contains(id)));
    merge.finish().map(|()| taken)
}

/// The items through which a change adds or removes screens: the model, the screen and the label of each.
fn door(diff: &Diff, ways: &[Ways; 2], change: &Change) -> Vec<(usize, Id, String)> {
    let of_side = |(side, place): (usize, &Option<Place>)| {
        let (Place { screen, item }, paired) =
            (place.as_ref()?, [&diff.pairs.new_of, &diff.pairs.old_of][side]);
        match change.kind {
            ChangeKind::ScreenAdded | ChangeKind::ScreenRemoved => {
                let hop = ways[side].to(screen).into_iter().rfind(|hop| paired.contains_key(hop.from))?;
                Some((side, hop.from.clone(), hop.item.label.clone()))
            }
            ChangeKind::ItemAdded | ChangeKind::ItemRemoved | ChangeKind::LeadsElsewhere => {
                Some((side, screen.clone(), item.clone()?))
            }
            _ => None,
        }
    };
    [&change.old, &change.new].into_iter().enumerate().filter_map(of_side).collect()
}

impl Merge<'_> {
    fn apply(&mut self, change: &Change) -> Option<()> {
        let new = change.new.as_ref()?;
        let (is, id) = (&self.new.screens[&new.screen], self.import(&new.screen));
        let position = is.items.iter().position(|item| Some(&item.label) == new.item.as_ref());
        let mut item = position.map(|position| is.items[position].clone());
        let old = change.old.as_ref()?;
        let labels = [old.item.as_ref(), new.item.as_ref()];
        let index = labels.into_iter().flatten().find_map(|label| {
            self.baseline.screens[&old.screen].items.iter().position(|item| item.label == *label)
        });
        if matches!(change.kind, ChangeKind::ItemAdded | ChangeKind::LeadsElsewhere | ChangeKind::Slower) {
            item.iter_mut().for_each(|item| self.translate(item));
        }
        let back =
            is.back.clone().filter(|_| change.kind == ChangeKind::LeadsElsewhere).map(|back| match back {
                Back::Opens(to) => Back::Opens(self.import(&to)),
                other => other,
            });
        let was = self.baseline.screens.get_mut(&old.screen)?;
        match (change.kind, item) {
            (ChangeKind::ScreenRenamed, _) => was.title = is.title.clone(),
            (ChangeKind::ItemRemoved, _) => drop(was.items.remove(index?)),
            (ChangeKind::ItemRenamed, Some(item)) => {
                let label = std::mem::replace(&mut was.items[index?].label, item.label.clone());
                let mentions =
                    was.items.iter_mut().flat_map(|item| item.arrows.values_mut()).chain(&mut was.focus);
                mentions
                    .filter(|mention| **mention == label)
                    .for_each(|mention| *mention = item.label.clone());
                let tab = was.items[index?].shows.as_ref()?.screen()?.clone();
                self.baseline.screens.get_mut(&tab)?.title = Some(item.label);
            }
            (ChangeKind::LeadsElsewhere, None) => was.back = back,
            (ChangeKind::LeadsElsewhere | ChangeKind::Slower, Some(item)) => {
                (was.items[index?].ok, was.items[index?].shows) = (item.ok, item.shows)
            }
            (kind @ (ChangeKind::ItemAdded | ChangeKind::ItemMoved), Some(item)) => {
                let item = if kind == ChangeKind::ItemMoved { was.items.remove(index?) } else { item };
                let items = &mut self.baseline.screens.get_mut(&id)?.items;
                let previous = is.items[..position?]
                    .iter()
                    .rev()
                    .find_map(|earlier| items.iter().position(|item| has_label_of(item, earlier)));
                items.insert(previous.map_or(0, |previous| previous + 1), item);
            }
            _ => {}
        }
        Some(())
    }

    fn translate(&mut self, item: &mut Item) {
        for outcome in item.outcomes_mut() {
            if let Outcome::Opens { screen, .. } = outcome {
                *screen = self.import(screen);
            }
        }
    }

    /// The baseline's id for a screen, which is copied first if need be, with all that only it leads to.
    fn import(&mut self, wanted: &Id) -> Id {
        let (mut queue, mut copied) = (vec![wanted], Vec::new());
        while let Some(id) = queue.pop() {
            if !self.ids.contains_key(id) {
                let screen = &self.new.screens[id];
                self.ids.insert(id.clone(), self.baseline.add(screen.clone(), None));
                queue.extend(screen.items.iter().flat_map(Item::outcomes).filter_map(Outcome::screen));
                copied.push(id.clone());
            }
        }
        for id in copied {
            let mut screen = self.new.screens[&id].clone();
            screen.items.iter_mut().for_each(|item| self.translate(item));
            if let Some(Back::Opens(to)) = &screen.back {
                screen.back = self.ids.get(to).cloned().map(Back::Opens);
            }
            self.baseline.screens.insert(self.ids[&id].clone(), screen);
            self.pictures.insert(id);
        }
        self.ids[wanted].clone()
    }

    /// Takes what the new crawl tried and the baseline's did not.
    fn fill_in_the_untried(&mut self) {
        for (id, _, item) in self.new.items() {
            let own = |baseline: &Model, id| {
                baseline.screens[id].items.iter().position(|own: &Item| has_label_of(own, item))
            };
            let Some((id, index)) =
                self.ids.get(id).and_then(|id| Some((id.clone(), own(&self.baseline, id)?)))
            else {
                continue;
            };
            let mut own = self.baseline.screens[&id].items[index].clone();
            if own.outcomes().zip(item.outcomes()).any(|(own, new)| !own.is_known() && new.is_known()) {
                let mut item = item.clone();
                self.translate(&mut item);
                own.outcomes_mut()
                    .zip(item.outcomes())
                    .filter(|(own, _)| !own.is_known())
                    .for_each(|(own, new)| *own = new.clone());
                self.baseline.screens.entry(id).and_modify(|screen| screen.items[index] = own);
            }
        }
    }

    fn finish(mut self) -> Result<()> {
        for id in &self.pictures {
            let (own, is) = (&self.ids[id], &self.new.screens[id]);
            self.baseline.copy_pictures(own, self.new, id)?;
            let Some(screen) = self.baseline.screens.get_mut(own) else { continue };
            screen.focus = is.focus.clone();
            for own in &mut screen.items {
                if let Some(item) = is.items.iter().find(|item| item.label == own.label) {
                    (own.region, own.arrows, own.value) =
                        (item.region, item.arrows.clone(), item.value.clone());
                }
            }
        }
        self.baseline.save_pruned()
    }
}
