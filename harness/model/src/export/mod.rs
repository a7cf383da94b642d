//! A model in the forms that other tools read.

mod graphs;
pub mod python;

use std::collections::{HashMap, HashSet};

pub use graphs::{graphviz, graphwalker};

use crate::{Id, Model};

/// The ASCII words of a text, in lower case.
fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.take(12).map(str::to_lowercase).collect()
}

/// Makes identifiers that are not repeated.
#[derive(Default)]
struct Names(HashSet<String>);

impl Names {
    fn take(&mut self, wanted: String) -> String {
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        std::iter::once(wanted.clone())
            .chain(numbered)
            .find(|name| self.0.insert(name.clone()))
            .unwrap_or_default()
    }

    fn of_screens(model: &Model, spell: impl Fn(Vec<String>) -> String) -> HashMap<&Id, String> {
        let mut names = Self::default();
        model.screens.iter().map(|(id, screen)| (id, names.take(spell(words(&screen.name))))).collect()
    }
}
