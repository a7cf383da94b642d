//! The ways in which each element could be showing the focus, and how unlike its neighbours that makes it.

use super::Look;
use crate::color::{Color, median};
use crate::element::Element;
use crate::{Direction, Sight};

const MOST_PEERS: usize = 3;

#[derive(Debug, Clone, Copy)]
pub struct Cue {
    pub look: Look,
    /// From 0, like its neighbours, to 1.
    pub oddness: f32,
}

impl Cue {
    /// Text colour also marks headings and chosen tabs, so it counts for less.
    pub fn weighted(self) -> f32 {
        self.oddness * if matches!(self.look, Look::TextColor(_)) { 0.55 } else { 1.0 }
    }
}

pub fn cues(sight: &Sight) -> Vec<Vec<Cue>> {
    let of = |index: usize| {
        let element = &sight.elements[index];
        let lines = [Direction::Down, Direction::Right].map(|direction| {
            let near = |direction| {
                sight.layout.beyond(index, direction).filter(|&peer| !sight.is_faint(peer)).take(MOST_PEERS)
            };
            let peers =
                near(direction).chain(near(direction.opposite())).filter(|&peer| sight.title != Some(peer));
            (direction, peers.map(|peer| &sight.elements[peer]).collect::<Vec<_>>())
        });
        let best = |oddness: &dyn Fn(Direction, &[&Element]) -> f32| {
            lines
                .iter()
                .filter(|(_, peers)| !peers.is_empty())
                .map(|(direction, peers)| oddness(*direction, peers))
                .fold(0.0, f32::max)
        };
        let (mut cues, has_peers) = (Vec::new(), lines.iter().any(|(_, peers)| !peers.is_empty()));
        if let Some(color) = element.background() {
            // Plain tiles come in all colours, so one is odd only against all others of its size.
            let is_like = |other: &&Element| {
                other.is_tall()
                    && other.region != element.region
                    && 3 * (other.region.width - element.region.width).abs() < element.region.width
            };
            let tiles: Vec<_> = sight.elements.iter().filter(is_like).collect();
            let oddness = match element.fill().is_some() && element.is_tall() && tiles.len() >= 2 && has_peers
            {
                true => odd_fill(element, color, &tiles),
                false => best(&|_, peers| odd_fill(element, color, peers)).max(lone_fill(element)),
            };
            let twins = sight
                .elements
                .iter()
                .filter(|other| other.fill().is_some_and(|fill| fill.distance(color) < 12.0));
            cues.extend(
                (element.fill().is_some() || oddness > 0.0)
                    .then(|| Cue { look: Look::Fill(color), oddness: oddness / twins.count().max(1) as f32 }),
            );
        }
        if let Some((color, contrast)) = outline(element) {
            let twins = sight
                .elements
                .iter()
                .filter_map(outline)
                .filter(|(other, _)| other.distance(color) < 40.0)
                .count();
            let support = if has_peers { 1.0 } else { 0.4 };
            cues.push(Cue {
                look: Look::Outline(color),
                oddness: ramp(contrast, 30.0, 130.0) * support / (twins * twins) as f32,
            });
        }
        let is_as_large = |peer: &&Element| {
            peer.shape.is_some()
                && peer.region.height >= element.region.height - 3
                && (peer.region.width - element.region.width).abs() <= 3
        };
        let has_its_equal = lines.iter().any(|(_, peers)| peers.iter().any(is_as_large));
        let larger = best(&|direction, peers| odd_size(element, direction, peers));
        cues.extend(
            (larger > 0.0 && !has_its_equal).then_some(Cue { look: Look::Enlarged, oddness: larger }),
        );
        if let Some(label) = &element.label {
            let twins = sight
                .elements
                .iter()
                .filter_map(|other| other.label.as_ref())
                .filter(|other| other.ink.distance(label.ink) < 24.0);
            let oddness = best(&|_, peers| odd_ink(element, peers)) / (twins.count() as f32).sqrt();
            cues.push(Cue { look: Look::TextColor(label.ink), oddness });
        }
        cues
    };
    let mut cues: Vec<_> = (0..sight.elements.len())
        .map(|index| if sight.is_faint(index) { Vec::new() } else { of(index) })
        .collect();
    // What is merely chosen, such as the open tab, has a weaker fill than the focus.
    let is_odd_fill = |cue: &Cue| matches!(cue.look, Look::Fill(_)) && cue.oddness > 0.3;
    let odd =
        (0..cues.len()).filter(|&index| cues[index].iter().any(is_odd_fill) && sight.title != Some(index));
    let strongest = odd.map(|index| prominence(&sight.elements[index])).fold(1.0, f32::max);
    for (cues, element) in
        cues.iter_mut().zip(&sight.elements).filter(|(_, element)| element.fill().is_some())
    {
        for cue in cues.iter_mut().filter(|cue| matches!(cue.look, Look::Fill(_))) {
            cue.oddness *= (prominence(element) / strongest).clamp(0.4, 1.0);
        }
    }
    cues
}

