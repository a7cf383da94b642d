//! Things that move by themselves, so that the picture never comes to rest.

use tenfoot_core::clock::Time;

use super::{Palette, SCREEN, artwork, text};
use crate::layout::{RIGHT, Rect, TOP};
use crate::paint::{Color, Shape, mix};

const FILM: &str = "Live";
const PREVIEW: Rect = Rect::new(RIGHT - 320.0, TOP, 320.0, 180.0);
const MARQUEE: Rect = Rect::new(640.0, 32.0, 440.0, 40.0);
const NEWS: &str = "Tonight at nine: a new series from the makers of your favourite dramas";
const NEWS_WIDTH: f64 = 840.0;
const MARQUEE_UNITS_PER_SEC: f64 = 80.0;
/// How much of the backdrop's colour lies over the video behind the menus.
const VEIL: f32 = 0.75;

/// The film, with each of its boxes moved and recoloured.
fn film(time: Time, place: impl Fn(Rect) -> Rect, tint: impl Fn(Color) -> Color) -> Vec<Shape> {
    let mut shapes = artwork::film(FILM, time);
    for shape in &mut shapes {
        if let Shape::Box { rect, radius, top, bottom, .. } = shape {
            let placed = place(*rect);
            (*rect, *radius, *top, *bottom) =
                (placed, *radius * placed.w / rect.w, tint(*top), tint(*bottom));
        }
    }
    shapes
}

pub fn video_behind(palette: &Palette, time: Time) -> Vec<Shape> {
    let veil = palette.backdrop.0.to_le_bytes();
    film(time, |rect| rect, |color| Color::from_le_bytes(mix(color.to_le_bytes(), veil, VEIL)))
}

/// A small picture at full strength, in the space beside a list.
pub fn preview(time: Time) -> Vec<Shape> {
    let scale = PREVIEW.w / SCREEN.w;
    let place =
        |r: Rect| Rect::new(r.x * scale, r.y * scale, r.w * scale, r.h * scale).shift(PREVIEW.x, PREVIEW.y);
    [vec![Shape::Clip(PREVIEW)], film(time, place, |color| color), vec![Shape::Clip(SCREEN)]].concat()
}

pub fn marquee(palette: &Palette, time: Time) -> [Shape; 4] {
    let x = MARQUEE.x - (time * MARQUEE_UNITS_PER_SEC).rem_euclid(NEWS_WIDTH).round() as f32;
    let news = |x| text(NEWS, (x, MARQUEE.centre().1), 22.0, palette.faint_ink).into();
    [Shape::Clip(MARQUEE), news(x), news(x + NEWS_WIDTH as f32), Shape::Clip(SCREEN)]
}

pub fn cursor(time: Time) -> &'static str {
    if time.rem_euclid(1.0) < 0.5 { "|" } else { "" }
}
