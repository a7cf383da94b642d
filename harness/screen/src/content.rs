//! Tells what changes from day to day, and what holds a value, from the rest of an interface.

use tenfoot_core::Region;

use crate::color::{Color, places};
use crate::{Direction, Element, Sight};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Posters,
    /// A grid of programmes under a line of times.
    Schedule,
}

/// Whether it has a time of day in it, as clocks and schedules do.
pub fn is_a_time(text: &str) -> bool {
    let digit = u8::is_ascii_digit;
    text.len() <= 24
        && text
            .as_bytes()
            .windows(4)
            .any(|at| digit(&at[0]) && b":.h".contains(&at[1]) && digit(&at[2]) && digit(&at[3]))
        && !text.contains(['£', '$', '€'])
}

impl Sight {
    /// For each element, the kind of content that it is part of.
    pub fn content(&self) -> Vec<Option<Content>> {
        let (schedule, all) = (self.schedule(), 0..self.elements.len());
        let posters: Vec<_> = self.elements.iter().map(|element| self.is_a_poster(element)).collect();
        let of = |index: usize| {
            let at = self.elements[index].region;
            let row: Vec<_> = all
                .clone()
                .filter(|&other| {
                    self.elements[other].is_tall()
                        && self.elements[other]
                            .region
                            .holds((self.elements[other].region.centre().0, at.centre().1))
                })
                .collect();
            let pictures = row.iter().filter(|&&other| posters[other]).count();
            let is_in_the_row = self.elements[index].is_tall() && pictures >= 2 && 2 * pictures >= row.len();
            let is_scheduled = schedule.is_some_and(|schedule| schedule.holds(at.centre()));
            is_scheduled.then_some(Content::Schedule).or(is_in_the_row.then_some(Content::Posters))
        };
        all.clone().map(of).collect()
    }

    /// From its line of times to the bottom of the screen.
    pub fn schedule(&self) -> Option<Region> {
        let times: Vec<_> =
            self.elements.iter().filter(|element| is_a_time(&element.text())).map(Element::anchor).collect();
        let line = times
            .iter()
            .find(|time| times.iter().filter(|other| (other.y - time.y).abs() <= 6).count() >= 3)?;
        let whole = self.picture.size().region();
        Some(Region::from_extents(0, line.y - 8, whole.right(), whole.bottom()))
    }

    /// An icon on a plain tile has two colours, and a picture has many.
    fn is_a_poster(&self, element: &Element) -> bool {
        const SIDE: i32 = 12;
        let at = element.region;
        if !element.is_tall() || at.width < 80 {
            return false;
        }
        let mut shades: Vec<(Color, i32)> = Vec::new();
        for (across, down) in places(Region::new(0, 0, SIDE, SIDE)) {
            let color = Color::at(
                self.picture.view(),
                at.x + at.width * (across + 2) / (SIDE + 3),
                at.y + at.height * (down + 2) / (SIDE + 9),
            );
            match shades.iter_mut().find(|(shade, _)| shade.distance(color) < 20.0) {
                Some((_, count)) => *count += 1,
                None => shades.push((color, 1)),
            }
        }
        shades.sort_by_key(|(_, count)| -count);
        4 * shades.iter().take(2).map(|(_, count)| count).sum::<i32>() < 3 * SIDE * SIDE
    }

    /// The value of a toggle, a slider or a picker: its words, or nothing if it is only drawn. `None` for any other
    /// element.
    pub fn setting(&self, index: usize) -> Option<String> {
        let element = &self.elements[index];
        let label = element.label.as_ref().filter(|_| !element.is_tall())?;
        let is_beside =
            |at: Region| at.x > label.region.right() && (at.centre().1 - label.region.centre().1).abs() <= 14;
        let words: Vec<_> = element
            .details
            .iter()
            .filter(|text| is_beside(text.region) && text.confidence >= 50.0)
            .map(|text| text.words.as_str())
            .collect();
        if !words.is_empty() {
            return Some(words.join(" "));
        } else if element.shape.is_some() {
            let at = element.region;
            let zone =
                Region::from_extents(label.region.right() + 20, at.y + 10, at.right() - 12, at.bottom() - 10);
            let ink = |x, y| {
                Color::at(self.picture.view(), x, y).distance(Color::at(self.picture.view(), x, zone.y - 3))
                    > 34.0
            };
            let drawn = places(zone)
                .filter(|&(x, y)| ink(x, y))
                .map(|(x, y)| Region::new(x, y, 1, 1))
                .reduce(Region::union)?;
            let is_a_chevron = drawn.width <= 16 && 5 * drawn.width <= 4 * drawn.height || drawn.width <= 8;
            return (!is_a_chevron && drawn.height > 3).then(String::new);
        }
        let is_a_switch = |other: &Element| {
            other.label.is_none()
                && other.region.width <= 260
                && other.region.height <= 48
                && is_beside(other.region)
        };
        let in_a_list = self.layout.line(index, Direction::Down).len() > 1;
        let value = || {
            self.describe(None, true)
                .groups
                .into_iter()
                .flat_map(|group| group.rows)
                .flatten()
                .find(|item| item.region == self.to_frame(element.region))?
                .value
        };
        value().or_else(|| (in_a_list && self.elements.iter().any(is_a_switch)).then(String::new))
    }
}
