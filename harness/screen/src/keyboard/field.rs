//! What a key did to the text field. It goes by the signs' shapes, so it needs no reading and works on dots too.

use tenfoot_core::{Region, View};

use super::alphabet::{glyph, resembles};
use super::stamp::Stamp;
use crate::Sight;
use crate::color::{Color, places};

/// The width of a space, in ems.
const SPACE: f32 = 0.28;

/// Characters that may be drawn as narrow as a cursor.
const THIN: &str = "lI|!ij1'[]()";

/// Where typed text appears, given the patches of `now` that changed when `character` was pressed. Lists of results
/// change too, so it goes by a box around the change, by the character being in it, and by its place.
pub fn locate(sight: &Sight, now: View, changes: &[Region], character: char) -> Option<Region> {
    let keys = sight.keyboard.as_ref()?.region;
    let fields = || {
        sight
            .shapes
            .iter()
            .map(|shape| shape.region)
            .filter(|at| (28..=110).contains(&at.height) && at.width >= 4 * at.height)
    };
    let judge = |&line: &Region| {
        let boxed = fields().find(|field| field.holds(line.centre()));
        let signs = Field::read(now, line.dilate(4));
        let shows_it = signs.0.len() <= 2
            && signs.typed(character).last().is_some_and(|sign| resembles(sign, character));
        let is_beside = line.x > keys.right() + 40 || line.right() < keys.x - 40;
        let field = boxed
            .map_or(Region::new(0, line.y - 12, now.size().width as i32, line.height + 24), |field| {
                field.dilate(-5)
            });
        ((!shows_it, line.y > keys.y, boxed.is_none(), is_beside, (line.y - keys.y).abs()), field)
    };
    let lines = changes.iter().filter(|at| at.height <= 72 && at.intersect(keys.dilate(24)).is_none());
    let is_a_key = |line: &&Region| {
        sight.keys().iter().any(|(_, key)| sight.elements[*key].region.dilate(8).holds(line.centre()))
    };
    lines
        .filter(|line| !is_a_key(line))
        .map(judge)
        .min_by_key(|(unlikeliness, _)| *unlikeliness)
        .map(|(_, field)| field)
}

/// The signs in a field, from left to right.
pub struct Field(Vec<Stamp>);

impl Field {
    pub fn read(picture: View, region: Region) -> Self {
        let Some(all) = Stamp::on_paper(picture, region, Color::around(picture, region)) else {
            return Self(Vec::new());
        };
        let at = all.region;
        let columns: Vec<_> =
            (at.x..at.right()).map(|x| (x, (at.y..at.bottom()).any(|y| all.at(x, y) >= 0.42))).collect();
        let runs = columns.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1);
        Self(
            runs.filter_map(|run| {
                Stamp::new(Region { x: run[0].0, width: run.len() as i32, ..at }, |x, y| all.at(x, y))
            })
            .collect(),
        )
    }

    /// Without a cursor, given the character that was typed last.
    fn typed(&self, last: char) -> &[Stamp] {
        let is_thin = THIN.contains(last);
        match &self.0[..] {
            [.., before, cursor]
                if is_bar(cursor)
                    && (!is_thin || (is_bar(before) && cursor.region.height > before.region.height + 2)) =>
            {
                &self.0[..self.0.len() - 1]
            }
            all => all,
        }
    }

    /// Whether `character` has come twice since `before`.
    pub fn has_doubled(&self, before: &Self, character: char) -> bool {
        let Some(last) = self.typed(character).last() else { return false };
        let run = |signs: &[Stamp]| signs.iter().rev().take_while(|sign| are_twins(sign, last)).count();
        let earlier = run(before.typed(character)).max(run(before.typed('x')));
        // A quotation mark is two signs by itself, and two letters that touch are one.
        let each = if character == '"' { 2 } else { 1 };
        run(self.typed(character)) >= earlier + 2 * each
            || (character.is_alphabetic() && is_a_pair(last, character))
    }

    /// How many spaces there seem to be between the last two characters.
    pub fn spaces_between(&self, previous: char, last: char) -> Option<f32> {
        let [.., before, after] = self.typed(last) else { return None };
        let (left, right) = (glyph(previous)?, glyph(last).filter(|_| last != '"')?);
        let sizes = [(after, right), (before, left)].into_iter().filter(|(_, glyph)| glyph.height() > 0.45);
        let em = sizes.map(|(sign, glyph)| sign.region.height as f32 / glyph.height()).reduce(f32::min)?;
        Some(
            ((after.region.x - before.region.right()) as f32 / em - left.bearings.1 - right.bearings.0)
                / SPACE,
        )
    }
}

fn is_bar(sign: &Stamp) -> bool {
    sign.region.width <= 4 && sign.region.height >= 12 && sign.density() > 0.55
}

fn are_twins(one: &Stamp, other: &Stamp) -> bool {
    let (a, b) = (one.region, other.region);
    (a.width - b.width).abs() <= 1
        && (a.y - b.y).abs() <= 1
        && (a.bottom() - b.bottom()).abs() <= 1
        && one.outline().difference(&other.outline()) < 0.12
}

/// Whether a sign is this letter twice, run together.
fn is_a_pair(sign: &Stamp, letter: char) -> bool {
    let at = sign.region;
    let half = |x| Stamp::new(Region { x, width: at.width / 2, ..at }, |x, y| sign.at(x, y));
    let is_the_letter = |half: Option<Stamp>| half.is_some_and(|half| resembles(&half, letter));
    at.width >= 10
        && !resembles(sign, letter)
        && is_the_letter(half(at.x))
        && is_the_letter(half(at.right() - at.width / 2))
}

/// Tells a character's arrival in a field from the blinking of its cursor.
pub struct Watch {
    is_thin: bool,
    /// Around all that has differed so far.
    changed: Option<Region>,
    differs_now: bool,
    has_reverted: bool,
}

impl Watch {
    pub fn new(character: char) -> Self {
        Self { is_thin: THIN.contains(character), changed: None, differs_now: false, has_reverted: false }
    }

    /// Whether `now` differs from `before` in a way that no cursor explains.
    pub fn sees_typing(&mut self, before: View, now: View, field: Region) -> bool {
        let differs = |&(x, y): &(i32, i32)| {
            (Color::at(before, x, y).brightness() - Color::at(now, x, y).brightness()).abs() >= 56.0
        };
        let changed =
            places(field).filter(differs).map(|(x, y)| Region::new(x, y, 1, 1)).reduce(Region::union);
        let changed = changed.filter(|at| at.size().area() >= 3);
        self.has_reverted |= self.differs_now && changed.is_none();
        self.differs_now = changed.is_some();
        self.changed = self.changed.into_iter().chain(changed).reduce(Region::union);
        self.changed.is_some_and(|at| at.width > 4 || at.height < 12)
    }

    pub fn has_seen_a_cursor(&self) -> bool {
        self.has_reverted
    }

    /// Whether an upright stroke has come and stayed, where that is what was typed.
    pub fn holds_a_thin_sign(&self) -> bool {
        self.is_thin && self.differs_now && !self.has_reverted
    }
}
