//! Finds lone signs that stand at even steps, in one row or several.

use tenfoot_core::{Region, Result, View};
use tenfoot_vision::components::Components;

use super::stamp::Stamp;
use crate::color::median;
use crate::edges::marked;
use crate::shapes::Shape;

const INK_EDGE: u8 = 44;
/// Strokes this close, across and down, are one sign or one word.
const APART: (i32, i32) = (3, 9);
const TALLEST: i32 = 46;
const LEAST_KEYS: usize = 9;
/// More than any keyboard has, and few enough to compare each with each.
const MOST_SIGNS: usize = 1500;

/// Whatever small things stand by themselves: signs, words and icons.
pub fn signs(picture: View, edges: View, shapes: &[Shape]) -> Result<Vec<Stamp>> {
    let keys: Vec<_> = shapes
        .iter()
        .map(|shape| shape.region)
        .filter(|at| at.width.min(at.height) >= 34 && at.height <= 90)
        .collect();
    let is_a_keys_edge =
        |at: Region| keys.iter().any(|key| key.dilate(4).contains(at) && !key.dilate(-2).contains(at));
    let parts = Components::find(marked(edges, |edge| edge >= INK_EDGE).view(), true)?.parts;
    let mut parts: Vec<_> = parts
        .iter()
        .map(|part| part.region)
        .filter(|at| at.height <= TALLEST && at.width <= 500 && at.height > 2 && !is_a_keys_edge(*at))
        .collect();
    parts.sort_by_key(|at| at.x);
    let mut signs: Vec<Region> = Vec::new();
    for mut part in parts {
        let joins = |sign: &Region, part: Region| {
            let reach = Region::new(
                part.x - APART.0,
                part.y - APART.1,
                part.width + 2 * APART.0,
                part.height + 2 * APART.1,
            );
            sign.intersect(reach).is_some() && sign.union(part).height <= TALLEST
        };
        while let Some(index) = signs.iter().rposition(|sign| joins(sign, part)) {
            part = part.union(signs.remove(index));
        }
        if signs.len() == MOST_SIGNS {
            return Ok(Vec::new());
        }
        signs.push(part);
    }
    let is_in_a_picture = |at: &Region| {
        shapes.iter().any(|shape| {
            shape.fill.is_none()
                && shape.region.height > 90
                && shape.region.height < 300
                && shape.region.width < 420
                && shape.region.contains(*at)
        })
    };
    Ok(signs.into_iter().filter(|at| !is_in_a_picture(at)).filter_map(|at| Stamp::cut(picture, at)).collect())
}

/// The step between keys, and the rows of the largest such grid.
pub fn rows(signs: &[Stamp]) -> Option<(i32, Vec<Vec<Stamp>>)> {
    let mut narrow: Vec<_> =
        signs.iter().filter(|sign| sign.region.width <= (8 * sign.region.height / 5).max(20)).collect();
    narrow.sort_by_key(|sign| sign.region.centre().0);
    let mut runs = even_runs(&narrow);
    runs.sort_by_key(|(_, run)| std::cmp::Reverse(run.len()));
    let (pitch, seed) = runs.first().filter(|(_, run)| run.len() >= 3)?;
    let pitch = *pitch;

    let mut rows = vec![seed.clone()];
    let bounds = |row: &[&Stamp]| row.iter().map(|sign| sign.region).reduce(Region::union);
    while let Some(index) = runs.iter().position(|(other, run)| {
        let is_new = run.iter().all(|sign| rows.iter().flatten().all(|known| known.region != sign.region));
        let adjoins = |row: &Vec<&Stamp>| {
            bounds(row).zip(bounds(run)).is_some_and(|(a, b)| a.dilate(pitch).intersect(b).is_some())
        };
        is_new && 6 * (other - pitch).abs() <= pitch && rows.iter().any(adjoins)
    }) {
        rows.push(runs[index].1.clone());
    }
    rows.sort_by_key(|row| (middle(row), row[0].region.x));
    (rows.iter().map(Vec::len).sum::<usize>() >= LEAST_KEYS)
        .then(|| (pitch, rows.into_iter().map(|row| row.into_iter().cloned().collect()).collect()))
}

fn middle(row: &[&Stamp]) -> i32 {
    median(row.iter().map(|sign| sign.region.centre().1)).unwrap_or(0)
}

/// Each run of three or more, with its step. `signs` go from left to right.
fn even_runs<'a>(signs: &[&'a Stamp]) -> Vec<(i32, Vec<&'a Stamp>)> {
    let x = |sign: &Stamp| sign.region.centre().0;
    // Quotes sit high and commas low, so a row is some way either side of its letters.
    let mut bands: Vec<Vec<&Stamp>> = Vec::new();
    for &sign in signs {
        let distance = |band: &Vec<&Stamp>| {
            (middle(&band[band.len().saturating_sub(5)..]) - sign.region.centre().1).abs()
        };
        let reachable = |band: &&mut Vec<&Stamp>| {
            distance(band) <= 22 && band.last().is_some_and(|last| (12..=260).contains(&(x(sign) - x(last))))
        };
        match bands.iter_mut().filter(reachable).min_by_key(|band| distance(band)) {
            Some(band) => band.push(sign),
            None => bands.push(vec![sign]),
        }
    }
    let mut runs = Vec::new();
    for band in bands {
        let Some(pitch) = median(band.windows(2).map(|pair| x(pair[1]) - x(pair[0]))) else { continue };
        // A step of two passes over a key that could not be seen.
        let in_step = |a: &&Stamp, b: &&Stamp| {
            [1, 2].iter().any(|steps| 7 * (x(b) - x(a) - steps * pitch).abs() <= 2 * pitch)
        };
        for run in band.chunk_by(in_step) {
            let single = run.windows(2).filter(|pair| 2 * (x(pair[1]) - x(pair[0])) < 3 * pitch).count();
            let height = median(run.iter().map(|sign| sign.region.height)).unwrap_or(0);
            if run.len() >= 3
                && 4 * single >= 3 * (run.len() - 1)
                && (13 * height / 10..=140).contains(&pitch)
            {
                runs.push((pitch, run.to_vec()));
            }
        }
    }
    runs
}
