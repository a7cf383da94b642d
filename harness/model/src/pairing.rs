//! Which screens and items of two models are the same ones.

use std::collections::{HashMap, VecDeque};

use tenfoot_screen::label;

use crate::{Id, Item, ItemKind, Kind, Model, Screen, Ways, key_of, pseudo};

/// Past this many, screens that are left over are not compared each with each.
const MOST_LEFT_OVER: usize = 200;

/// Judges an old item and a new one, given each old item's partner so far.
type AreOne<'a> = dyn Fn(usize, usize, &[Option<usize>]) -> bool + 'a;

#[derive(Default)]
pub struct Pairs {
    pub new_of: HashMap<Id, Id>,
    pub old_of: HashMap<Id, Id>,
}

impl Pairs {
    pub fn of(old: &Model, new: &Model) -> Self {
        let mut pairs = Self::default();
        pairs.join(&old.start, &new.start);
        let title = |screen: &Screen| (screen.kind, screen.title.as_deref().map(label::skeleton));
        let labels =
            |screen: &Screen| screen.items.iter().map(|item| key_of(&item.label)).collect::<Vec<_>>();
        pairs.join_the_unique(old, new, |screen| (title(screen), labels(screen)), 0.0);
        pairs.join_the_unique(old, new, title, 0.3);

        let mut queue: VecDeque<Id> =
            Ways::of(old).order.into_iter().filter(|id| pairs.new_of.contains_key(*id)).cloned().collect();
        while let Some(id) = queue.pop_front() {
            let (before, after) = (&old.screens[&id], &new.screens[&pairs.new_of[&id]]);
            for (one, other) in pairs.items(old, before, new, after) {
                for (from, to) in before.items[one].outcomes().zip(after.items[other].outcomes()) {
                    let Some((from, to)) = from.screen().zip(to.screen()) else { continue };
                    let (was, is) = (&old.screens[from], &new.screens[to]);
                    let is_alike = was.likeness(is) >= 0.5 || (was.title.is_some() && was.has_title_of(is));
                    if was.kind == is.kind && is_alike && pairs.join(from, to) {
                        queue.push_back(from.clone());
                    }
                }
            }
        }

        // Those that were both renamed and moved.
        let is_telling = |screen: &Screen| screen.items.len() > 1 && screen.kind != Kind::Dialog;
        let olds: Vec<_> = old
            .screens
            .iter()
            .filter(|(id, screen)| !pairs.new_of.contains_key(*id) && is_telling(screen))
            .collect();
        let news: Vec<_> = new
            .screens
            .iter()
            .filter(|(id, screen)| !pairs.old_of.contains_key(*id) && is_telling(screen))
            .collect();
        for (from, was) in olds.into_iter().take(MOST_LEFT_OVER) {
            news.iter().take(MOST_LEFT_OVER).find(|(to, is)| was.likeness(is) >= 0.7 && pairs.join(from, to));
        }
        pairs
    }

    /// False if either has been paired already.
    pub fn join(&mut self, old: &Id, new: &Id) -> bool {
        let is_free = !self.new_of.contains_key(old) && !self.old_of.contains_key(new);
        if is_free {
            self.new_of.insert(old.clone(), new.clone());
            self.old_of.insert(new.clone(), old.clone());
        }
        is_free
    }

    fn join_the_unique<K: Eq + std::hash::Hash>(
        &mut self,
        old: &Model,
        new: &Model,
        key: impl Fn(&Screen) -> K,
        least: f32,
    ) {
        let mut alike = HashMap::<K, [Vec<&Id>; 2]>::new();
        for (side, (model, paired)) in [(old, &self.new_of), (new, &self.old_of)].into_iter().enumerate() {
            for (id, screen) in model.screens.iter().filter(|(id, _)| !paired.contains_key(*id)) {
                alike.entry(key(screen)).or_default()[side].push(id);
            }
        }
        for [olds, news] in alike.values() {
            if let ([from], [to]) = (&olds[..], &news[..])
                && (least == 0.0 || old.screens[*from].likeness(&new.screens[*to]) >= least)
            {
                self.join(from, to);
            }
        }
    }

    /// The indices of the items that two screens share, renamed ones included, in the old one's order.
    pub fn items(&self, old: &Model, before: &Screen, new: &Model, after: &Screen) -> Vec<(usize, usize)> {
        let (olds, news) = (&before.items, &after.items);
        let mut partners = vec![None; olds.len()];
        let pair = |partners: &mut Vec<Option<usize>>, are_one: &AreOne| {
            for one in 0..olds.len() {
                let mut free = (0..news.len()).filter(|other| !partners.contains(&Some(*other)));
                partners[one] = partners[one].or_else(|| free.find(|&other| are_one(one, other, partners)));
            }
        };
        pair(&mut partners, &|one, other, _| olds[one].label == news[other].label);
        pair(&mut partners, &|one, other, _| has_label_of(&olds[one], &news[other]));

        let targets = |one: usize, other: usize| {
            olds[one]
                .outcomes()
                .zip(news[other].outcomes())
                .find_map(|(from, to)| from.screen().zip(to.screen()))
        };
        let lead_alike = |one, other| {
            let (from, to) = targets(one, other)?;
            Some(self.new_of.get(from).map_or_else(
                || !self.old_of.contains_key(to) && old.screens[from].likeness(&new.screens[to]) >= 0.5,
                |paired| paired == to,
            ))
        };
        let may_be_renamed = |one: usize, other: usize| {
            olds[one].is_labelled() && news[other].is_labelled() && olds[one].kind == news[other].kind
        };
        pair(&mut partners, &|one, other, _| {
            may_be_renamed(one, other) && lead_alike(one, other) == Some(true)
        });
        pair(&mut partners, &|one, other, partners| {
            let follows =
                if one == 0 { other == 0 } else { other > 0 && partners[one - 1] == Some(other - 1) };
            let precedes = partners
                .get(one + 1)
                .map_or(other + 1 == news.len(), |next| next.is_none_or(|next| next == other + 1));
            let (was, is) = (&olds[one], &news[other]);
            let is_similar =
                strsim::sorensen_dice(&label::folded(&was.label), &label::folded(&is.label)) >= 0.5;
            let acts_alike = was.value == is.value && was.ok.screen().is_none() && is.ok.screen().is_none();
            may_be_renamed(one, other)
                && lead_alike(one, other).is_none()
                && (is_similar && (follows || precedes) || (follows && precedes && acts_alike))
        });
        partners.into_iter().enumerate().filter_map(|(one, other)| Some((one, other?))).collect()
    }
}

/// Whether two labels differ by no more than a slip of OCR, or a number.
pub fn has_label_of(one: &Item, other: &Item) -> bool {
    let is_a_count = key_of(&one.label) == key_of(&other.label) && key_of(&one.label).len() >= 2;
    label::fit(&one.label, &other.label).is_some() || is_a_count
}

/// Whether its coming and going says anything about the interface.
pub fn is_comparable(item: &Item) -> bool {
    item.label != pseudo::UNREADABLE && item.kind != ItemKind::Input
}
