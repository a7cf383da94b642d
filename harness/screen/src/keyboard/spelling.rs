//! Names the signs on a keyboard, by their shapes, their sizes, and the orders that keyboards have.

use super::alphabet::{GLYPHS, shape_costs};
use super::stamp::Stamp;

const ORDERS: [&str; 8] = [
    "abcdefghijklmnopqrstuvwxyz",
    "01234567890",
    "qwertyuiopasdfghjklzxcvbnm",
    "qwertzuiop",
    "yxcv",
    "azertyuiopqsdfghjklm",
    "wxcv",
    "!@#$%^&*()_+",
];
const IN_ORDER: f32 = 0.13;
/// Past this, a sign is none of the characters.
const MOST_COST: f32 = 0.5;

pub struct Spelling {
    /// The size of the font.
    pub em: f32,
    /// For each row, its baseline and its characters.
    pub rows: Vec<(f32, Vec<Option<char>>)>,
}

/// What a sign costs as each glyph, where the row has this size and baseline.
fn placed<'a>(
    stamp: &'a Stamp,
    shapes: &'a [f32],
    em: f32,
    baseline: Option<f32>,
) -> impl Iterator<Item = f32> + 'a {
    let (top, bottom) = (stamp.region.y as f32, stamp.region.bottom() as f32);
    let off = move |pixels: f32, ems: f32| ((pixels / em - ems).abs() - 0.04).max(0.0);
    shapes.iter().zip(GLYPHS.iter()).map(move |(shape, glyph)| {
        shape
            + baseline.map_or(1.2 * off(bottom - top, glyph.height()), |line| {
                0.8 * (off(line - top, glyph.top) + off(line - bottom, glyph.bottom))
            })
    })
}

fn best(values: impl Iterator<Item = f32>, cost: impl Fn(f32) -> f32) -> f32 {
    values
        .map(|value| (cost(value), value))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(0.0, |(_, value)| value)
}

pub fn spell(rows: &[Vec<Stamp>]) -> Spelling {
    let shapes: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(shape_costs).collect()).collect();
    let row_cost = |row: usize, em, baseline| -> f32 {
        rows[row]
            .iter()
            .zip(&shapes[row])
            .map(|(stamp, shapes)| placed(stamp, shapes, em, baseline).fold(MOST_COST, f32::min))
            .sum()
    };
    let tallest = rows.iter().flatten().map(|stamp| stamp.region.height).max().unwrap_or(1) as f32;
    let em = best((0..18).map(|step| tallest * 0.65 * 1.045f32.powi(step)), |em| {
        (0..rows.len()).map(|row| row_cost(row, em, None)).sum()
    });
    let baseline = |row: usize| {
        let middle =
            crate::color::median(rows[row].iter().map(|stamp| stamp.region.centre().1)).unwrap_or(0) as f32;
        best((-(0.2 * em) as i32..=(0.6 * em) as i32).map(|below| middle + below as f32), |line| {
            row_cost(row, em, Some(line))
        })
    };
    let baselines: Vec<_> = (0..rows.len()).map(baseline).collect();
    let signs = (0..rows.len()).flat_map(|row| (0..rows[row].len()).map(move |column| (row, column)));
    let costs: Vec<Vec<f32>> = signs
        .map(|(row, column)| {
            placed(&rows[row][column], &shapes[row][column], em, Some(baselines[row])).collect()
        })
        .collect();
    let mut characters = without_repeats(&costs, likeliest(&costs)).into_iter();
    Spelling {
        em,
        rows: baselines
            .into_iter()
            .zip(rows)
            .map(|(line, row)| (line, characters.by_ref().take(row.len()).collect()))
            .collect(),
    }
}

fn follows(before: char, after: char) -> bool {
    let pair = [before, after].map(|c| c.to_ascii_lowercase() as u8);
    let same_case = before.is_uppercase() == after.is_uppercase() && before.is_ascii() && after.is_ascii();
    same_case && ORDERS.iter().any(|order| order.as_bytes().windows(2).any(|window| window == pair))
}

/// The cheapest reading of all signs in turn, by Viterbi's method: each one's glyph, and what it cost in its place.
fn likeliest(costs: &[Vec<f32>]) -> Vec<(usize, f32)> {
    const CANDIDATES: usize = 10;
    let bonus = |before: usize, after: usize| {
        if follows(GLYPHS[before].character, GLYPHS[after].character) { IN_ORDER } else { 0.0 }
    };
    let mut paths: Vec<(f32, Vec<usize>)> = vec![(0.0, Vec::new())];
    for costs in costs {
        let mut candidates: Vec<usize> = (0..costs.len()).collect();
        candidates.sort_by(|&a, &b| costs[a].total_cmp(&costs[b]));
        let extend = |&glyph: &usize| {
            let total = |(total, path): &(f32, Vec<usize>)| {
                total - path.last().map_or(0.0, |&last| bonus(last, glyph))
            };
            let before = paths.iter().min_by(|a, b| total(a).total_cmp(&total(b)))?;
            Some((total(before) + costs[glyph], [&before.1[..], &[glyph]].concat()))
        };
        paths = candidates.iter().take(CANDIDATES).filter_map(extend).collect();
    }
    let path = paths.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or_default(|(_, path)| path);
    let support = |index: usize| {
        path[index.saturating_sub(1)..path.len().min(index + 2)]
            .windows(2)
            .map(|pair| bonus(pair[0], pair[1]))
            .sum::<f32>()
    };
    path.iter().enumerate().map(|(index, &glyph)| (glyph, costs[index][glyph] - support(index))).collect()
}

/// No character is on two keys. The surer sign keeps it, and the other takes its next best if that is close.
fn without_repeats(costs: &[Vec<f32>], reading: Vec<(usize, f32)>) -> Vec<Option<char>> {
    let mut order: Vec<usize> = (0..reading.len()).collect();
    order.sort_by(|&a, &b| reading[a].1.total_cmp(&reading[b].1));
    let mut characters = vec![None; costs.len()];
    let mut displaced = Vec::new();
    for sign in order.into_iter().filter(|&sign| reading[sign].1 < MOST_COST) {
        match Some(GLYPHS[reading[sign].0].character) {
            taken if characters.contains(&taken) => displaced.push(sign),
            free => characters[sign] = free,
        }
    }
    for sign in displaced {
        let free =
            GLYPHS.iter().zip(&costs[sign]).filter(|(glyph, _)| !characters.contains(&Some(glyph.character)));
        let next = free
            .min_by(|a, b| a.1.total_cmp(b.1))
            .filter(|(_, cost)| **cost < (reading[sign].1 + 0.12).min(MOST_COST));
        characters[sign] = next.map(|(glyph, _)| glyph.character);
    }
    characters
}
