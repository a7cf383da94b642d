//! Keeps keys and secrets from a model, even when they are on the screen and misread.

use std::collections::BTreeMap;
use std::path::Path;

use tenfoot_core::{Error, Result};
use tenfoot_device::config::secrets;
use tenfoot_device::{Trace, variable};
use tenfoot_screen::label::skeleton;

use crate::llm::KEY_VARIABLES;

const MASK: &str = "***";
/// Shorter secrets and pieces are too like other words to be matched loosely.
const SHORTEST_PIECE: usize = 4;

pub struct Discretion {
    /// Those that the model may have typed for it.
    lent: BTreeMap<String, String>,
    /// The skeleton of each word of those that it has.
    typed: Vec<String>,
}

impl Discretion {
    /// Also tells the trace of every secret and key that there is.
    pub fn new(pack: &Path, lent: &[String], trace: &Trace) -> Result<Self> {
        let keys = KEY_VARIABLES.into_iter().chain(["TENFOOT_TOKEN"]).filter_map(variable);
        // Local servers take any key, and people give them such words as "none".
        let keys = keys.filter(|key| key.len() >= 8);
        secrets::of_pack(pack)?.into_values().chain(keys).for_each(|secret| trace.secrecy().add(secret));
        let lend = |name: &String| Ok((name.to_lowercase(), secrets::named(pack, name)?));
        Ok(Self { lent: lent.iter().map(lend).collect::<Result<_>>()?, typed: Vec::new() })
    }

    pub fn names(&self) -> Vec<&String> {
        self.lent.keys().collect()
    }

    /// A secret that is about to be typed.
    pub fn take(&mut self, name: &str) -> Result<String> {
        let unknown = || Error::invalid(format!("no secret {name:?} is lent; these are: {:?}", self.names()));
        let secret = self.lent.get(&name.to_lowercase()).ok_or_else(unknown)?.clone();
        self.typed.extend(secret.split_whitespace().map(skeleton));
        Ok(secret)
    }

    pub fn has_typed(&self) -> bool {
        !self.typed.is_empty()
    }

    pub fn mask(&self, text: &str, trace: &Trace) -> String {
        let is_a_border = |c: char| c.is_whitespace() || c == '"';
        let gives_one_away = |word: &str| {
            let word = skeleton(word);
            let is_like = |secret: &String| {
                secret.contains(&word)
                    || word.contains(secret)
                    || strsim::normalized_levenshtein(&word, secret) >= 0.6
            };
            word.len() >= SHORTEST_PIECE
                && self.typed.iter().filter(|secret| secret.len() >= SHORTEST_PIECE).any(is_like)
        };
        let veil = |piece: &str| match piece.trim_end_matches(is_a_border) {
            word if gives_one_away(word) => piece.replacen(word, MASK, 1),
            _ => piece.into(),
        };
        trace.secrecy().mask(text).split_inclusive(is_a_border).map(veil).collect()
    }
}
