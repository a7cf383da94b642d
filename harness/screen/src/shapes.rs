//! The boxes on a screen: buttons, highlights, tiles and panels, round or square.

use tenfoot_core::{Region, Result, View};
use tenfoot_vision::components::Components;

use crate::color::{Color, median};
use crate::edges::marked;
use crate::text::Text;

/// Gradients and compression noise stay under this. A picture's outline is looked for at both strengths, since a
/// shadow joins it to its neighbours at the first.
const FAINT_EDGE: u8 = 11;
const CLEAR_EDGE: u8 = 28;
const SMALLEST: (i32, i32) = (22, 20);
/// Boxes whose sides are all this close are one: a tile and its border.
const BORDER: i32 = 11;
const MOST_SHAPES: usize = 400;

type Point = (i32, i32);

#[derive(Debug, Clone)]
pub struct Shape {
    pub region: Region,
    /// Its colour, unless it is a picture.
    pub fill: Option<Color>,
    /// The colour of a line around it, and how much that stands out.
    pub outline: Option<(Color, f32)>,
    /// False if it is only the space between other things.
    pub is_closed: bool,
    /// The colour of what it lies on.
    pub ground: Color,
}

impl Shape {
    fn at(picture: View, region: Region, fill: Option<Color>) -> Self {
        let outline = outline(picture, region);
        let is_closed = outline.is_some() || steps(picture, region, 4).iter().all(|&step| step >= 7.0);
        Self { region, fill, outline, is_closed, ground: Color::around(picture, region.dilate(3)) }
    }

    /// The box behind a text, for those that gloss, a gradient or noise has kept from being found whole.
    pub fn behind(picture: View, edges: View, text: &Text) -> Option<Self> {
        let (at, whole) = (text.region.dilate(3), picture.size().region());
        let is_edge = |(x, y): (i32, i32)| !whole.holds((x, y)) || edges.row(y as usize)[x as usize] >= 18;
        // Goes outwards until all three probes meet an edge at once, which an icon or a value does not bring about.
        let reach = |probes: [(i32, i32); 3], (dx, dy): (i32, i32), most: i32| {
            (0..most).find(|step| probes.iter().all(|(x, y)| is_edge((x + step * dx, y + step * dy))))
        };
        let (across, down) = ([at.x, at.centre().0, at.right() - 1], [at.y, at.centre().1, at.bottom() - 1]);
        let most = (2.2 * text.font) as i32;
        let region = Region::from_extents(
            at.x - reach(down.map(|y| (at.x, y)), (-1, 0), 400)?,
            at.y - reach(across.map(|x| (x, at.y)), (0, -1), most)?,
            at.right() + reach(down.map(|y| (at.right(), y)), (1, 0), whole.width)?,
            at.bottom() + reach(across.map(|x| (x, at.bottom())), (0, 1), most)?,
        );
        let region = region.intersect(whole).filter(|region| region.width < whole.width)?;
        steps(picture, region, 5)
            .iter()
            .all(|&step| step >= 20.0)
            .then(|| Self::at(picture, region, Some(text.paper)))
    }
}

/// How much the colour changes across each side. The screen's edge counts as a full change.
fn steps(picture: View, region: Region, depth: i32) -> [f32; 4] {
    along_sides(region, 5, 0.7).map(|(points, (dx, dy))| {
        let step = |&(x, y): &(i32, i32)| match (x - depth * dx, y - depth * dy) {
            outside if picture.size().region().holds(outside) => {
                Color::at(picture, outside.0, outside.1).distance(Color::at(picture, x + 3 * dx, y + 3 * dy))
            }
            _ => 255.0,
        };
        median(points.iter().map(step)).unwrap_or(0.0)
    })
}

