//! Finds a dialog, so that what lies behind it can be left out.

use tenfoot_core::{Region, View};

use crate::color::median;
use crate::shapes::Shape;
use crate::text::Text;

/// Behind a dialog, nothing is brighter than this share of the dialog's brightest.
const DIMMED: f32 = 0.72;

pub fn dialog(picture: View, texts: &[Text], shapes: &[Shape]) -> Option<Region> {
    over_a_dimmed_screen(picture, texts, shapes)
        .or_else(|| in_the_middle(picture.size().region(), texts, shapes))
}

fn share(region: Region, whole: Region) -> f32 {
    region.size().area() as f32 / whole.size().area() as f32
}

fn over_a_dimmed_screen(picture: View, texts: &[Text], shapes: &[Shape]) -> Option<Region> {
    let whole = picture.size().region();
    let brightness =
        |pixel: &[u8; 3]| ((u16::from(pixel[0]) + 2 * u16::from(pixel[1]) + u16::from(pixel[2])) / 4) as u8;
    let rows = || picture.rows().enumerate().step_by(2).map(|(y, row)| (y as i32, row.as_chunks::<3>().0));
    let peak = rows().filter_map(|(_, row)| row.iter().map(brightness).max()).max()?;
    let is_bright = |pixel: &[u8; 3]| brightness(pixel) > (DIMMED * f32::from(peak)) as u8;
    let spans = rows().filter_map(|(y, row)| {
        Some(Region::from_extents(
            row.iter().position(is_bright)? as i32,
            y,
            row.iter().rposition(is_bright)? as i32 + 1,
            y + 1,
        ))
    });
    let lit = spans.reduce(Region::union)?;

    let spans_it = |shape: &&Shape| {
        shape.region.x <= lit.x + 4
            && shape.region.right() >= lit.right() - 4
            && shape.region.intersect(lit).is_some()
    };
    let drawn = shapes.iter().filter(spans_it).min_by_key(|shape| shape.region.width);
    // Its edge may be too faint to find, or run into something behind it.
    [drawn, None].into_iter().find_map(|drawn| around(lit, drawn, peak, whole, texts, shapes))
}

/// The dialog around what is `lit`, if the rest is dim enough beside the brightest pixel, `peak`.
fn around(
    lit: Region,
    drawn: Option<&Shape>,
    peak: u8,
    whole: Region,
    texts: &[Text],
    shapes: &[Shape],
) -> Option<Region> {
    let mut panel = drawn.map_or(lit.dilate(32).intersect(whole)?, |shape| shape.region);
    // A dialog may be drawn as a header and a body, or as a stack of rows, all of one width.
    let as_wide = |at: &Region| (at.x - panel.x).abs() <= 6 && (at.right() - panel.right()).abs() <= 6;
    let parts: Vec<_> = shapes.iter().map(|shape| shape.region).filter(as_wide).collect();
    while let Some(part) = parts
        .iter()
        .find(|part| !panel.contains(**part) && part.dilate(12).intersect(panel.union(lit)).is_some())
    {
        panel = panel.union(*part);
    }
    let panel = panel.union(lit);
    // Its buttons reach beyond their bright labels.
    let panel = shapes
        .iter()
        .map(|shape| shape.region)
        .filter(|at| at.width < panel.width && at.height < 100 && panel.holds(at.centre()))
        .fold(panel, Region::union);
    let inside = texts.iter().filter(|text| panel.contains(text.region)).count();
    let behind = texts.iter().filter(|text| panel.intersect(text.region).is_none());
    // One bright row among grey ones is no dialog, so a slight dimming needs more to go on.
    let most_contrast = match drawn {
        Some(_) if inside >= 3 && panel.height >= 120 => DIMMED,
        Some(_) => 0.55,
        None if 3 * panel.width < 2 * whole.width && 3 * panel.height < 2 * whole.height => 0.3,
        None => return None,
    };
    let is_dimmed =
        median(behind.map(Text::contrast)).is_some_and(|contrast| contrast < most_contrast * f32::from(peak));
    let is_placed =
        (panel.centre().0 - whole.centre().0).abs() < whole.width / 10 || 5 * panel.height > 4 * whole.height;
    (inside >= 2
        && is_dimmed
        && is_placed
        && panel.height >= 88
        && (0.025..0.88).contains(&share(panel, whole)))
    .then_some(panel)
}

/// A plain box of some size, alone in the middle, with a heading and more.
fn in_the_middle(whole: Region, texts: &[Text], shapes: &[Shape]) -> Option<Region> {
    let is_dialog = |shape: &&Shape| {
        let (at, (x, y)) = (shape.region, shape.region.centre());
        let centred = (x - whole.centre().0).abs() < whole.width / 25
            && (y - whole.centre().1).abs() < whole.height / 10;
        let inside = texts.iter().filter(|text| {
            at.contains(text.region) && shape.fill.is_some_and(|fill| fill.distance(text.paper) < 20.0)
        });
        let has_twin = shapes.iter().any(|other| {
            other.region.intersect(at).is_none()
                && 3 * other.region.width > 2 * at.width
                && 3 * other.region.height > 2 * at.height
        });
        centred
            && (0.08..0.45).contains(&share(at, whole))
            && at.width < 3 * whole.width / 4
            && inside.count() >= 2
            && !has_twin
    };
    shapes.iter().rfind(is_dialog).map(|shape| shape.region)
}
