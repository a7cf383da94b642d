use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Error, Result};

/// The size of a picture, in pixels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

impl Size {
    /// The longest side of any frame or image: 8K video fits.
    pub const LONGEST_SIDE: usize = 8192;

    pub const fn new(width: usize, height: usize) -> Self {
        Self { width, height }
    }

    pub fn checked(self) -> Result<Self> {
        let allowed = 1..=Self::LONGEST_SIDE;
        if allowed.contains(&self.width) && allowed.contains(&self.height) {
            return Ok(self);
        }
        Err(Error::invalid(format!("a picture's sides must be 1 to {} pixels, not {self}", allowed.end())))
    }

    pub fn area(self) -> usize {
        self.width * self.height
    }

    pub fn region(self) -> Region {
        Region::new(0, 0, self.width as i32, self.height as i32)
    }
}

impl Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let sides = text.split_once(['x', 'X', '×']).and_then(|(width, height)| {
            Some(Self::new(width.trim().parse().ok()?, height.trim().parse().ok()?))
        });
        sides.ok_or_else(|| Error::invalid(format!("{text:?} is not a size such as 1280x720")))?.checked()
    }
}

/// A rectangle in a picture, in pixels from its top left corner.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Region {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Region {
    pub const fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self { x, y, width, height }
    }

    pub fn from_extents(x: i32, y: i32, right: i32, bottom: i32) -> Self {
        Self::new(x, y, right.saturating_sub(x), bottom.saturating_sub(y))
    }

    pub fn right(self) -> i32 {
        self.x.saturating_add(self.width)
    }

    pub fn bottom(self) -> i32 {
        self.y.saturating_add(self.height)
    }

    pub fn size(self) -> Size {
        Size::new(self.width.max(0) as usize, self.height.max(0) as usize)
    }

    pub fn translate(self, x: i32, y: i32) -> Self {
        Self { x: self.x + x, y: self.y + y, ..self }
    }

    /// Where this lies once `from` has been stretched onto `to`. It is at least a pixel each way.
    pub fn mapped(self, from: Self, to: Self) -> Self {
        let across = |x: i32| to.x + (x - from.x) * to.width / from.width;
        let down = |y: i32| to.y + (y - from.y) * to.height / from.height;
        let (x, y) = (across(self.x), down(self.y));
        Self::from_extents(x, y, across(self.right()).max(x + 1), down(self.bottom()).max(y + 1))
    }

    pub fn centre(self) -> (i32, i32) {
        (self.x + self.width / 2, self.y + self.height / 2)
    }

    pub fn holds(self, (x, y): (i32, i32)) -> bool {
        (self.x..self.right()).contains(&x) && (self.y..self.bottom()).contains(&y)
    }

    pub fn contains(self, other: Self) -> bool {
        self.union(other) == self
    }

    pub fn dilate(self, by: i32) -> Self {
        Self::new(self.x - by, self.y - by, self.width + 2 * by, self.height + 2 * by)
    }

    pub fn intersect(self, other: Self) -> Option<Self> {
        let (right, bottom) = (self.right().min(other.right()), self.bottom().min(other.bottom()));
        let common = Self::from_extents(self.x.max(other.x), self.y.max(other.y), right, bottom);
        (common.width > 0 && common.height > 0).then_some(common)
    }

    pub fn union(self, other: Self) -> Self {
        let (right, bottom) = (self.right().max(other.right()), self.bottom().max(other.bottom()));
        Self::from_extents(self.x.min(other.x), self.y.min(other.y), right, bottom)
    }

    /// The part of `region` that is inside a frame; `None` stands for the whole frame.
    pub fn within(region: Option<Self>, frame: Size) -> Result<Self> {
        let Some(region) = region else { return Ok(frame.region()) };
        let outside = || Error::invalid(format!("{region} doesn't overlap with the {frame} frame"));
        region.intersect(frame.region()).ok_or_else(outside)
    }
}

impl Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Region(x={}, y={}, width={}, height={})", self.x, self.y, self.width, self.height)
    }
}

impl FromStr for Region {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers: Result<Vec<i32>, _> = text.split(',').map(|number| number.trim().parse()).collect();
        match numbers.as_deref() {
            Ok(&[x, y, width, height]) if width > 0 && height > 0 => Ok(Self::new(x, y, width, height)),
            _ => Err(Error::invalid(format!("{text:?} is not a region: give X,Y,WIDTH,HEIGHT"))),
        }
    }
}
