//! The shape of one sign, whatever its size and colour.

use tenfoot_core::{Region, View};

use crate::color::{Color, pixels, places};

const SIDE: usize = 14;

/// How much ink each pixel has, from 0 to 1, cropped to the ink.
#[derive(Clone)]
pub struct Stamp {
    pub region: Region,
    ink: Vec<f32>,
}

/// A stamp stretched to a square and blurred, so that strokes need not line up exactly.
#[derive(Clone)]
pub struct Outline([f32; SIDE * SIDE]);

impl Stamp {
    /// `None` if there is no ink.
    pub fn new(region: Region, ink: impl Fn(i32, i32) -> f32) -> Option<Self> {
        let inked = places(region).filter(|&(x, y)| ink(x, y) >= 0.42).map(|(x, y)| Region::new(x, y, 1, 1));
        let region = inked.reduce(Region::union)?;
        Some(Self { region, ink: places(region).map(|(x, y)| ink(x, y).min(1.0)).collect() })
    }

    pub fn cut(picture: View, region: Region) -> Option<Self> {
        Self::on_paper(picture, region, Color::around(picture, region.dilate(2)))
    }

    /// Brightness is used where it is enough, since compression keeps it sharper than colour.
    pub fn on_paper(picture: View, region: Region, paper: Color) -> Option<Self> {
        let by_brightness =
            pixels(picture, region).any(|pixel| (pixel.brightness() - paper.brightness()).abs() >= 60.0);
        let lift = |pixel: Color| {
            if by_brightness {
                (pixel.brightness() - paper.brightness()).abs()
            } else {
                pixel.distance(paper)
            }
        };
        let full = pixels(picture, region).map(lift).fold(0.0, f32::max) * 0.9;
        (full >= 24.0).then(|| Self::new(region, |x, y| lift(Color::at(picture, x, y)) / full))?
    }

    pub fn at(&self, x: i32, y: i32) -> f32 {
        let inside = self.region.holds((x, y));
        if inside {
            self.ink[((y - self.region.y) * self.region.width + x - self.region.x) as usize]
        } else {
            0.0
        }
    }

    /// The share of its box that is ink.
    pub fn density(&self) -> f32 {
        self.ink.iter().sum::<f32>() / self.ink.len() as f32
    }

    /// The logarithm of width over height, eased so that a pixel more or less on a thin stroke does not count.
    pub fn aspect(&self) -> f32 {
        let (width, height) = (self.region.width as f32, self.region.height as f32);
        ((width + 0.2 * height) / (height + 0.2 * width)).ln()
    }

    pub fn outline(&self) -> Outline {
        const SAMPLES: usize = 3 * SIDE;
        let mut cells = [0.0; SIDE * SIDE];
        let place = |start: i32, length: i32, sample: usize| {
            start + (length as usize * (2 * sample + 1) / (2 * SAMPLES)) as i32
        };
        for (down, across) in (0..SAMPLES).flat_map(|down| (0..SAMPLES).map(move |across| (down, across))) {
            let (x, y) = (
                place(self.region.x, self.region.width, across),
                place(self.region.y, self.region.height, down),
            );
            cells[down / 3 * SIDE + across / 3] += self.at(x, y);
        }
        for step in [1, SIDE] {
            let along = |index: usize| index / step % SIDE;
            cells = std::array::from_fn(|index| {
                let before = cells[if along(index) > 0 { index - step } else { index }];
                before
                    + 2.0 * cells[index]
                    + cells[if along(index) + 1 < SIDE { index + step } else { index }]
            });
        }
        // Most of the mean goes, so that thick and thin strokes compare alike. A solid block keeps the rest.
        let mean = cells.iter().sum::<f32>() / cells.len() as f32;
        let cells = cells.map(|cell| cell - 0.7 * mean);
        let length = cells.iter().map(|cell| cell * cell).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        Outline(cells.map(|cell| cell / length))
    }

    /// For each row, the first and the last inked column, as shares of the width.
    pub fn row_span(&self, share_of_height: f32) -> Option<(f32, f32)> {
        let Region { x, y, width, height } = self.region;
        let y = y + ((height as f32 * share_of_height) as i32).min(height - 1);
        let inked = |column: &i32| self.at(x + column, y) >= 0.42;
        Some((
            (0..width).find(inked)? as f32 / width as f32,
            ((0..width).rfind(inked)? + 1) as f32 / width as f32,
        ))
    }
}

impl Outline {
    /// 0 for the same shape, and about 1 for unrelated ones.
    pub fn difference(&self, other: &Self) -> f32 {
        1.0 - self.0.iter().zip(&other.0).map(|(a, b)| a * b).sum::<f32>()
    }
}
