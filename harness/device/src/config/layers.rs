//! Settings as text, by section and key, each from the last file that set it.

use std::collections::BTreeMap;
use std::fmt::Display;

use tenfoot_core::{Error, Result};

/// Its keys count in every other section.
const SHARED: &str = "DEFAULT";
const DEEPEST_REFERENCE: usize = 10;
const LONGEST_VALUE: usize = 1 << 20;

#[derive(Debug, Clone, Default)]
pub struct Layers(BTreeMap<String, BTreeMap<String, Entry>>);

#[derive(Debug, Clone)]
struct Entry {
    value: String,
    /// `file:line`, or `None` for a built-in default.
    place: Option<String>,
    /// Whether `%%` and `%(key)s` mean what they do to `configparser`.
    interpolated: bool,
}

impl Layers {
    pub fn set(&mut self, section: &str, key: &str, value: &str, place: Option<String>, interpolated: bool) {
        let entry = Entry { value: value.into(), place, interpolated };
        self.0.entry(section.into()).or_default().insert(key.to_lowercase(), entry);
    }

    fn entry(&self, section: &str, key: &str) -> Option<&Entry> {
        self.0.get(section)?.get(key).or_else(|| self.0.get(SHARED)?.get(key))
    }

    /// Where the user set it.
    pub fn place(&self, section: &str, key: &str) -> Option<String> {
        self.entry(section, key)?.place.clone()
    }

    pub fn get(&self, section: &str, key: &str) -> Option<String> {
        let mut value = String::new();
        self.expand(section, self.entry(section, key)?, 0, &mut value, &mut { LONGEST_VALUE });
        Some(value)
    }

    /// A `%` that `configparser` would refuse is kept as it is.
    fn expand(&self, section: &str, entry: &Entry, depth: usize, out: &mut String, budget: &mut usize) {
        let mut rest = entry.value.as_str();
        *budget = budget.saturating_sub(rest.len() + 1);
        while let Some((before, after)) = rest.split_once('%').filter(|_| entry.interpolated) {
            out.push_str(before);
            let reference = after.strip_prefix('(').and_then(|name| name.split_once(")s"));
            let found =
                reference.and_then(|(name, after)| Some((self.entry(section, &name.to_lowercase())?, after)));
            rest = match found.filter(|_| depth < DEEPEST_REFERENCE && *budget > 0) {
                Some((inner, after)) => {
                    self.expand(section, inner, depth + 1, out, budget);
                    after
                }
                None => {
                    out.push('%');
                    after.trim_prefix('%')
                }
            };
        }
        out.push_str(rest);
    }

    /// Converts a value. A failure names the file and the line.
    pub fn typed<T, E: Display>(
        &self,
        section: &str,
        key: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<T> {
        let value = self.get(section, key).unwrap_or_default();
        parse(&value).map_err(|problem| Error::Config {
            place: self.place(section, key),
            problem: format!("{section}.{key} = {value:?}: {problem}"),
        })
    }

    pub fn keys(&self, section: &str) -> impl Iterator<Item = &String> {
        self.0.get(section).into_iter().flat_map(BTreeMap::keys)
    }

    pub fn section(&self, section: &str) -> BTreeMap<String, String> {
        let keys = self.keys(section).chain(self.keys(SHARED));
        keys.filter_map(|key| Some((key.clone(), self.get(section, key)?))).collect()
    }

    /// Without the keys that every section has.
    pub fn own_section(&self, section: &str) -> BTreeMap<String, String> {
        self.keys(section).filter_map(|key| Some((key.clone(), self.get(section, key)?))).collect()
    }

    pub fn sections(&self) -> BTreeMap<String, BTreeMap<String, String>> {
        self.0.keys().map(|name| (name.clone(), self.section(name))).collect()
    }
}
