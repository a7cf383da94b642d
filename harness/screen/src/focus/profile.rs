//! What has been learned about how an interface shows its focus. `docs/screens.md` describes the file.

use std::fmt::{self, Display};
use std::path::Path;

use serde::{Deserialize, Serialize};
use tenfoot_core::{Error, Result, read_text_file};

use crate::color::Color;

const FORMAT: &str = "tenfoot-profile";
const VERSION: u32 = 1;
const MOST_LOOKS: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(tag = "style", content = "color", rename_all = "snake_case")]
pub enum Look {
    Fill(Color),
    Outline(Color),
    Enlarged,
    TextColor(Color),
}

impl Look {
    /// From 0 to 1. Thin lines and letters lose more of their colour to compression than a fill does.
    pub(crate) fn likeness(self, other: Self) -> f32 {
        let (distance, same) = match (self, other) {
            (Self::Fill(one), Self::Fill(other)) => (one.distance(other), 9.0),
            (Self::Outline(one), Self::Outline(other)) => (one.distance(other), 28.0),
            (Self::TextColor(one), Self::TextColor(other)) => (one.distance(other), 24.0),
            (Self::Enlarged, Self::Enlarged) => return 1.0,
            _ => return 0.0,
        };
        (1.0 - (distance - same) / 22.0).clamp(0.0, 1.0)
    }
}

impl Display for Look {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fill(color) => write!(f, "a fill of {color}"),
            Self::Outline(color) => write!(f, "an outline of {color}"),
            Self::Enlarged => write!(f, "a larger size"),
            Self::TextColor(color) => write!(f, "text in {color}"),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Learned {
    #[serde(flatten)]
    pub look: Look,
    /// How often it has followed a key.
    #[serde(default = "once")]
    pub seen: u32,
}

fn once() -> u32 {
    1
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Profile {
    pub looks: Vec<Learned>,
}

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    format: String,
    version: u32,
    focus: Vec<Learned>,
}

impl Profile {
    /// An empty one if there is no such file.
    pub fn load(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self::default());
        }
        let text = read_text_file(path)?;
        let broken = |cause: serde_json::Error| Error::config_at(path, Some(cause.line()), cause);
        let header: Header = serde_json::from_str(&text).map_err(broken)?;
        if header.format != FORMAT || header.version != VERSION {
            let Header { format, version } = header;
            return Err(Error::config_at(
                path,
                None,
                format!("this Tenfoot reads {FORMAT} version {VERSION}, not {format:.40} version {version}"),
            ));
        }
        let Stored { focus, .. } = serde_json::from_str(&text).map_err(broken)?;
        if focus.len() > MOST_LOOKS {
            return Err(Error::config_at(path, None, format!("a profile has at most {MOST_LOOKS} looks")));
        }
        Ok(Self { looks: focus })
    }

    /// Adds to what the file has. A file that cannot be read is left as it is.
    pub fn save(&self, path: &Path) -> Result<()> {
        let mut all = Self::load(path)?;
        for learned in &self.looks {
            let stored = all.entry(learned.look);
            stored.seen = stored.seen.max(learned.seen);
        }
        let stored = Stored { format: FORMAT.into(), version: VERSION, focus: all.looks };
        tenfoot_core::replace_file(
            path,
            &(serde_json::to_string_pretty(&stored).map_err(Error::internal)? + "\n"),
        )
    }

    /// Whether some look has followed the keys often enough to be no chance.
    pub fn is_established(&self) -> bool {
        self.looks.iter().any(|learned| learned.seen >= 2)
    }

    /// A look that was seen once among many that were seen often may have been chance.
    pub(crate) fn familiarity(&self, look: Look) -> f32 {
        let most = self.looks.iter().map(|learned| learned.seen).max().unwrap_or(1).clamp(1, 4);
        let trust = |learned: &Learned| 0.45 + 0.55 * (learned.seen as f32 / most as f32).min(1.0);
        self.looks.iter().map(|learned| learned.look.likeness(look) * trust(learned)).fold(0.0, f32::max)
    }

    pub(crate) fn learn(&mut self, look: Look, times: u32) {
        let learned = self.entry(look);
        learned.seen = learned.seen.saturating_add(times);
    }

    fn entry(&mut self, look: Look) -> &mut Learned {
        let index =
            self.looks.iter().position(|learned| learned.look.likeness(look) > 0.85).unwrap_or_else(|| {
                self.looks.sort_by_key(|learned| std::cmp::Reverse(learned.seen));
                self.looks.truncate(MOST_LOOKS - 1);
                self.looks.push(Learned { look, seen: 0 });
                self.looks.len() - 1
            });
        &mut self.looks[index]
    }
}