/// The smallest come first.
pub fn find(picture: View, edges: View) -> Result<Vec<Shape>> {
    let whole = picture.size().region();
    let mut found: Vec<(Region, Option<Color>)> = Vec::new();
    for least in [FAINT_EDGE, CLEAR_EDGE] {
        let flat = Components::find(marked(edges, |edge| edge < least).view(), false)?;
        for (index, part) in flat.parts.iter().enumerate() {
            let (is_in, at) = (flat.membership(index), part.region);
            if is_box_sized(at, whole) && sides(at, &is_in).iter().all(|&covered| covered >= 0.6) {
                let is_solid = 5 * part.pixels as usize > at.size().area();
                let fill = if least == FAINT_EDGE {
                    is_solid.then(|| inside(picture, at, &is_in))
                } else {
                    plain_color(picture, at)
                };
                // At the second strength, most of any picture is flat.
                found.extend(
                    (least == FAINT_EDGE || fill.is_some())
                        .then_some((at.dilate(1).intersect(whole).unwrap_or(at), fill)),
                );
            }
        }
        let lines = Components::find(marked(edges, |edge| edge >= least).view(), true)?;
        for (index, part) in lines.parts.iter().enumerate() {
            let is_large =
                part.region.width.min(part.region.height) >= 36 && is_box_sized(part.region, whole);
            if is_large && is_outlined(sides(part.region, &lines.membership(index))) {
                let region = trimmed(part.region, edges, least).dilate(-1);
                found.push((region, plain_color(picture, region)));
            }
        }
    }
    found.sort_by_key(|(region, _)| std::cmp::Reverse(region.size().area()));
    found.truncate(MOST_SHAPES);

    let mut shapes: Vec<Shape> = Vec::new();
    for (region, fill) in found {
        let is_same = |shape: &&mut Shape| {
            region.dilate(BORDER.min(region.height / 3)).contains(shape.region)
                && shape.region.dilate(2).contains(region)
        };
        match shapes.iter_mut().rev().find(is_same) {
            Some(shape) => shape.fill = fill.or(shape.fill),
            None => shapes.push(Shape::at(picture, region, fill)),
        }
    }
    for shape in &mut shapes {
        shape.outline.take_if(|(color, _)| shape.fill.is_some_and(|fill| fill.distance(*color) < 30.0));
    }
    // Compression smears a strong colour over the gap to the next button, which makes the two look like one picture.
    let buttons: Vec<_> = shapes
        .iter()
        .filter(|shape| shape.fill.is_some() && shape.is_closed)
        .map(|shape| shape.region)
        .collect();
    shapes.retain(|shape| {
        let inside: Vec<_> = buttons
            .iter()
            .filter(|at| shape.region.dilate(4).contains(**at) && **at != shape.region)
            .map(|at| at.size().area())
            .collect();
        let are_alike =
            inside.iter().max().zip(inside.iter().min()).is_some_and(|(most, least)| *most < 3 * least);
        shape.fill.is_some()
            || inside.len() < 2
            || !are_alike
            || 10 * inside.iter().sum::<usize>() < 7 * shape.region.size().area()
    });
    shapes.reverse();
    Ok(shapes)
}

fn is_box_sized(region: Region, whole: Region) -> bool {
    region.width >= SMALLEST.0
        && region.height >= SMALLEST.1
        && 10 * region.size().area() < 9 * whole.size().area()
}

/// A picture may melt into the page along one side.
fn is_outlined(mut covered: [f32; 4]) -> bool {
    covered.sort_by(f32::total_cmp);
    covered[0] >= 0.25 && covered[1] >= 0.7 && covered[2] >= 0.9
}

/// Points along the middle of the top, bottom, left and right, each with the step that leads inwards.
fn along_sides(at: Region, count: i32, share: f32) -> [(Vec<Point>, Point); 4] {
    let spread = |start: i32, length: i32| {
        (0..count).map(move |n| {
            start + (length as f32 * (0.5 + share * ((n as f32 + 0.5) / count as f32 - 0.5))) as i32
        })
    };
    let across = |y| spread(at.x, at.width).map(|x| (x, y)).collect();
    let down = |x| spread(at.y, at.height).map(|y| (x, y)).collect();
    [
        (across(at.y), (0, 1)),
        (across(at.bottom() - 1), (0, -1)),
        (down(at.x), (1, 0)),
        (down(at.right() - 1), (-1, 0)),
    ]
}

/// How much of each side of its bounding box a part reaches. The depth allows for a circle.
fn sides(at: Region, is_in: &impl Fn(i32, i32) -> bool) -> [f32; 4] {
    const SAMPLES: i32 = 16;
    let depth = (at.width.min(at.height) / 9).clamp(3, 7);
    along_sides(at, SAMPLES, 0.6).map(|(points, (dx, dy))| {
        let reached = |&&(x, y): &&(i32, i32)| (0..depth).any(|step| is_in(x + step * dx, y + step * dy));
        points.iter().filter(reached).count() as f32 / SAMPLES as f32
    })
}

