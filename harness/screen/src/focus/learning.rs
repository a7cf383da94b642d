//! Follows the focus from one sight to the next, and learns its looks on the way.

use tenfoot_core::{Error, Region, Result};

use super::{Cue, Focus, Look, Profile, choose};
use crate::element::Element;
use crate::label::same_reading;
use crate::{Direction, Sight};

/// A look that is less odd than this proposes nothing.
const LEAST_ODDNESS: f32 = 0.15;
/// What a user says counts as this many presses.
const TAUGHT: u32 = 4;

#[derive(Default)]
pub struct Follower {
    pub profile: Profile,
    /// The element that the focus was last seen to move to.
    followed: Option<Element>,
}

impl Follower {
    pub fn new(profile: Profile) -> Self {
        Self { profile, followed: None }
    }

    pub fn focus(&self, sight: &Sight) -> Option<Focus> {
        choose(sight, &self.profile, self.followed.as_ref().and_then(|followed| sight.counterpart(followed)))
    }

    /// Learns from the sights on either side of an arrow key. Returns whether it saw the focus move.
    pub fn observe(&mut self, before: &Sight, direction: Direction, after: &Sight) -> bool {
        let (lost, gained) = (self.only_in(before, after), self.only_in(after, before));
        let confirmed = self.focus(before).filter(|focus| focus.confirmed).map(|focus| focus.index);
        let follows = |from: usize, to: usize| {
            let (from, to) = (&before.elements[from], &after.elements[to]);
            // A list may have scrolled, so the two are compared in a picture that has both.
            let in_before = before.counterpart(to).map(|to| (from.region, before.elements[to].region));
            let in_after = after.counterpart(from).map(|from| (after.elements[from].region, to.region));
            let (from, to) = in_before.or(in_after).unwrap_or((from.region, to.region));
            direction.gaps(from, to).is_some()
        };
        let evidence = |&(to, cue): &(usize, Cue)| {
            let handed_over =
                lost.iter().filter(|(from, old)| old.look.likeness(cue.look) > 0.5 && follows(*from, to));
            let handed_over =
                handed_over.map(|(_, old)| 1.0 + old.weighted() + cue.weighted()).reduce(f32::max);
            // Another kind of control may show the focus in another way.
            let is_left = |from: &usize| lost.iter().any(|(other, _)| other == from) && follows(*from, to);
            let succeeds =
                confirmed.filter(is_left).map(|_| cue.weighted()).filter(|&oddness| oddness >= 0.35);
            handed_over.or(succeeds).map(|strength| strength + self.profile.familiarity(cue.look))
        };
        let moves: Vec<_> =
            gained.iter().filter_map(|gain| Some((gain.0, gain.1.look, evidence(gain)?))).collect();
        let total = |index: usize| {
            moves.iter().filter(|(to, ..)| *to == index).map(|(.., strength)| strength).sum::<f32>()
        };
        let learned = moves.iter().map(|(to, ..)| *to).max_by(|a, b| total(*a).total_cmp(&total(*b)));
        // A known look that appears is the focus, even if a tab that it left keeps that look too.
        let mut appeared =
            gained.iter().filter(|(_, cue)| self.profile.familiarity(cue.look) > 0.5).map(|(to, _)| *to);
        let moved = learned.or(appeared.next().filter(|&first| appeared.all(|other| other == first)));
        if let Some(index) = moved {
            self.followed = Some(after.elements[index].clone());
        }
        for (_, look, _) in moves.into_iter().filter(|(to, ..)| Some(*to) == learned) {
            self.profile.learn(look, 1);
        }
        moved.is_some()
    }

    /// The notable looks in one sight that the same elements do not have in the other.
    fn only_in(&self, sight: &Sight, other: &Sight) -> Vec<(usize, Cue)> {
        let cues =
            sight.cues.iter().enumerate().flat_map(|(index, cues)| cues.iter().map(move |cue| (index, *cue)));
        let notable =
            cues.filter(|(_, cue)| cue.oddness >= LEAST_ODDNESS || self.profile.familiarity(cue.look) > 0.5);
        let is_kept = |index: usize, look: Look| {
            let cues = other.counterpart(&sight.elements[index]).map(|same| &other.cues[same]);
            cues.into_iter().flatten().any(|cue| cue.look.likeness(look) > 0.6)
        };
        notable.filter(|&(index, cue)| !is_kept(index, cue.look)).collect()
    }

    /// Takes a user's word that the focus is in this region of the frame.
    pub fn teach(&mut self, sight: &Sight, region: Region) -> Result<()> {
        let wanted = sight.from_frame(region);
        let fit = |element: &Element| {
            let shared = element.region.intersect(wanted).map_or(0, |both| both.size().area());
            shared as f32 / element.region.union(wanted).size().area() as f32
        };
        let candidates = sight.elements.iter().enumerate().filter(|(_, element)| fit(element) > 0.0);
        let (index, element) = candidates
            .max_by(|a, b| fit(a.1).total_cmp(&fit(b.1)))
            .ok_or_else(|| Error::invalid(format!("there is no text and no box in {region}")))?;
        let is_unique = |cue: &&Cue| {
            sight.cues.iter().flatten().filter(|other| other.look.likeness(cue.look) > 0.8).count() == 1
        };
        let odd = sight.cues[index].iter().filter(|cue| cue.oddness >= LEAST_ODDNESS);
        let looks: Vec<_> = if odd.clone().count() > 0 {
            odd.collect()
        } else {
            sight.cues[index].iter().find(is_unique).into_iter().collect()
        };
        if looks.is_empty() {
            return Err(Error::invalid(format!(
                "what is in {region} differs from the rest neither in fill, outline, size nor text colour"
            )));
        }
        looks.iter().for_each(|cue| self.profile.learn(cue.look, TAUGHT));
        self.followed = Some(element.clone());
        Ok(())
    }
}

impl Sight {
    /// The same element as one from another sight: the nearest with its words, or else one in its place.
    pub fn counterpart(&self, element: &Element) -> Option<usize> {
        let (text, (x, y)) = (element.text(), element.anchor().centre());
        let distance = |index: &usize| {
            let (other_x, other_y) = self.elements[*index].anchor().centre();
            (other_x - x).abs() + (other_y - y).abs()
        };
        let is_wordless = |element: &Element| {
            element.label.as_ref().is_none_or(|label| label.letters() < 2 || label.confidence < 70.0)
        };
        let in_place = |index: &usize| {
            let other = &self.elements[*index];
            let overlap =
                other.region.holds(element.region.centre()) && element.region.holds(other.anchor().centre());
            (is_wordless(element) || is_wordless(other)) && (overlap || other.region.holds((x, y)))
        };
        let all = 0..self.elements.len();
        let worded = all
            .clone()
            .filter(|&index| text.chars().count() > 1 && same_reading(&self.elements[index].text(), &text));
        worded.min_by_key(distance).or_else(|| all.filter(in_place).min_by_key(distance))
    }
}
