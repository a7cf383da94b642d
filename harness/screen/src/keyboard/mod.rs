//! On-screen keyboards.

mod alphabet;
pub mod field;
mod grid;
mod icons;
mod spelling;
mod stamp;

use tenfoot_core::{Region, Result, View};

use crate::Sight;
use crate::color::Color;
use crate::label::folded;
use crate::shapes::Shape;
use crate::text::Text;
use stamp::Stamp;

/// The labels of keys that lead to letters.
const CASE: [&str; 8] = ["shift", "caps", "capslock", "abc", "letters", "maj", "uppercase", "lowercase"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Character(char),
    Delete,
    /// Changes the case, or shows other characters.
    Mode,
}

impl Role {
    pub fn character(self) -> Option<char> {
        if let Self::Character(character) = self { Some(character) } else { None }
    }
}

pub struct Keyboard {
    /// Around its characters.
    pub region: Region,
    /// How far its special keys may be from those.
    reach: Region,
    characters: Vec<(char, Region)>,
    /// Where short words stand among its keys, such as "?123".
    pub(crate) words: Vec<Region>,
}

/// Whether one character that was read is really there, rather than an icon.
pub(crate) fn is_written(picture: View, region: Region, character: char) -> bool {
    Stamp::cut(picture, region.dilate(1)).is_some_and(|stamp| alphabet::resembles(&stamp, character))
}

/// A keyboard, and its keys as texts.
pub(crate) fn find(picture: View, edges: View, shapes: &[Shape]) -> Result<Option<(Keyboard, Vec<Text>)>> {
    let signs = grid::signs(picture, edges, shapes)?;
    let Some((pitch, mut rows)) = grid::rows(&signs) else { return Ok(None) };
    rows.iter_mut().for_each(|row| {
        row.retain(|sign| {
            icons::name(sign).is_none()
                && (sign.density() < 0.6 || sign.region.width < 12 || sign.region.height < 12)
        })
    });
    rows.retain(|row| !row.is_empty());
    let spelling = spelling::spell(&rows);
    let em = spelling.em;
    let key = |words: String, sign: &Stamp, region: Region| {
        let paper = Color::around(picture, sign.region.dilate(3));
        Text {
            words,
            region,
            confidence: 90.0,
            font: em,
            ink: Color::of_ink(picture, sign.region, paper),
            paper,
        }
    };
    let (mut texts, mut characters) = (Vec::new(), Vec::new());
    for (row, (baseline, spelled)) in rows.iter().zip(spelling.rows) {
        for (sign, character) in row.iter().zip(spelled) {
            // Every key gets the same box, so that commas line up with letters.
            let cell = Region::new(
                sign.region.centre().0 - (0.3 * em) as i32,
                (baseline - 0.7 * em) as i32,
                (0.6 * em) as i32,
                (0.7 * em) as i32,
            );
            texts.extend(character.map(|character| key(character.into(), sign, cell)));
            characters.extend(character.map(|character| (character, cell)));
        }
    }
    // A grid of icons or of dates has few signs that are characters, each once.
    let signs_in_rows = rows.iter().map(Vec::len).sum::<usize>();
    let Some(region) = characters
        .iter()
        .map(|(_, cell)| *cell)
        .reduce(Region::union)
        .filter(|_| characters.len() >= 9 && 4 * characters.len() >= 3 * signs_in_rows)
    else {
        return Ok(None);
    };
    let (across, down) = (4 * pitch, 3 * pitch / 2);
    let reach =
        Region::new(region.x - across, region.y - down, region.width + 2 * across, region.height + 2 * down);
    let near = signs.iter().filter(|sign| reach.holds(sign.region.centre()));
    texts.extend(near.clone().filter_map(|sign| Some(key(icons::name(sign)?.into(), sign, sign.region))));
    let is_a_word = |at: &Region| {
        (9..=30).contains(&at.height)
            && (3 * at.height / 2..=5 * at.height).contains(&at.width)
            && texts.iter().all(|key| key.region.intersect(*at).is_none())
    };
    let words = near.map(|sign| sign.region).filter(is_a_word).collect();
    Ok(Some((Keyboard { region, reach, characters, words }, texts)))
}

/// What a special key does, by its label. Keys that would close the keyboard or wipe the field have no role.
fn role(label: &str) -> Option<Role> {
    const SPACE: [&str; 7] = ["space", "spacebar", "espace", "espacio", "spazio", "leerzeichen", "spatie"];
    const DELETE: [&str; 6] = ["delete", "del", "backspace", "bksp", "suppr", "borrar"];
    const SIGNS: [&str; 3] = ["symbols", "sym", "numbers"];
    let word = folded(label);
    let is_a_sample = (2..=5).contains(&label.chars().count())
        && (label.contains("12")
            || label.ends_with("23")
            || !label.contains(char::is_alphanumeric)
            || label.contains(['#', '@', '=', 'é', 'â']));
    [(&SPACE[..], Role::Character(' ')), (&DELETE, Role::Delete), (&CASE, Role::Mode), (&SIGNS, Role::Mode)]
        .into_iter()
        .find_map(|(words, role)| words.contains(&word.as_str()).then_some(role))
        .or(is_a_sample.then_some(Role::Mode))
}

impl Sight {
    /// What an element does, if it is a key of a keyboard.
    pub fn role(&self, index: usize) -> Option<Role> {
        let (keyboard, element) = (self.keyboard.as_ref()?, &self.elements[index]);
        let label = element.label.as_ref().filter(|label| keyboard.reach.holds(label.region.centre()))?;
        let character = keyboard.characters.iter().find(|(_, cell)| *cell == label.region);
        let is_a_field = element.region.width > 8 * element.region.height && label.words != "(space)";
        character
            .map(|(character, _)| Role::Character(*character))
            .or_else(|| role(&label.words).filter(|_| !is_a_field))
    }

    /// Each key's role and its element. Empty if there is no keyboard.
    pub fn keys(&self) -> Vec<(Role, usize)> {
        (0..self.elements.len()).filter_map(|index| Some((self.role(index)?, index))).collect()
    }
}

/// How likely a mode key is to lead to a character, by its label. The likelier have lower numbers.
pub fn unlikeliness(mode_key: &str, character: char) -> u8 {
    let word = folded(mode_key);
    let changes_case = CASE.contains(&word.as_str());
    match () {
        _ if mode_key.contains(['é', 'â', 'à', 'á']) => 2 * u8::from(character.is_ascii()),
        _ if changes_case == character.is_ascii_alphabetic() => 0,
        _ => 1,
    }
}
