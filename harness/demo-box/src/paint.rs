//! Draws shapes into pixels, quickly enough for 1080p60 on one core.

use std::collections::HashMap;

use fontdue::{Font, FontSettings, Metrics};
use tenfoot_core::{Error, Image, Region, Result, Size, View};

use crate::layout::Rect;

/// 0xRRGGBB.
pub type Color = u32;
type Pixel = [u8; 4];

#[derive(Clone, PartialEq)]
pub enum Shape {
    /// A rounded box, shaded from top to bottom. It is hollow if it has a `stroke`.
    Box {
        rect: Rect,
        radius: f32,
        stroke: Option<f32>,
        top: Color,
        bottom: Color,
    },
    Text(Text),
    /// Darkens what is already there.
    Dim(Rect),
    /// Limits the shapes that follow.
    Clip(Rect),
}

#[derive(Clone, PartialEq)]
pub struct Text {
    pub text: String,
    pub x: f32,
    /// The middle of the capitals.
    pub y: f32,
    pub size: f32,
    pub color: Color,
    pub bold: bool,
    pub align: Align,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Align {
    Left,
    Centre,
    Right,
}

impl Shape {
    pub fn fill(rect: Rect, radius: f32, color: Color) -> Self {
        Self::gradient(rect, radius, color, color)
    }

    pub fn gradient(rect: Rect, radius: f32, top: Color, bottom: Color) -> Self {
        Self::Box { rect, radius, stroke: None, top, bottom }
    }

    pub fn outline(rect: Rect, radius: f32, stroke: f32, color: Color) -> Self {
        Self::Box { rect, radius, stroke: Some(stroke), top: color, bottom: color }
    }
}

impl From<Text> for Shape {
    fn from(text: Text) -> Self {
        Self::Text(text)
    }
}

pub struct Painter {
    canvas: Canvas,
    /// Regular and bold.
    fonts: [Font; 2],
    glyphs: HashMap<(bool, char, u32), (Metrics, Vec<u8>)>,
}

struct Canvas {
    bgrx: Image,
    /// Pixels per unit of the layout.
    scale: f32,
    clip: Region,
}

impl Painter {
    pub fn new(size: Size) -> Result<Self> {
        let settings = FontSettings { load_substitutions: false, ..FontSettings::default() };
        let font = |bytes| Font::from_bytes(bytes, settings).map_err(Error::internal);
        let canvas =
            Canvas { bgrx: Image::black(size, 4), scale: size.width as f32 / 1280.0, clip: size.region() };
        Ok(Self {
            canvas,
            fonts: [font(notosans::REGULAR_TTF)?, font(notosans::BOLD_TTF)?],
            glyphs: HashMap::new(),
        })
    }

    /// The scene must begin by covering the whole picture.
    pub fn paint(&mut self, scene: &[Shape]) -> View<'_> {
        let whole = self.canvas.bgrx.size().region();
        self.canvas.clip = whole;
        for shape in scene {
            match *shape {
                Shape::Box { rect, radius, stroke, top, bottom } => {
                    self.canvas.rounded_box(rect, radius, stroke, (top, bottom));
                }
                Shape::Text(ref text) => self.write(text),
                Shape::Dim(rect) => self.canvas.rows(self.canvas.snap(rect), |_, _, row| {
                    row.as_flattened_mut().iter_mut().for_each(|value| *value /= 4);
                }),
                Shape::Clip(rect) => {
                    self.canvas.clip = self.canvas.snap(rect).intersect(whole).unwrap_or(whole)
                }
            }
        }
        self.canvas.bgrx.view()
    }

    fn write(&mut self, text: &Text) {
        let (font, scale) = (&self.fonts[usize::from(text.bold)], self.canvas.scale);
        let size = text.size * scale;
        let width: f32 = text.text.chars().map(|character| font.metrics(character, size).advance_width).sum();
        let before = match text.align {
            Align::Left => 0.0,
            Align::Centre => width / 2.0,
            Align::Right => width,
        };
        let (mut pen, baseline) =
            ((text.x * scale - before).round(), (text.y * scale + size * 0.36).round() as i32);
        let ink = text.color.to_le_bytes();
        for character in text.text.chars() {
            let glyph = self.glyphs.entry((text.bold, character, size.to_bits()));
            let (metrics, coverage) = glyph.or_insert_with(|| font.rasterize(character, size));
            let (w, h) = (metrics.width as i32, metrics.height as i32);
            let at = Region::new(pen.round() as i32 + metrics.xmin, baseline - h - metrics.ymin, w, h);
            self.canvas.rows(at, |x, y, row| {
                for (pixel, &cover) in row.iter_mut().zip(&coverage[(y * w + x) as usize..]) {
                    *pixel = mix(*pixel, ink, f32::from(cover) / 255.0);
                }
            });
            pen += metrics.advance_width;
        }
    }
}

impl Canvas {
    fn snap(&self, rect: Rect) -> Region {
        let pixels = |units: f32| (units * self.scale).round() as i32;
        Region::new(pixels(rect.x), pixels(rect.y), pixels(rect.w), pixels(rect.h))
    }

    /// Calls `draw` with each visible row of `area`, and where in the area that row starts.
    fn rows(&mut self, area: Region, mut draw: impl FnMut(i32, i32, &mut [Pixel])) {
        let Some(visible) = area.intersect(self.clip) else { return };
        let stride = self.bgrx.size().width;
        let pixels = self.bgrx.data_mut().as_chunks_mut().0;
        for y in visible.y..visible.bottom() {
            let row = &mut pixels[y as usize * stride + visible.x as usize..][..visible.width as usize];
            draw(visible.x - area.x, y - area.y, row);
        }
    }

    fn rounded_box(&mut self, rect: Rect, radius: f32, stroke: Option<f32>, (top, bottom): (Color, Color)) {
        let (area, radius) = (self.snap(rect), radius * self.scale);
        let stroke = stroke.map_or(f32::INFINITY, |stroke| (stroke * self.scale).round());
        // Between the corners every pixel of a row is covered alike.
        let corner = (radius.ceil() as i32).min(area.width / 2);
        self.rows(area, |start, y, row| {
            let ink = mix(top.to_le_bytes(), bottom.to_le_bytes(), y as f32 / area.height as f32);
            let cover = |x: i32| {
                let inset = |at: i32, length: i32| at.min(length - 1 - at) as f32 + 0.5;
                let (across, down) = (inset(x, area.width), inset(y, area.height));
                let depth = match across < radius && down < radius {
                    true => radius - ((radius - across).powi(2) + (radius - down).powi(2)).sqrt(),
                    false => across.min(down),
                };
                (depth + 0.5).clamp(0.0, 1.0) - (depth - stroke + 0.5).clamp(0.0, 1.0)
            };
            let index = |x: i32| (x - start).clamp(0, row.len() as i32) as usize;
            let middle = index(corner)..index(area.width - corner);
            for at in (0..middle.start).chain(middle.end..row.len()) {
                row[at] = mix(row[at], ink, cover(start + at as i32));
            }
            if cover(area.width / 2) > 0.5 {
                row[middle].fill(ink);
            }
        });
    }
}

pub fn mix(under: Pixel, over: Pixel, share: f32) -> Pixel {
    let share = (share * 256.0) as u16;
    std::array::from_fn(|i| ((u16::from(under[i]) * (256 - share) + u16::from(over[i]) * share) >> 8) as u8)
}
