//! Which elements are neighbours in a menu or a row.

use serde::{Deserialize, Serialize};
use tenfoot_core::Region;

use crate::element::Element;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Direction {
    Down,
    Up,
    Right,
    Left,
}

impl Direction {
    pub const ALL: [Self; 4] = [Self::Down, Self::Up, Self::Right, Self::Left];

    pub fn opposite(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    pub fn is_vertical(self) -> bool {
        matches!(self, Self::Down | Self::Up)
    }

    pub fn key_name(self) -> &'static str {
        ["KEY_DOWN", "KEY_UP", "KEY_RIGHT", "KEY_LEFT"][self as usize]
    }

    /// A region's extent along this direction, and across it.
    fn spans(self, at: Region) -> [(i32, i32); 2] {
        let (across, down) = ((at.x, at.right()), (at.y, at.bottom()));
        match self {
            Self::Down => [down, across],
            Self::Up => [(-down.1, -down.0), across],
            Self::Right => [across, down],
            Self::Left => [(-across.1, -across.0), down],
        }
    }

    /// If `to` lies this way from `from`: the gap between them, and how far apart they are sideways.
    pub fn gaps(self, from: Region, to: Region) -> Option<(i32, i32)> {
        let ([from, from_side], [to, to_side]) = (self.spans(from), self.spans(to));
        let overlap = (from.1 - from.0).min(to.1 - to.0) / 3;
        (to.0 >= from.1 - overlap).then_some((
            (to.0 - from.1).max(0),
            (to_side.0 - from_side.1).max(from_side.0 - to_side.1).max(0),
        ))
    }
}

/// For each element, the one like it that comes next in each direction.
pub struct Layout(Vec<[Option<usize>; 4]>);

impl Layout {
    pub fn of(elements: &[Element]) -> Self {
        let nearest = |from: &Element, direction: Direction| {
            let gap = |to: &Element| {
                Some(direction.gaps(from.region, to.region)?.0)
                    .filter(|&gap| are_peers(from, to, direction, gap))
            };
            let peers = elements.iter().enumerate().filter_map(|(index, to)| Some((gap(to)?, index)));
            peers.min().map(|(_, index)| index)
        };
        Self(
            elements
                .iter()
                .map(|element| Direction::ALL.map(|direction| nearest(element, direction)))
                .collect(),
        )
    }

    pub fn next(&self, index: usize, direction: Direction) -> Option<usize> {
        self.0[index][direction as usize]
    }

    /// The peers that way, nearest first.
    pub fn beyond(&self, index: usize, direction: Direction) -> impl Iterator<Item = usize> {
        std::iter::successors(self.next(index, direction), move |&at| self.next(at, direction))
            .take(self.0.len())
    }

    /// The whole column or row that an element is in, in order.
    pub fn line(&self, index: usize, direction: Direction) -> Vec<usize> {
        let mut line: Vec<_> = self.beyond(index, direction.opposite()).collect();
        line.reverse();
        line.into_iter().chain([index]).chain(self.beyond(index, direction)).collect()
    }
}

fn are_peers(a: &Element, b: &Element, direction: Direction, gap: i32) -> bool {
    let close = |a: i32, b: i32, within: i32| (a - b).abs() <= within;
    let similar = |a: i32, b: i32| 2 * a.max(b) <= 3 * a.min(b);
    let (one, other) = (a.region, b.region);
    if a.shape.is_some() && b.shape.is_some() && similar(one.height, other.height) {
        let in_line = if direction.is_vertical() {
            let aligned = close(one.centre().0, other.centre().0, 10) || close(one.x, other.x, 10);
            aligned && similar(one.width, other.width) && gap <= 3 * one.height.min(other.height) / 2
        } else {
            let aligned = close(one.centre().1, other.centre().1, 10)
                || close(one.y, other.y, 3)
                || close(one.bottom(), other.bottom(), 3);
            aligned && gap <= one.width.min(other.width).max(60)
        };
        if in_line {
            return true;
        }
    }
    let (Some(one), Some(other)) = (&a.label, &b.label) else { return false };
    let (font, gap) = (one.font.min(other.font), gap as f32);
    if !one.is_like(other, 1.4) || a.is_prose() || b.is_prose() {
        return false;
    }
    let same_font = one.is_like(other, 1.08);
    let (one, other, on_one_ground) = (one.region, other.region, one.paper.distance(other.paper) < 24.0);
    if direction.is_vertical() {
        (close(one.x, other.x, 9) || close(one.centre().0, other.centre().0, 6))
            && gap <= 4.5 * font
            && a.is_tall() == b.is_tall()
    } else {
        let slack = (0.4 * font) as i32;
        let level = close(one.centre().1, other.centre().1, slack)
            || (a.is_tall() && close(one.y, other.y, 2 * slack));
        let is_near = gap <= 6.0 * font && (on_one_ground || a.shape.is_some() || b.shape.is_some());
        level && !a.is_a_bar() && !b.is_a_bar() && (is_near || (gap <= 9.0 * font && same_font))
    }
}
