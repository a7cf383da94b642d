//! What characters look like in a plain font. OCR engines lean on words, and so are poor at lone signs.

use std::sync::LazyLock;

use fontdue::{Font, FontSettings};
use tenfoot_core::Region;

use super::stamp::{Outline, Stamp};

const EM: f32 = 40.0;
const RARE: &str = "£€¥¢§©®°¿¡«»×÷±·àáâäãåæçèéêëìíîïñòóôöõøùúûüýßœÀÁÂÄÃÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÖÕØÙÚÛÜŒ";

/// Lengths are in ems.
pub struct Glyph {
    pub character: char,
    /// Its top and bottom, upwards from the baseline.
    pub top: f32,
    pub bottom: f32,
    /// The room that it leaves on its left and on its right.
    pub bearings: (f32, f32),
    outline: Outline,
    aspect: f32,
    /// Added to its cost, so that a smudged "e" is not taken for "é".
    rarity: f32,
}

impl Glyph {
    pub fn height(&self) -> f32 {
        self.top - self.bottom
    }
}

pub static GLYPHS: LazyLock<Vec<Glyph>> = LazyLock::new(|| {
    let settings = FontSettings { load_substitutions: false, ..FontSettings::default() };
    Font::from_bytes(notosans::REGULAR_TTF, settings).map_or_default(|font| glyphs(&font))
});

fn glyphs(font: &Font) -> Vec<Glyph> {
    // `ink` may alter what is drawn, given the shares across and down of a point.
    let draw = |character: char, like: char, ink: &dyn Fn(f32, f32, f32) -> f32| {
        let (metrics, pixels) = font.rasterize(like, EM);
        let (width, height) = (metrics.width as i32, metrics.height as i32);
        let stamp = Stamp::new(Region::new(0, 0, width, height), |x, y| {
            ink(
                f32::from(pixels[(y * width + x) as usize]) / 255.0,
                x as f32 / width as f32,
                y as f32 / height as f32,
            )
        })?;
        let (top, at) = (metrics.ymin + height, stamp.region);
        Some(Glyph {
            character,
            top: (top - at.y) as f32 / EM,
            bottom: (top - at.bottom()) as f32 / EM,
            bearings: (
                (metrics.xmin + at.x) as f32 / EM,
                (metrics.advance_width - (metrics.xmin + at.right()) as f32) / EM,
            ),
            outline: stamp.outline(),
            aspect: stamp.aspect(),
            rarity: if character.is_ascii() { 0.0 } else { 0.05 },
        })
    };
    let plain = |ink, _, _| ink;
    let usual = ('!'..='~').chain(RARE.chars()).map(|character| draw(character, character, &plain));
    // Forms that other fonts have.
    let others = [
        draw('I', 'l', &|ink, _, down| if down < 0.05 { 0.0 } else { ink }),
        draw('a', 'ɑ', &plain),
        draw('J', 'U', &|ink, across, down| if across < 0.5 && down < 0.68 { 0.0 } else { ink }),
        draw('1', 'Z', &|_, across, down| {
            f32::from(
                (0.4..0.62).contains(&across) || down > 0.88 || (across < 0.5 && (0.04..0.2).contains(&down)),
            )
        }),
        draw('l', 'L', &|ink, across, _| if across > 0.55 { 0.0 } else { ink }),
        draw('0', 'O', &plain),
        draw('\'', '’', &plain),
        draw('"', '”', &plain),
    ];
    let other = |glyph: Glyph| Glyph { rarity: 0.02, ..glyph };
    usual.flatten().chain(others.into_iter().flatten().map(other)).collect()
}

pub fn glyph(character: char) -> Option<&'static Glyph> {
    GLYPHS.iter().find(|glyph| glyph.character == character)
}

/// How unlike each of `GLYPHS` a stamp is, by its shape alone.
pub fn shape_costs(stamp: &Stamp) -> Vec<f32> {
    let (outline, aspect) = (stamp.outline(), stamp.aspect());
    // A few pixels across have no shape to speak of, only proportions.
    let detail = (stamp.region.width.min(stamp.region.height) as f32 / 8.0).clamp(0.35, 1.0);
    let cost = |glyph: &Glyph| {
        detail * outline.difference(&glyph.outline)
            + 0.4 * ((aspect - glyph.aspect).abs() - 0.08).max(0.0)
            + glyph.rarity
    };
    GLYPHS.iter().map(cost).collect()
}

/// Whether a stamp may be this character, in either case, rather than an icon that was read as it.
pub fn resembles(stamp: &Stamp, character: char) -> bool {
    let costs = shape_costs(stamp).into_iter().zip(GLYPHS.iter());
    let own =
        costs.filter(|(_, glyph)| glyph.character.eq_ignore_ascii_case(&character)).map(|(cost, _)| cost);
    own.reduce(f32::min).is_none_or(|cost| cost < 0.2)
}
