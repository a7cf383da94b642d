//! What a user tells a crawl, a monkey or an agent. `docs/exploring.md` describes the file.

use std::path::Path;

use serde::Deserialize;
use tenfoot_core::{Error, Result};
use tenfoot_device::config::{read_yaml, secrets};
use tenfoot_model::Input;
use tenfoot_screen::label;

const VERSION: u32 = 1;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Instructions {
    version: Option<u32>,
    /// Keys to press and labels to select.
    pub start: Vec<String>,
    /// The labels of the start screen to open.
    pub only: Vec<String>,
    pub depth: Option<usize>,
    avoid: Vec<String>,
    pub allow: Vec<String>,
    /// The user's word that `avoid` has what is dangerous in this language.
    pub language: Option<String>,
    pub enter: Vec<Input>,
}

impl Instructions {
    /// `pack` is the folder that secrets must be outside of.
    pub fn load(path: &Path, pack: &Path) -> Result<Self> {
        let instructions: Self = read_yaml(path)?;
        let refuse = |problem: &str| Err(Error::config_at(path, None, problem));
        let Self { start, only, avoid, allow, enter, .. } = &instructions;
        let has_an_empty_label = [start, only, avoid, allow]
            .into_iter()
            .flatten()
            .chain(enter.iter().map(|input| &input.screen))
            .any(|label| label.trim().is_empty());
        if let Some(version) = instructions.version.filter(|&version| version != VERSION) {
            return refuse(&format!("this Tenfoot reads version {VERSION}, not {version}; upgrade it"));
        } else if has_an_empty_label {
            return refuse("a label is empty");
        } else if instructions.language.is_some() && avoid.is_empty() {
            return refuse(
                "with `language`, list that language's words for buy, delete, reset and so on under `avoid`",
            );
        }
        for Input { text, pin, .. } in enter {
            if text.is_some() == pin.is_some() {
                return refuse("each of `enter` has either `text` or `pin`");
            }
            text.iter().try_for_each(|text| revealed(text, pack).map(drop))?;
            if pin
                .as_ref()
                .map(|pin| revealed(pin, pack))
                .transpose()?
                .is_some_and(|pin| !pin.bytes().all(|c| c.is_ascii_digit()))
            {
                return refuse("a `pin` is digits, or secret:NAME");
            }
        }
        Ok(instructions)
    }

    /// Any part of a word counts, since languages inflect and join them. OCR may make anything of a foreign accent.
    pub fn avoids(&self, text: &str) -> bool {
        let letters = |text: &str| label::skeleton(text).chars().collect::<Vec<_>>();
        let read = letters(text);
        let is_in_it = |word: Vec<char>| {
            let is_latin = 2 * word.iter().filter(|letter| letter.is_ascii()).count() > word.len();
            let slips = |run: &[char]| {
                run.iter()
                    .zip(&word)
                    .filter(|(read, wanted)| read != wanted && (wanted.is_ascii() || !is_latin))
                    .count()
            };
            read.windows(word.len().max(1)).any(|run| slips(run) <= usize::from(word.len() >= 6))
        };
        self.avoid.iter().any(|word| is_in_it(letters(word)) || label::fit(text, word).is_some())
    }
}

/// The text itself, or the secret that it names.
pub fn revealed(text: &str, pack: &Path) -> Result<String> {
    text.strip_prefix("secret:").map_or(Ok(text.into()), |name| secrets::named(pack, name))
}