/// Noise can join a heading to the tile below it. This moves each side in, as far as a straight edge.
fn trimmed(at: Region, edges: View, least: u8) -> Region {
    const SAMPLES: i32 = 24;
    let most = (at.width.min(at.height) / 4).min(44);
    let [top, bottom, left, right] = along_sides(at, SAMPLES, 0.7).map(|(points, (dx, dy))| {
        let on_edge = |depth: i32| {
            points
                .iter()
                .filter(|(x, y)| edges.row((y + depth * dy) as usize)[(x + depth * dx) as usize] >= least)
                .count()
        };
        (0..most)
            .find(|&depth| on_edge(depth) as i32 >= SAMPLES - 2)
            .filter(|_| at.width.min(at.height) > 70)
            .unwrap_or(0)
    });
    Region::from_extents(at.x + left, at.y + top, at.right() - right, at.bottom() - bottom)
}

fn grid(at: Region) -> impl Iterator<Item = (i32, i32)> + Clone {
    (0..144)
        .map(move |n| (at.x + at.width * (2 * (n % 12) + 1) / 24, at.y + at.height * (2 * (n / 12) + 1) / 24))
}

/// The colour of most of a region, if it has one.
fn plain_color(picture: View, at: Region) -> Option<Color> {
    let samples = grid(at).map(|(x, y)| Color::at(picture, x, y));
    let usual = Color::median(samples.clone());
    (samples.filter(|sample| sample.distance(usual) <= 16.0).count() >= 72).then_some(usual)
}

fn inside(picture: View, at: Region, is_in: &impl Fn(i32, i32) -> bool) -> Color {
    Color::median(grid(at).filter(|&(x, y)| is_in(x, y)).map(|(x, y)| Color::at(picture, x, y)))
}

/// A thin line of one colour that runs all round, near the region's edge, and stands out on both of its sides.
fn outline(picture: View, region: Region) -> Option<(Color, f32)> {
    const REACH: i32 = 8;
    const LEAST_CONTRAST: f32 = 48.0;
    const SAME: f32 = 36.0;
    // The colours at each depth, for the sides that are on the screen.
    let whole = picture.size().region();
    let sides = along_sides(region, 7, 0.55)
        .into_iter()
        .filter(|(points, (dx, dy))| whole.holds((points[0].0 - dx, points[0].1 - dy)));
    let at_depth = |points: &[(i32, i32)], (dx, dy), depth: i32| -> Vec<Color> {
        points.iter().map(|&(x, y)| Color::at(picture, x + depth * dx, y + depth * dy)).collect()
    };
    let sides: Vec<Vec<Vec<Color>>> = sides
        .map(|(points, step)| (-REACH - 3..=2 * REACH).map(|depth| at_depth(&points, step, depth)).collect())
        .collect();

    // How far a line of this colour, at about this depth, stands out on the weakest side.
    let contrast = |color: Color, depth: usize| {
        let on_side = |side: &Vec<Vec<Color>>| {
            let is_line = |depth: &usize| {
                side[*depth].iter().filter(|sample| sample.distance(color) <= SAME).count() >= 6
            };
            let depth = (depth - 2..=depth + 2).find(is_line)?;
            let furthest = |others: &[Vec<Color>]| {
                let typical = others.iter().map(|samples| Color::median(samples.iter().copied()));
                typical.max_by(|a, b| a.distance(color).total_cmp(&b.distance(color)))
            };
            let (outer, inner) = (
                furthest(&side[depth.saturating_sub(6)..depth])?,
                furthest(&side[depth..side.len().min(depth + REACH as usize + 2)])?,
            );
            // The blur along any edge lies between the colours on its two sides.
            let detour = color.distance(outer) + color.distance(inner) - outer.distance(inner);
            Some(color.distance(outer).min(color.distance(inner)).min(detour))
        };
        sides.iter().map(|side| on_side(side).unwrap_or(0.0)).fold(255.0, f32::min)
    };
    // The gap between a tile and a ring around it is a line too, but has the page's colour.
    let page = Color::around(picture, region.dilate(REACH + 2));
    let first = sides.first().filter(|_| sides.len() >= 3)?;
    let lines =
        (5..=(REACH + 3 + 5) as usize).map(|depth| (Color::median(first[depth].iter().copied()), depth));
    let lines = lines.map(|(color, depth)| (color, contrast(color, depth).min(color.distance(page))));
    lines.filter(|(_, contrast)| *contrast >= LEAST_CONTRAST).max_by(|a, b| a.1.total_cmp(&b.1))
}
