//! Which element of a screen is the one to go to.

use tenfoot_model::pseudo;
use tenfoot_screen::keyboard::Role;
use tenfoot_screen::label::{self, Fit};
use tenfoot_screen::{Content, Direction, Element};

use crate::safety::danger;
use crate::view::View;

/// A reading that is less sure than this is expected to have slips.
const SURE: f32 = 85.0;
const CONTENT: [&str; 3] = [pseudo::POSTERS, pseudo::SCHEDULE, pseudo::LIST];

pub enum Target {
    /// `leniently` takes a near miss even where it was read with confidence. `left` is where it began when it was
    /// seen before, which tells namesakes apart.
    Label { label: String, leniently: bool, left: Option<i32> },
    /// A keyboard's key, and where it was last seen, since the focus can make it unreadable.
    Key(Role, (i32, i32)),
    /// One that an earlier sight had.
    Element(Box<Element>),
}

impl Target {
    pub fn label(label: &str) -> Self {
        Self::Label { label: label.into(), leniently: false, left: None }
    }

    /// The best candidates. There are several if it is ambiguous.
    pub fn among(&self, view: &View, opened_tab: Option<&str>) -> Vec<usize> {
        let sight = &view.sight;
        match self {
            Self::Label { label, left, .. } if CONTENT.contains(&label.as_str()) => {
                sample(view, label, *left).into_iter().collect()
            }
            Self::Label { label, leniently, left } => by_label(view, label, *leniently, *left, opened_tab),
            Self::Key(role, place) => {
                let keys = sight.keys();
                let distance = |index: &usize| {
                    let (x, y) = sight.elements[*index].anchor().centre();
                    (x - place.0).abs() + (y - place.1).abs()
                };
                let alike = keys.iter().filter(|(other, _)| other == role).map(|(_, index)| *index);
                let by_role =
                    alike.min_by_key(distance).filter(|index| *role != Role::Mode || distance(index) < 40);
                let is_there = |index: &usize| {
                    sight.keyboard.is_some() && sight.elements[*index].region.dilate(6).holds(*place)
                };
                by_role
                    .or_else(|| (0..sight.elements.len()).filter(is_there).min_by_key(distance))
                    .into_iter()
                    .collect()
            }
            Self::Element(element) => sight.counterpart(element).into_iter().collect(),
        }
    }
}

/// The nearest piece of content that is safe to open.
fn sample(view: &View, kind: &str, left: Option<i32>) -> Option<usize> {
    let (elements, content, focus) = (&view.sight.elements, view.sight.content(), view.focused()?.region);
    let is_of_the_kind = |index: usize| match content[index] {
        Some(Content::Posters) => kind == pseudo::POSTERS,
        Some(Content::Schedule) => kind == pseudo::SCHEDULE && elements[index].shape.is_some(),
        None => {
            kind == pseudo::LIST
                && is_a_choice(view, index)
                && left.is_none_or(|left| (elements[index].region.x - left).abs() <= 100)
        }
    };
    let unlikeliness = |&index: &usize| {
        let (element, at) = (&elements[index], elements[index].region);
        (
            !element.is_legible() || danger(&element.all_text()).is_some(),
            (at.x - focus.x).abs() + (at.y - focus.y).abs(),
        )
    };
    (0..elements.len()).filter(|&index| is_of_the_kind(index)).min_by_key(unlikeliness)
}

fn by_label(
    view: &View,
    wanted: &str,
    leniently: bool,
    left: Option<i32>,
    opened_tab: Option<&str>,
) -> Vec<usize> {
    let sight = &view.sight;
    let rank = |(index, element): (usize, &Element)| {
        let own = element.label.iter().map(|text| (false, element.text(), text.confidence));
        let details =
            element.details.iter().map(|text| (true, text.words.replace('\n', " "), text.confidence));
        let whole = (!element.details.is_empty()).then(|| (true, element.all_text(), 100.0));
        let fits = own.chain(details).chain(whole).filter_map(|(is_detail, text, confidence)| {
            label::fit(&text, wanted)
                .filter(|&fit| fit < Fit::Near || leniently || confidence < SURE)
                .map(|fit| (fit, is_detail))
        });
        let (fit, is_detail) = fits
            .min()
            .filter(|_| sight.title != Some(index) || view.focus.is_some_and(|focus| focus.index == index))?;
        let is_the_open_tab = view.focus.is_some_and(|focus| focus.index == index)
            && opened_tab.is_some_and(|tab| label::same_reading(tab, wanted));
        // "Videos" is not "Videos...", nor "a" "A", where a screen has both.
        let spelling = (
            !element.text().eq_ignore_ascii_case(wanted.trim()),
            wanted.chars().count() == 1 && element.text() != wanted,
        );
        Some((
            (
                left.is_some_and(|left| (element.region.x - left).abs() > 100),
                fit == Fit::Near,
                sight.is_faint(index),
                is_detail,
                is_the_open_tab,
                !is_a_choice(view, index),
                fit,
                spelling,
            ),
            index,
        ))
    };
    let ranked: Vec<_> = sight.elements.iter().enumerate().filter_map(rank).collect();
    let best = ranked.iter().map(|(rank, _)| rank).min();
    let found: Vec<_> =
        ranked.iter().filter(|(rank, _)| Some(rank) == best).map(|(_, index)| *index).collect();
    // A section may be named after its first item.
    let heads = |heading: &Element, item: &Element| {
        let gaps = Direction::Down.gaps(heading.region, item.region);
        gaps.is_some_and(|(along, aside)| along < item.region.height && aside == 0)
            && !heading.looks_like(item)
    };
    found
        .iter()
        .copied()
        .filter(|&index| !found.iter().any(|&other| heads(&sight.elements[index], &sight.elements[other])))
        .collect()
}

/// Whether it looks like something that takes the focus, rather than a heading or a remark.
pub fn is_a_choice(view: &View, index: usize) -> bool {
    let (sight, element) = (&view.sight, &view.sight.elements[index]);
    let has_peers = Direction::ALL.into_iter().any(|direction| sight.layout.next(index, direction).is_some());
    let fonts = element.label.as_ref().zip(view.focused().and_then(|focused| focused.label.as_ref()));
    let is_like_the_focus =
        fonts.is_none_or(|(own, focused)| (0.77..1.35).contains(&(own.font / focused.font)));
    element.shape.is_some() || (has_peers && is_like_the_focus) || sight.role(index).is_some()
}
