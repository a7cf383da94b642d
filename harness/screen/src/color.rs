use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use tenfoot_core::{Region, View};

/// Blue, green and red. It is written as `#rrggbb`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Color(pub [u8; 3]);

impl Color {
    /// The pixel at this place, or at the nearest one in the picture.
    pub fn at(picture: View, x: i32, y: i32) -> Self {
        let size = picture.size();
        let (x, y) =
            (x.clamp(0, size.width as i32 - 1) as usize, y.clamp(0, size.height as i32 - 1) as usize);
        let pixel = &picture.row(y)[3 * x..];
        Self([pixel[0], pixel[1], pixel[2]])
    }

    /// The greatest difference in any channel.
    pub fn distance(self, other: Self) -> f32 {
        (0..3).map(|channel| self.0[channel].abs_diff(other.0[channel])).max().unwrap_or(0).into()
    }

    pub fn brightness(self) -> f32 {
        weighed(self.0.map(f32::from))
    }

    /// How far it is from grey.
    pub fn chroma(self) -> f32 {
        let [blue, green, red] = self.0;
        (blue.max(green).max(red) - blue.min(green).min(red)).into()
    }

    pub fn median(colors: impl IntoIterator<Item = Self>) -> Self {
        let colors: Vec<_> = colors.into_iter().collect();
        Self(std::array::from_fn(|channel| median(colors.iter().map(|color| color.0[channel])).unwrap_or(0)))
    }

    /// The usual colour along a region's edge.
    pub fn around(picture: View, region: Region) -> Self {
        let along = |start: i32, length: i32| (start..start + length).step_by((length / 16).max(1) as usize);
        let across = along(region.x, region.width).flat_map(|x| [(x, region.y), (x, region.bottom() - 1)]);
        let down = along(region.y, region.height).flat_map(|y| [(region.x, y), (region.right() - 1, y)]);
        Self::median(across.chain(down).map(|(x, y)| Self::at(picture, x, y)))
    }

    /// The colour of the strokes in a region.
    ///
    /// Compression smears a thin stroke's hue over its surroundings but keeps the total. So the strokes give only the
    /// brightness, and the hue comes from the mean of the whole region.
    pub fn of_ink(picture: View, region: Region, paper: Self) -> Self {
        let (strokes, roomy) = (Self::furthest(picture, region, paper), region.dilate(2));
        let mut lift = [0.0; 3];
        for pixel in pixels(picture, roomy) {
            (0..3).for_each(|channel| {
                lift[channel] += f32::from(pixel.0[channel]) - f32::from(paper.0[channel])
            });
        }
        let (wanted, total) = (strokes.brightness() - paper.brightness(), weighed(lift));
        let coverage = total / wanted / roomy.size().area() as f32;
        if wanted.abs() < 50.0 || !(0.08..0.7).contains(&coverage) {
            return strokes;
        }
        Self(std::array::from_fn(|channel| {
            (f32::from(paper.0[channel]) + lift[channel] * wanted / total) as u8
        }))
    }

    fn furthest(picture: View, region: Region, paper: Self) -> Self {
        let mut pixels: Vec<_> = pixels(picture, region).collect();
        let strongest = pixels.len() / 14;
        if strongest < pixels.len() {
            pixels.select_nth_unstable_by_key(strongest, |pixel| {
                -(0..3).map(|channel| i32::from(pixel.0[channel].abs_diff(paper.0[channel]))).sum::<i32>()
            });
        }
        Self::median(pixels.into_iter().take(strongest + 1))
    }
}

fn weighed([blue, green, red]: [f32; 3]) -> f32 {
    0.114 * blue + 0.587 * green + 0.299 * red
}

/// Every place in a region, row by row.
pub fn places(region: Region) -> impl Iterator<Item = (i32, i32)> + Clone {
    (region.y..region.bottom()).flat_map(move |y| (region.x..region.right()).map(move |x| (x, y)))
}

pub fn pixels(picture: View<'_>, region: Region) -> impl Iterator<Item = Color> + Clone {
    places(region).map(move |(x, y)| Color::at(picture, x, y))
}

pub fn median<T: PartialOrd + Copy>(values: impl IntoIterator<Item = T>) -> Option<T> {
    let mut values: Vec<T> = values.into_iter().collect();
    let middle = values.len().checked_sub(1)? / 2;
    Some(
        *values
            .select_nth_unstable_by(middle, |a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal))
            .1,
    )
}

impl Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [blue, green, red] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}

impl FromStr for Color {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let hex = text
            .strip_prefix('#')
            .filter(|hex| hex.len() == 6)
            .and_then(|hex| u32::from_str_radix(hex, 16).ok());
        let [blue, green, red, _] =
            hex.ok_or_else(|| format!("a colour is like #1c6fe0, not {text:?}"))?.to_le_bytes();
        Ok(Self([blue, green, red]))
    }
}

impl From<Color> for String {
    fn from(color: Color) -> Self {
        color.to_string()
    }
}

impl TryFrom<String> for Color {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
