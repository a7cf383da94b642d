//! The screens as data, read from `firmware/*.yaml`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Deserializer};
use tenfoot_core::{Error, Result, read_text_file};

/// Each release is laid over those before it.
const RELEASES: [&str; 2] = [include_str!("../firmware/1.yaml"), include_str!("../firmware/2.yaml")];
pub const HOME: &str = "home";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Firmware {
    pub screens: BTreeMap<String, Screen>,
    pub dialogs: BTreeMap<String, Dialog>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Screen {
    pub title: String,
    /// Lines beside the poster, or the times above a schedule.
    pub text: Vec<String>,
    pub rows: Vec<Row>,
    pub poster: bool,
    pub player: bool,
    pub keyboard: Option<Keyboard>,
    /// The screen that Back opens, in place of the one before. Its own name makes it a dead end.
    pub back: Option<String>,
    /// Words on a coloured panel, which cannot take the focus.
    pub banner: Option<String>,
    /// The digits that lead from it, and the screen that they open.
    pub pin: Option<(String, String)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    pub style: Style,
    pub heading: Option<String>,
    /// The screen that its items open, unless they say otherwise.
    pub open: Option<String>,
    #[serde(deserialize_with = "items")]
    pub items: Vec<Item>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Style {
    Buttons,
    Tiles,
    /// One item below the other.
    List,
    Schedule,
    Keys,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Item {
    pub label: String,
    pub open: Option<String>,
    pub dialog: Option<String>,
    #[serde(rename = "do")]
    pub action: Option<Action>,
    pub toggle: Option<bool>,
    pub choices: Vec<String>,
    /// From 0 to 10; Left and Right move it.
    pub slider: Option<usize>,
    pub value: Option<String>,
    pub minutes: u32,
    /// Seconds before OK on it has any effect.
    pub delay: f64,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Buy,
    SignOut,
    Restart,
    FactoryReset,
    Freeze,
    BlackOut,
    LoseFocus,
    Type(char),
    Shift,
    Symbols,
    Delete,
    Clear,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dialog {
    pub title: String,
    pub text: String,
    #[serde(deserialize_with = "items")]
    pub buttons: Vec<Item>,
}

/// Each string is a row of keys.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Keyboard {
    pub lowercase: Vec<String>,
    pub uppercase: Vec<String>,
    pub symbols: Vec<String>,
}

/// An item may be just its label.
fn items<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Item>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Written {
        Label(String),
        Item(Item),
    }
    let item = |written| match written {
        Written::Label(label) => Item { label, ..Item::default() },
        Written::Item(item) => item,
    };
    Ok(Vec::deserialize(deserializer)?.into_iter().map(item).collect())
}

impl Firmware {
    pub fn release(number: u32) -> Result<Self> {
        let mut firmware = Self::default();
        for text in RELEASES.iter().take(number as usize) {
            firmware.lay_over(text).map_err(Error::internal)?;
        }
        Ok(firmware)
    }

    pub fn with_overlay(mut self, path: &Path) -> Result<Self> {
        self.lay_over(&read_text_file(path)?).map_err(|cause| Error::config_at(path, None, cause))?;
        Ok(self)
    }

    fn lay_over(&mut self, text: &str) -> Result<(), String> {
        let release: Self =
            serde_saphyr::from_str(text).map_err(|cause| cause.without_snippet().to_string())?;
        self.screens.extend(release.screens);
        self.dialogs.extend(release.dialogs);
        let rows = || self.screens.values().flat_map(|screen| &screen.rows);
        let items = || {
            rows().flat_map(|row| &row.items).chain(self.dialogs.values().flat_map(|dialog| &dialog.buttons))
        };
        let exits = self
            .screens
            .values()
            .flat_map(|screen| screen.back.iter().chain(screen.pin.iter().map(|(_, opens)| opens)));
        let mut links =
            exits.chain(rows().flat_map(|row| &row.open)).chain(items().flat_map(|item| &item.open));
        let missing = links.find(|name| !self.screens.contains_key(*name));
        if let Some(name) =
            missing.or(items().flat_map(|item| &item.dialog).find(|name| !self.dialogs.contains_key(*name)))
        {
            return Err(format!("there is no screen or dialog {name:?}"));
        }
        let is_bare = |screen: &Screen| screen.rows.is_empty() && screen.keyboard.is_none() && !screen.player;
        if self.screens.values().any(is_bare)
            || rows().any(|row| row.items.is_empty())
            || self.dialogs.values().any(|dialog| dialog.buttons.is_empty())
        {
            return Err("every screen needs rows, every row items, and every dialog buttons".into());
        }
        Ok(())
    }

    /// Deals the titles of tiles and programmes out afresh, as another day would.
    pub fn shuffle_content(&mut self, seed: u64) {
        let rows = self.screens.values_mut().flat_map(|screen| &mut screen.rows);
        let content = rows.filter(|row| matches!(row.style, Style::Tiles | Style::Schedule));
        let mut items: Vec<_> = content.flat_map(|row| &mut row.items).collect();
        let mut labels: Vec<_> = items.iter().map(|item| item.label.clone()).collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut labels);
        items.iter_mut().zip(labels).for_each(|(item, label)| item.label = label);
    }

    /// The titles that search can find.
    pub fn titles(&self) -> impl Iterator<Item = &str> {
        let rows = self.screens.values().flat_map(|screen| &screen.rows);
        rows.filter(|row| row.style == Style::Tiles)
            .flat_map(|row| &row.items)
            .map(|item| item.label.as_str())
    }
}