fn outline(element: &Element) -> Option<(Color, f32)> {
    element.shape.as_ref()?.outline
}

fn ramp(value: f32, from: f32, to: f32) -> f32 {
    ((value - from) / (to - from)).clamp(0.0, 1.0)
}

/// One neighbour shows a difference, but not which of the two is the odd one.
fn support(peers: usize) -> f32 {
    [0.0, 0.65, 0.9, 1.0][peers.min(3)]
}

/// How far a colour is from its peers', beyond how far they are from each other.
fn departure(color: Color, peers: &[Color]) -> f32 {
    let usual = Color::median(peers.iter().copied());
    let mut spreads: Vec<_> = peers.iter().map(|peer| peer.distance(usual)).collect();
    spreads.sort_by(f32::total_cmp);
    // One of many may be odd too, such as a chosen item.
    let spread = spreads
        .get(spreads.len().saturating_sub(if spreads.len() > 3 { 2 } else { 1 }))
        .copied()
        .unwrap_or(0.0);
    peers.iter().map(|peer| peer.distance(color)).reduce(f32::min).unwrap_or(0.0) - 1.5 * spread
}

/// How far an element stands out from the page.
fn prominence(element: &Element) -> f32 {
    element.shape.as_ref().and_then(|shape| Some(shape.fill?.distance(shape.ground))).unwrap_or(0.0)
}

fn odd_fill(element: &Element, color: Color, peers: &[&Element]) -> f32 {
    let colors: Vec<_> = peers.iter().filter_map(|peer| peer.background()).collect();
    let usual = median(peers.iter().map(|peer| prominence(peer))).unwrap_or(0.0);
    let sureness = match element.fill() {
        Some(_) if prominence(element) > usual + 8.0 => 1.0,
        Some(_) if colors.len() >= 3 => 0.5,
        // A highlight with soft edges makes no box.
        None if colors.len() >= 2 && !element.is_tall() => 0.5,
        // A picture whose caption has a card behind it.
        None if colors.len() >= 2 && element.anchor().y > element.region.centre().1 => 0.7,
        _ => 0.0,
    };
    sureness * support(colors.len()) * ramp(departure(color, &colors), 10.0, 110.0).powf(0.75)
}

/// A button of a strong colour is likely to have the focus even with no neighbours.
fn lone_fill(element: &Element) -> f32 {
    let is_a_button = !element.is_tall() && element.region.width < 900 && element.region.height >= 30;
    let strength = element
        .fill()
        .filter(|_| is_a_button)
        .map_or(0.0, |fill| fill.chroma().min(1.5 * prominence(element)));
    let is_labelled = element.label.as_ref().is_some_and(|label| label.confidence >= 60.0);
    ramp(strength, 40.0, 100.0) * if is_labelled { 0.42 } else { 0.22 }
}

