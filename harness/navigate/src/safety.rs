//! What OK is never pressed on, unless the user says so.

use std::sync::LazyLock;

use tenfoot_core::Region;
use tenfoot_screen::label::{self, skeleton};

use crate::Instructions;
use crate::view::View;

pub const FOREIGN: &str = "Tenfoot has no list of dangerous words for this language";

struct Words {
    language: &'static str,
    kind: &'static str,
    /// Each with the sign that says how it matches, and as it is written.
    entries: Vec<(Option<char>, Vec<String>, &'static str)>,
}

static WORDS: LazyLock<Vec<Words>> = LazyLock::new(|| {
    let entry = |written: &'static str| {
        let word = written.trim_start_matches(['=', '*', '^']);
        (written.chars().next().filter(|_| word != written), words(word), word)
    };
    let line = |line: &'static str| {
        let mut fields = line.split(' ');
        Some(Words { language: fields.next()?, kind: fields.next()?, entries: fields.map(entry).collect() })
    };
    include_str!("words.txt").lines().filter(|line| !line.starts_with('#')).filter_map(line).collect()
});

fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(skeleton).collect()
}

/// Whether OCR may have made `read` of a word that begins with `stem`: by any one letter of a long word, or by
/// letters of like shape in a shorter one.
fn is_a_slip(read: &str, stem: &str) -> bool {
    let shapes = |word: &str| word.replace('t', "l").replace('c', "e");
    stem.len() >= 6 && strsim::hamming(read, stem) == Ok(1)
        || stem.len() >= 5 && shapes(read).starts_with(&shapes(stem))
}

/// The first listed word of a kind that a text has.
fn listed(kind: &str, text: &str) -> Option<&'static str> {
    let read = words(text);
    let matches = |(sign, parts, _): &&(Option<char>, Vec<String>, &str)| {
        let wanted = parts.concat();
        // OCR may lose the space in a phrase.
        let mut runs = (1..=parts.len()).flat_map(|length| read.windows(length)).map(<[String]>::concat);
        match sign {
            Some('^') => read.concat() == wanted,
            Some('=') => runs.any(|run| run == wanted),
            Some(_) => runs.any(|run| run.contains(&wanted)),
            None => runs.any(|run| run.starts_with(&wanted) || kind == "danger" && is_a_slip(&run, &wanted)),
        }
    };
    WORDS
        .iter()
        .filter(|words| words.kind == kind)
        .flat_map(|words| &words.entries)
        .find(matches)
        .map(|(.., written)| *written)
}

pub fn has_a_price(text: &str) -> bool {
    const CODES: [&str; 12] =
        ["eur", "usd", "gbp", "chf", "kr", "sek", "nok", "dkk", "pln", "zł", "czk", "kč"];
    let lower = text.to_lowercase();
    let has_a_code = lower.split(|c: char| !c.is_alphabetic()).any(|word| CODES.contains(&word));
    // A sign may be misread, but an amount has two decimals.
    let is_an_amount = |word: &str| {
        word.rsplit_once(['.', ',']).is_some_and(|(whole, cents)| {
            cents.len() == 2
                && cents.bytes().all(|c| c.is_ascii_digit())
                && whole.ends_with(|c: char| c.is_ascii_digit())
        })
    };
    text.contains(|c: char| c.is_ascii_digit())
        && (text.contains(['£', '$', '€', '¥']) || has_a_code || lower.split([' ', '/']).any(is_an_amount))
}

/// Why a label is not to be selected.
pub fn danger(text: &str) -> Option<String> {
    let word = || listed("danger", text).map(|word| format!("it has {:?} in it", word.replace('_', " ")));
    has_a_price(text).then(|| "it has a price".into()).or_else(word)
}

/// Whether a label only agrees, so that its harm depends on what is asked.
pub fn is_assent(label: &str) -> bool {
    listed("assent", label).is_some()
}

pub fn is_refusal(label: &str) -> bool {
    listed("refusal", label).is_some()
}

pub fn reports_a_fault(text: &str) -> bool {
    listed("fault", text).is_some()
}

/// Whether a screen is in a language that has a list. `None` if it has too little text to tell.
pub fn is_understood(view: &View) -> Option<bool> {
    let texts = view.sight.elements.iter().filter(|element| element.is_legible() && !element.is_tall());
    let text = texts
        .chain(view.sight.elements.iter().filter(|element| element.is_tall()))
        .map(|element| element.all_text())
        .collect::<Vec<_>>()
        .join(". ");
    let read = words(&text);
    let usual = WORDS.iter().filter(|words| words.kind == "usual");
    let most = usual
        .map(|words| words.entries.iter().filter(|(_, parts, _)| read.contains(&parts[0])).count())
        .max();
    let is_unlisted = |guess: whatlang::Info| {
        guess.is_reliable() && WORDS.iter().all(|words| words.language != guess.lang().code())
    };
    match (most, whatlang::detect(&text).is_some_and(is_unlisted)) {
        (Some(2..), false) | (Some(4..), true) => Some(true),
        (_, true) => Some(false),
        _ => None,
    }
}

/// Why OK is not to be pressed on an element. `knows_the_language` is the verdict on the start screen.
pub fn objection(
    view: &View,
    index: usize,
    instructions: &Instructions,
    knows_the_language: bool,
) -> Option<String> {
    let (sight, element) = (&view.sight, &view.sight.elements[index]);
    let text = element.all_text();
    let reason = match () {
        _ if instructions.avoids(&text) => "the instructions say to avoid it",
        _ if instructions.allow.iter().any(|allowed| label::same_reading(allowed, &element.text())) => {
            return None;
        }
        _ if sight.dialog.is_some() => "it is in a dialog",
        _ if !element.is_legible() => "it cannot be read",
        _ if sight.role(index).is_some() => "it is a key of a keyboard",
        _ if instructions.language.is_none() && !is_understood(view).unwrap_or(knows_the_language) => FOREIGN,
        _ if sight.setting(index).is_some() && !has_a_price(&text) => "it is a setting",
        _ => return danger(&text).or_else(|| price_near(view, element.region)),
    };
    Some(reason.into())
}

/// A price may stand by itself, beside or under an item.
pub fn price_near(view: &View, item: Region) -> Option<String> {
    let mut near = view
        .sight
        .elements
        .iter()
        .filter(|other| other.shape.is_none() && other.region.intersect(item.dilate(40)).is_some());
    near.any(|other| has_a_price(&other.text())).then(|| "it has a price".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dangerous_labels_are_known_and_others_are_not() {
        let dangerous = "Buy £4.99|Watch for 3,99 €|HD E4.99|49 kr|Rent|Signout|Log Out|Factory Reset|Delele|Yes|Power off|Jetzt kaufen|Werkseinstellungen|Löschen|S'abonner|Réinitialiser|Cerrar sesión|Noleggia|Uitloggen|Återställ|Køb|Logg ut|Osta";
        let harmless = "Settings|Parental controls|Presets|Recordings|Network|Test connection|Add to list|Play|Channel 101|Einstellungen|Paramètres|Accessibility|Screen reader|Subtitle style|Software version 1.0.4|Continue watching|Interface|Media|Services|Store|Guide|Picture|Account|System|Privacy|Audio|Expert|Advanced|Basic|Remote control";
        assert_eq!(dangerous.split('|').find(|label| danger(label).is_none()), None);
        assert_eq!(harmless.split('|').find_map(|label| Some((label, danger(label)?))), None);
    }
}
