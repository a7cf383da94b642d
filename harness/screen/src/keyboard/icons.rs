//! The usual pictures on a keyboard's special keys.

use tenfoot_core::Region;

use super::stamp::Stamp;
use crate::color::places;

/// The label that such a key would have in words.
pub fn name(stamp: &Stamp) -> Option<&'static str> {
    let (width, height) = (stamp.region.width as f32, stamp.region.height as f32);
    let follows = |spans: &[(f32, f32, f32)]| {
        let near = |&(down, left, right): &(f32, f32, f32)| {
            stamp
                .row_span(down)
                .is_some_and(|span| (span.0 - left).abs() < 0.14 && (span.1 - right).abs() < 0.14)
        };
        spans.iter().all(near)
    };
    let widest = (3..=7)
        .filter_map(|tenth| stamp.row_span(tenth as f32 / 10.0))
        .map(|(left, right)| right - left)
        .fold(0.0, f32::max);
    let is_stem = |down| {
        stamp
            .row_span(down)
            .is_some_and(|(left, right)| (0.15..0.45).contains(&left) && (left + right - 1.0).abs() < 0.12)
    };
    let at = stamp.region;
    let is_open_on_top = places(Region::new(at.x + at.width / 5, at.y, 3 * at.width / 5, at.height / 3 + 1))
        .all(|(x, y)| stamp.at(x, y) < 0.3);
    let is_bar = width > 4.0 * height && (8.0..34.0).contains(&height) && stamp.density() > 0.9;
    if is_bar
        || (width > 2.2 * height
            && height >= 5.0
            && is_open_on_top
            && follows(&[(0.1, 0.0, 1.0), (0.95, 0.0, 1.0)]))
    {
        Some("(space)")
    } else if height < 11.0 {
        None
    } else if (1.15..2.0).contains(&(width / height))
        && (follows(&[(0.08, 0.28, 0.97), (0.5, 0.0, 1.0), (0.92, 0.28, 0.97)])
            || follows(&[(0.1, 0.27, 0.42), (0.5, 0.0, 1.0), (0.9, 0.27, 0.42)]))
    {
        Some("(delete)")
    } else {
        let is_arrow = follows(&[(0.04, 0.43, 0.57), (0.25, 0.26, 0.74)])
            && widest > 0.9
            && is_stem(0.78)
            && is_stem(0.93);
        ((0.6..1.4).contains(&(width / height)) && is_arrow).then_some("(shift)")
    }
}