fn odd_size(element: &Element, direction: Direction, peers: &[&Element]) -> f32 {
    let is_comparable = |peer: &&&Element| {
        peer.shape.is_some() && (!direction.is_vertical() || 2 * element.region.width < 3 * peer.region.width)
    };
    let boxes: Vec<_> = peers.iter().filter(is_comparable).map(|peer| peer.region).collect();
    if element.shape.is_none() || boxes.is_empty() {
        return if element.is_tall() { 0.0 } else { odd_font(element, peers) };
    }
    // Peers that are cut off by scrolling are smaller, so the tallest sets the standard.
    let (at, usual) = (element.region, boxes.iter().map(|peer| peer.height).max().unwrap_or(0));
    let agreeing: Vec<_> = boxes.iter().filter(|peer| usual - peer.height <= (usual / 25).max(3)).collect();
    let widths = || agreeing.iter().map(|peer| peer.width);
    let (narrowest, widest) = (widths().min().unwrap_or(0), widths().max().unwrap_or(0));
    let is_wider = at.width >= widest + 4
        || (!direction.is_vertical() && (widest - narrowest > 4 || agreeing.len() == 1));
    let ratio = at.height as f32 / usual as f32;
    let grows = is_wider && at.height >= usual + 5 && (1.035..1.42).contains(&ratio);
    let is_alone = agreeing.len() == 1 && boxes.len() > 2;
    if grows && !is_alone {
        0.9 * support(agreeing.len()) * (0.7 + 0.3 * ramp(ratio, 1.04, 1.12))
    } else {
        0.0
    }
}

fn odd_font(element: &Element, peers: &[&Element]) -> f32 {
    let fonts: Vec<_> = peers
        .iter()
        .filter_map(|peer| peer.label.as_ref().filter(|label| label.letters() > 2))
        .map(|label| label.font)
        .collect();
    let (Some(label), Some(usual)) = (&element.label, median(fonts.iter().copied())) else { return 0.0 };
    let agree = fonts.len() >= 3 && fonts.iter().all(|font| (font / usual - 1.0).abs() < 0.1);
    if agree && label.letters() > 2 && label.confidence >= 80.0 {
        0.45 * ramp(label.font / usual, 1.14, 1.25)
    } else {
        0.0
    }
}

fn odd_ink(element: &Element, peers: &[&Element]) -> f32 {
    let Some(label) = &element.label else { return 0.0 };
    // A heading beside a row of buttons is not one of them.
    let among_boxes = element.shape.is_some() && peers.iter().any(|peer| peer.shape.is_some());
    let others: Vec<_> = peers
        .iter()
        .filter(|peer| peer.shape.is_some() || !among_boxes)
        .filter_map(|peer| peer.label.as_ref())
        .filter(|other| other.paper.distance(label.paper) < 30.0)
        .collect();
    let inks: Vec<_> = others.iter().map(|other| other.ink).collect();
    let usual = Color::median(inks.iter().copied());
    let usual_contrast = usual.distance(label.paper);
    let is_coloured = label.ink.chroma() > usual.chroma() + 40.0 && label.contrast() > 0.5 * usual_contrast;
    let is_stronger = (is_coloured || label.contrast() > usual_contrast + 20.0) && label.confidence >= 60.0;
    let is_a_heading = median(others.iter().map(|other| other.font))
        .is_some_and(|font| (label.font / font - 1.0).abs() > 0.15);
    let sureness = if !is_stronger {
        0.0
    } else if is_a_heading && label.letters() > 2 {
        0.4
    } else {
        1.0
    };
    // A line of facts, such as a time, a title and a length, is often in several colours.
    let is_a_sentence = others.iter().any(|other| {
        (other.region.x - label.region.right()).max(label.region.x - other.region.right()).abs()
            < label.font as i32
            && label.letters() > 1
            && (other.region.centre().1 - label.region.centre().1).abs() < 8
    });
    let sureness = if is_a_sentence { 0.3 * sureness } else { sureness };
    sureness * support(inks.len()).powi(2) * ramp(departure(label.ink, &inks), 18.0, 75.0)
}
