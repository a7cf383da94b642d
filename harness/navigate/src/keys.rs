//! What has been found out about a keyboard: its modes, and the keys between them.

use std::collections::{BTreeMap, BTreeSet};

use tenfoot_screen::Sight;
use tenfoot_screen::keyboard::{Role, unlikeliness};

use crate::{Move, Routes};

const MOST_MODES: usize = 8;
/// Mode keys this close are the same one.
const SAME_PLACE: i32 = 30;

pub type Mode = usize;
pub type Place = (i32, i32);

pub struct Switch {
    pub place: Place,
    label: String,
    pub leads_to: Option<Mode>,
}

#[derive(Default)]
pub struct Layout {
    pub characters: BTreeMap<char, Place>,
    pub delete: Option<Place>,
    pub switches: Vec<Switch>,
}

#[derive(Default)]
pub struct Keys {
    pub modes: Vec<Layout>,
}

fn distance(one: Place, other: Place) -> i32 {
    (one.0 - other.0).abs() + (one.1 - other.1).abs()
}

impl Keys {
    /// `None` if there is no keyboard. A sign or two that the focus hides or alters make no other mode.
    pub fn mode(&mut self, sight: &Sight) -> Option<Mode> {
        let keys = sight.keys().into_iter().map(|(role, index)| (role, &sight.elements[index]));
        let characters: BTreeMap<_, _> =
            keys.clone().filter_map(|(role, key)| Some((role.character()?, key.anchor().centre()))).collect();
        let is_this = |known: &Layout| {
            4 * characters.keys().filter(|character| known.characters.contains_key(character)).count()
                > 3 * characters.len().max(known.characters.len())
        };
        let mode = self.modes.iter().position(is_this).unwrap_or(self.modes.len());
        if characters.is_empty() || mode == MOST_MODES {
            return None;
        }
        self.modes.resize_with(self.modes.len().max(mode + 1), Layout::default);
        let layout = &mut self.modes[mode];
        layout.characters.extend(characters);
        for (role, key) in keys {
            let place = key.anchor().centre();
            let is_new = layout.switches.iter().all(|other| distance(other.place, place) > SAME_PLACE);
            match role {
                Role::Delete => layout.delete = Some(place),
                Role::Mode if is_new => {
                    layout.switches.push(Switch { place, label: key.text(), leads_to: None })
                }
                _ => {}
            }
        }
        Some(mode)
    }

    pub fn has(&self, character: char) -> bool {
        self.modes.iter().any(|layout| layout.characters.contains_key(&character))
    }

    pub fn characters(&self) -> String {
        self.modes
            .iter()
            .flat_map(|layout| layout.characters.keys())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// Which of a mode's switches to press on the way to a character, or else to find more modes.
    pub fn next_switch(&self, from: Mode, character: char, near: Place) -> Option<usize> {
        let switches = |mode: Mode| self.modes[mode].switches.iter().enumerate();
        let moves = (0..self.modes.len()).flat_map(|mode| {
            switches(mode).filter_map(move |(nth, switch)| Some((mode, nth.to_string(), switch.leads_to?)))
        });
        let routes = Routes::new(&moves.collect::<Vec<Move>>());
        let first =
            |wanted: &dyn Fn(Mode) -> bool| routes.find(from, wanted)?.steps.first()?.key.parse().ok();
        let untried = |mode: Mode| {
            let untried = switches(mode).filter(|(_, switch)| switch.leads_to.is_none());
            untried
                .min_by_key(|(_, switch)| {
                    (unlikeliness(&switch.label, character), distance(switch.place, near))
                })
                .map(|(nth, _)| nth)
        };
        first(&|mode| mode != from && self.modes[mode].characters.contains_key(&character))
            .or(untried(from))
            .or_else(|| first(&|mode| untried(mode).is_some()))
    }

    /// The character to press. A keyboard that has only one case types that.
    pub fn spelling(&self, character: char) -> Option<char> {
        let has_both =
            ('a'..='z').filter(|&letter| self.has(letter) && self.has(letter.to_ascii_uppercase())).count()
                > 12;
        let cases = character.to_lowercase().chain(character.to_uppercase()).filter(|_| !has_both);
        [character].into_iter().chain(cases).find(|&character| self.has(character))
    }
}
