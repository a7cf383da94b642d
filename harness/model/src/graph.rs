//! Screens, their items, and where the keys lead.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tenfoot_core::{Error, NameKind, Result};
use tenfoot_screen::label;

pub type Id = String;

/// The labels of items that stand for many things, or for none that can be read.
pub mod pseudo {
    pub const POSTERS: &str = "(posters)";
    pub const SCHEDULE: &str = "(schedule)";
    pub const LIST: &str = "(list)";
    pub const KEYBOARD: &str = "(keyboard)";
    pub const INPUT: &str = "(input)";
    pub const UNREADABLE: &str = "(no text)";
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    #[serde(skip)]
    pub folder: PathBuf,
    pub(crate) format: String,
    pub(crate) version: u32,
    pub start: Id,
    /// The keys to press, and the labels to select, that lead to the start from anywhere.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub way_home: Vec<String>,
    pub screens: BTreeMap<Id, Screen>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Screen {
    /// No other screen has it.
    pub name: String,
    pub kind: Kind,
    /// `None` also where it is the name of a programme. A tab's is its label.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The Page Object that sees it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
    /// The item that had the focus when it opened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub focus: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub back: Option<Back>,
    /// Whether it may have more items than these.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// In reading order.
    pub items: Vec<Item>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Screen,
    Dialog,
    /// What a screen shows beside a tab that has the focus.
    Tab,
    Video,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Back {
    /// To the screen that it was opened from.
    Returns,
    Nothing,
    Opens(Id),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Item {
    pub label: String,
    pub kind: ItemKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// Its left, top, width and height in the screen's picture, if it shows there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub region: Option<[i32; 4]>,
    /// The item that each arrow key was seen to lead to.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub arrows: BTreeMap<String, String>,
    pub ok: Outcome,
    /// For a tab, what it shows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shows: Option<Outcome>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<Input>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    #[default]
    Button,
    Tab,
    /// A toggle, a slider, a picker, or a label with a value.
    Setting,
    /// It stands for what changes from day to day.
    Content,
    Keyboard,
    /// Not an item on the screen, but what the instructions said to enter there.
    Input,
}

/// Text or a PIN. Either may be `secret:NAME`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    /// Words of the title of the screen that asks for it.
    pub screen: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pin: Option<String>,
    /// A label to select afterwards.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub then: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    Untried,
    /// Why.
    Skipped(String),
    Nothing,
    Opens {
        screen: Id,
        /// From the key to the screen being at rest.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        secs: Option<f64>,
    },
}

impl Outcome {
    pub fn screen(&self) -> Option<&Id> {
        if let Self::Opens { screen, .. } = self { Some(screen) } else { None }
    }

    pub fn is_known(&self) -> bool {
        matches!(self, Self::Nothing | Self::Opens { .. })
    }
}

impl Item {
    /// What OK does, and then for a tab what it shows.
    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        std::iter::once(&self.ok).chain(&self.shows)
    }

    pub fn outcomes_mut(&mut self) -> impl Iterator<Item = &mut Outcome> {
        std::iter::once(&mut self.ok).chain(&mut self.shows)
    }

    /// Whether the screen shows its label.
    pub fn is_labelled(&self) -> bool {
        matches!(self.kind, ItemKind::Button | ItemKind::Tab | ItemKind::Setting)
            && self.label != pseudo::UNREADABLE
    }
}

/// What is compared of a label: not its numbers, which are often counts or prices, nor what OCR confuses.
pub fn key_of(text: &str) -> String {
    label::skeleton(&text.replace(|c: char| c.is_ascii_digit(), ""))
}

/// A title has large letters, and what shows through a dialog can spoil several of them.
pub fn is_the_same_title(one: &str, other: &str) -> bool {
    let has_its_numbers =
        one.chars().filter(char::is_ascii_digit).eq(other.chars().filter(char::is_ascii_digit));
    let is_near = || {
        one.len() >= 16
            && has_its_numbers
            && strsim::normalized_levenshtein(&key_of(one), &key_of(other)) >= 0.85
    };
    label::fit(one, other).is_some() || is_near()
}

impl Screen {
    /// From 0 to 1: the share of the labels of both that they have in common.
    pub fn likeness(&self, other: &Self) -> f32 {
        let keys = |screen: &Self| {
            screen
                .items
                .iter()
                .filter(|item| item.label != pseudo::UNREADABLE)
                .map(|item| key_of(&item.label))
                .collect::<Vec<_>>()
        };
        let (own, other) = (keys(self), keys(other));
        let is_a_slip = |one: &str, two: &str| {
            one.len() >= 5 && one.len().abs_diff(two.len()) <= 1 && strsim::osa_distance(one, two) <= 1
        };
        let shared = own
            .iter()
            .filter(|key| other.contains(key) || other.iter().any(|other| is_a_slip(key, other)))
            .count()
            .min(other.len());
        if own.is_empty() && other.is_empty() {
            1.0
        } else {
            shared as f32 / (own.len() + other.len() - shared) as f32
        }
    }

