//! The focus is the element that looks unlike its neighbours, in a way that follows the arrow keys.

mod cues;
mod learning;
mod profile;

pub(crate) use cues::{Cue, cues};
pub use learning::Follower;
pub use profile::{Look, Profile};

use crate::Sight;

/// The least score on which a guess is made: with nothing learned, and against what has been.
const LEAST_GUESS: f32 = 0.27;
const LEAST_AGAINST_THE_PROFILE: f32 = 0.6;
/// The best must beat the next by this factor.
const MARGIN: f32 = 1.35;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Focus {
    /// Of the sight's elements.
    pub index: usize,
    /// Whether this look has been seen to follow the keys, or was taught, rather than only standing out.
    pub confirmed: bool,
}

/// Each element's score, and whether a learned look is part of it.
fn scores(sight: &Sight, profile: &Profile) -> Vec<(f32, bool)> {
    let score = |(index, cues): (usize, &Vec<Cue>)| {
        let (mut total, mut known) = (0.0, false);
        for cue in cues {
            let familiarity = profile.familiarity(cue.look);
            let sharing = || {
                sight.cues.iter().flatten().filter(|other| other.look.likeness(cue.look) > 0.8).count().max(1)
            };
            let learned =
                if familiarity > 0.0 { familiarity * (0.8 / sharing() as f32 + cue.oddness) } else { 0.0 };
            (total, known) = (total + cue.weighted() + learned, known || learned >= 0.35);
        }
        // What has the focus is scrolled fully into view.
        let (at, whole) = (sight.elements[index].region, sight.picture.size().region());
        let is_cut_off = !known
            && 6 * at.width < whole.width
            && (at.right() >= whole.right() - 2 || at.bottom() >= whole.bottom() - 2);
        // The field above a keyboard stands out all the time.
        let is_a_field = !known
            && sight.elements[index].is_a_bar()
            && sight.keyboard.as_ref().is_some_and(|keys| at.bottom() < keys.region.y);
        (total * if sight.title == Some(index) || is_cut_off || is_a_field { 0.35 } else { 1.0 }, known)
    };
    sight.cues.iter().enumerate().map(score).collect()
}

/// `followed` is the element that the focus was last seen to move to. `None` if it is not clear.
pub fn choose(sight: &Sight, profile: &Profile, followed: Option<usize>) -> Option<Focus> {
    let mut scores = scores(sight, profile);
    if let Some((score, true)) = followed.map(|index| &mut scores[index]) {
        *score *= 2.0;
    }
    // A dialog's heading often has the focus's colour.
    if let Some(title) = sight.title.filter(|&title| followed != Some(title)) {
        scores[title].1 = false;
    }
    if scores.iter().any(|&(score, known)| known && score >= 0.7) {
        scores.iter_mut().filter(|(_, known)| !known).for_each(|(score, _)| *score *= 0.5);
    }
    let mut ranked: Vec<_> = scores.into_iter().enumerate().collect();
    ranked.sort_by(|(_, a), (_, b)| b.0.total_cmp(&a.0));
    let &(index, (best, confirmed)) = ranked.first()?;
    let least = if confirmed || profile.looks.is_empty() { LEAST_GUESS } else { LEAST_AGAINST_THE_PROFILE };
    let stands_out = best >= least && ranked.get(1).is_none_or(|(_, (next, _))| best >= MARGIN * next);
    let only = only_button(sight).filter(|&only| !stands_out || only == index);
    only.map(|index| Focus { index, confirmed: true }).or(stands_out.then_some(Focus { index, confirmed }))
}

/// In a dialog whose last element is its one button, the focus can be nowhere else.
fn only_button(sight: &Sight) -> Option<usize> {
    let dialog = sight.dialog?;
    let mut boxed = (0..sight.elements.len())
        .filter(|&index| sight.elements[index].shape.is_some() && sight.title != Some(index));
    let button = boxed.next().filter(|_| boxed.next().is_none())?;
    let at = sight.elements[button].region;
    let is_last = sight.elements.iter().all(|other| other.region == at || other.region.bottom() <= at.y);
    (is_last && sight.elements[button].label.is_some() && 5 * at.width < 3 * dialog.width).then_some(button)
}