    pub fn has_title_of(&self, other: &Self) -> bool {
        match (&self.title, &other.title) {
            (Some(own), Some(other)) => is_the_same_title(own, other),
            (own, other) => own == other,
        }
    }
}

impl Model {
    /// Gives a screen an id that does not depend on the order of the crawl. `owner` is the screen that a tab is on.
    pub fn add(&mut self, screen: Screen, owner: Option<&Id>) -> Id {
        let labels = || screen.items.iter().map(|item| item.label.as_str());
        let words = screen.title.as_deref().or(labels().next()).unwrap_or("screen").to_lowercase();
        let words: Vec<_> = words
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .take(5)
            .collect();
        let stem: String = words.join("-").chars().take(48).collect();
        let identity = format!(
            "{:?} {:?} {owner:?} {:?}",
            screen.kind,
            screen.title,
            labels().map(key_of).collect::<Vec<_>>()
        );
        let hash = xxhash_rust::xxh3::xxh3_64(identity.as_bytes());
        let mut ids = (0..).map(|tries| {
            format!("{}-{:04x}", if stem.is_empty() { "screen" } else { &stem }, hash % 0x10000 + tries)
        });
        let id = ids.find(|id| !self.screens.contains_key(id)).unwrap_or_default();
        self.screens.insert(id.clone(), screen);
        id
    }

    pub fn items(&self) -> impl Iterator<Item = (&Id, &Screen, &Item)> {
        self.screens.iter().flat_map(|(id, screen)| screen.items.iter().map(move |item| (id, screen, item)))
    }

    pub fn untried(&self) -> usize {
        self.items()
            .flat_map(|(.., item)| item.outcomes())
            .filter(|outcome| **outcome == Outcome::Untried)
            .count()
    }

    /// A screen by its id, its name, or a title that no other has.
    pub fn find(&self, name: &str) -> Result<&Id> {
        let those = |is_it: &dyn Fn(&Id, &Screen) -> bool| {
            self.screens.iter().filter(|(id, screen)| is_it(id, screen)).collect::<Vec<_>>()
        };
        let wanted = label::folded(name);
        let tiers = [
            those(&|id, screen| id == name || screen.name == name),
            those(&|_, screen| label::folded(&screen.name) == wanted),
            those(&|_, screen| screen.title.as_ref().is_some_and(|title| label::folded(title) == wanted)),
        ];
        match tiers.into_iter().find(|found| !found.is_empty()).as_deref() {
            Some(&[(id, _)]) => Ok(id),
            Some(several) => {
                let names: Vec<_> = several.iter().map(|(_, screen)| format!("{:?}", screen.name)).collect();
                Err(Error::invalid(format!("{name:?} could be {}", names.join(", or "))))
            }
            None => {
                Err(Error::unknown(NameKind::Screen, name, self.screens.values().map(|screen| &screen.name)))
            }
        }
    }
}
