//! Moving the focus to something, and pressing OK on it.

use tenfoot_core::{Error, Happening, Result};
use tenfoot_screen::{Direction, Screen, ScreenKind, label};

use crate::Pilot;
use crate::map::Map;
use crate::pilot::{FIRST_PATIENCE_SECS, FULL_REST_SECS};
use crate::safety::danger;
use crate::target::Target;
use crate::view::View;

const LONGEST_LABEL: usize = 300;
const LONGEST_PATH: usize = 50;
const MOST_LISTED: usize = 15;
/// How long a screen that shows no focus is given to load.
const LOADING_SECS: f64 = 5.0;
const TEACH: &str = "Teach it with `tenfoot describe --focus X,Y,WIDTH,HEIGHT --save`, or `teach_focus`";

pub(crate) fn check(label: &str) -> Result<()> {
    if label.trim().is_empty() || label.chars().count() > LONGEST_LABEL {
        return Err(Error::invalid(format!("a label has 1 to {LONGEST_LABEL} characters")));
    }
    Ok(())
}

/// What one trip has found out.
struct Trip {
    target: Target,
    map: Map,
    /// Where the target was last seen.
    seen: Option<usize>,
    retries_left: u32,
    probes_left: u32,
}

impl Pilot<'_> {
    /// Moves the focus to a label, scrolling to find it.
    pub fn goto(&mut self, label: &str) -> Result<Screen> {
        check(label)?;
        self.restart_clock();
        self.record(Happening::Navigate { action: "goto".into(), target: label.into() })?;
        let view = self.look()?;
        let view = self.travel(Target::label(label), view)?;
        self.report(&view)
    }

    /// Goes to each label in turn, and presses OK on it.
    pub fn select(&mut self, path: &[String]) -> Result<Screen> {
        if !(1..=LONGEST_PATH).contains(&path.len()) {
            return Err(Error::invalid(format!("a path has 1 to {LONGEST_PATH} labels")));
        }
        path.iter().try_for_each(|label| check(label))?;
        let mut view = self.look()?;
        for (index, label) in path.iter().enumerate() {
            self.record(Happening::Navigate { action: "select".into(), target: label.clone() })?;
            self.restart_clock();
            let arrived = self.travel(Target::label(label), view)?;
            view = self.confirm(label, arrived, path.get(index + 1))?;
        }
        self.report(&view)
    }

    /// Presses OK, and again only if it had no effect at all.
    fn confirm(&mut self, label: &str, mut at: View, next: Option<&String>) -> Result<View> {
        let next = next.map(|label| Target::label(label));
        let shows_next = |view: &View| {
            next.as_ref().is_some_and(|next| {
                next.among(view, Some(label))
                    .iter()
                    .any(|&index| view.focus.is_none_or(|focus| focus.index != index))
            })
        };
        let mut opened = None;
        // A purchase may go through with nothing to show for it.
        let may_repeat = at.focused().is_none_or(|focused| danger(&focused.all_text()).is_none());
        let repeats = if self.mind.drops_keys { 3 } else { 1 };
        for _ in 0..=if may_repeat { repeats } else { 0 } {
            // A tab that shows its contents already has nothing to do on OK.
            let patience =
                if shows_next(&at) { self.patience() } else { self.patience().max(FIRST_PATIENCE_SECS) };
            opened = self.open("KEY_OK", &at, patience)?;
            if opened.is_some() || shows_next(&at) {
                break;
            }
            let again = self.at_rest(FULL_REST_SECS)?;
            if !again.has_focus_of(&at) || again.keeps(&at) < 0.9 {
                opened = Some(again);
                break;
            }
            at = again;
        }
        let mut view = opened.unwrap_or(at.clone());
        self.mind.opened_tab = (view.focus.is_some() && view.has_focus_of(&at)).then(|| label.into());
        if next.is_some() && !shows_next(&view) {
            view = self.undo_doubled_ok(label, &at, view)?;
        }
        Ok(view)
    }

    /// A doubled OK opens the first item of the screen that was wanted, which shows where screens are named after
    /// the items that open them.
    fn undo_doubled_ok(&mut self, label: &str, from: &View, view: View) -> Result<View> {
        let title = View::title;
        let is_elsewhere = title(&view)
            .is_some_and(|now| !label::contains(&now, label) && Some(&now) != title(from).as_ref());
        if !self.mind.doubles_keys || !is_elsewhere {
            return Ok(view);
        }
        match self.open("KEY_BACK", &view, FIRST_PATIENCE_SECS)? {
            Some(back)
                if title(&back) == title(from)
                    && back.has_focus_of(from)
                    && back.focus.is_some_and(|focus| focus.confirmed) =>
            {
                Ok(self.open("KEY_OK", &back, FIRST_PATIENCE_SECS)?.unwrap_or(back))
            }
            back => Ok(back.unwrap_or(view)),
        }
    }

    /// Learns how the focus looks by moving it, and puts it back.
    pub fn learn(&mut self) -> Result<Screen> {
        self.look()?;
        let start = self.at_rest(FULL_REST_SECS)?;
        let moved = self.probe(start.clone())?;
        let moved =
            moved.ok_or_else(|| self.failed(format!("no arrow key was seen to move a focus. {TEACH}")))?;
        let view = match self.mind.follower.focus(&start.sight) {
            Some(focus) => {
                self.travel(Target::Element(start.sight.elements[focus.index].clone().into()), moved)?
            }
            None => moved,
        };
        self.report(&view)
    }

    /// Tries arrows until one is seen to move the focus. Left and Right come last, since they also move sliders.
    pub(crate) fn probe(&mut self, mut view: View) -> Result<Option<View>> {
        let has_peer = |direction: &Direction| {
            view.focus.is_some_and(|focus| view.sight.layout.next(focus.index, *direction).is_some())
        };
        let (likely, others): (Vec<_>, Vec<_>) = Direction::ALL.into_iter().partition(has_peer);
        // The first is tried again at the end, in case it was lost.
        let directions: Vec<_> = likely.into_iter().chain(others).collect();
        for &direction in directions.iter().chain(&directions[..2]) {
            if self.overdue().is_some() {
                break;
            }
            let after = self.step(&view, direction)?;
            let before = View { focus: self.mind.follower.focus(&view.sight), ..view.clone() };
            if after.focus.is_some_and(|focus| focus.confirmed) && !after.has_focus_of(&before) {
                return Ok(Some(after));
            }
            view = self.undo_adjustment(&view, direction, after)?;
        }
        Ok(None)
    }

    /// Returns with the focus confirmed, at rest, on the target.
    pub(crate) fn travel(&mut self, target: Target, mut view: View) -> Result<View> {
        let mut trip = Trip { target, map: Map::default(), seen: None, retries_left: 2, probes_left: 4 };
        let mut landed_on_it = false;
        trip.map.absorb(&view);
        loop {
            if let Some(limit) = self.overdue() {
                return Err(self.not_reached(&trip, &view, &format!(" within {limit} s")));
            }
            let found =
                self.locate(&trip, &view)?.or(view.focus.map(|focus| focus.index).filter(|_| landed_on_it));
            trip.seen = found.map(|index| trip.map.node(index)).or(trip.seen);
            let Some(focus) = view.focus.filter(|focus| focus.confirmed || Some(focus.index) != found) else {
                view = self.find_the_focus(&mut trip, view)?;
                continue;
            };
            if Some(focus.index) == found {
                let settled = self.when_all_keys_have_arrived(&view)?;
                if settled.has_focus_of(&view) && settled.focus.is_some_and(|focus| focus.confirmed) {
                    return Ok(settled);
                }
                (view, landed_on_it) = (settled, false);
                trip.map.absorb(&view);
                continue;
            }
            let Some((direction, attempts)) = self.plan(&mut trip, &view, focus.index, found) else {
                if !trip.lower_the_bar(found.is_some()) {
                    return Err(self.not_reached(&trip, &view, ""));
                }
                view = self.at_rest(FULL_REST_SECS)?;
                trip.map.absorb(&view);
                continue;
            };
            let after = self.take(&mut trip.map, &view, direction, attempts)?;
            // A long label scrolls while it has the focus, and is then known only by its place.
            let place = found.map(|index| view.sight.elements[index].anchor().centre());
            landed_on_it = place.zip(after.focused()).is_some_and(|(place, focused)| {
                focused.region.holds(place)
                    && focused.shape.is_some()
                    && !after.has_focus_of(&view)
                    && after.keeps(&view) >= 0.7
                    && view.sight.counterpart(focused).is_none_or(|same| Some(same) == found)
            });
            view = after;
        }
    }

    fn locate(&self, trip: &Trip, view: &View) -> Result<Option<usize>> {
        let mut found = trip.target.among(view, self.mind.opened_tab.as_deref());
        found.retain(|&index| !trip.map.is_unreachable(index));
        match (&trip.target, &found[..]) {
            (Target::Label { label, .. }, [_, _, ..]) => {
                let name = |&index: &usize| {
                    format!(
                        "{:?} at {}",
                        view.sight.elements[index].text(),
                        view.sight.to_frame(view.sight.elements[index].region)
                    )
                };
                Err(self.failed(format!(
                    "{label:?} is ambiguous. It could be {}",
                    found.iter().map(name).collect::<Vec<_>>().join(", or ")
                )))
            }
            _ => Ok(found.first().copied()),
        }
    }

    /// The next key, and how often to try it before believing that it does nothing.
    fn plan(
        &mut self,
        trip: &mut Trip,
        view: &View,
        focus: usize,
        found: Option<usize>,
    ) -> Option<(Direction, u32)> {
        let towards = found.map_or_else(
            || trip.seen.and_then(|node| trip.map.towards_node(focus, node)),
            |to| trip.map.towards(&view.sight, focus, to),
        );
        let may_search =
            matches!(trip.target, Target::Label { .. }) && (found.is_none() || view.sight.is_faint(found?));
        let more = u32::from(self.mind.drops_keys);
        towards.map(|direction| (direction, 3 + more)).or_else(|| {
            may_search
                .then(|| trip.map.onwards(focus, self.mind.opened_tab.is_some()))?
                .map(|direction| (direction, 2 + more))
        })
    }

    /// Presses an arrow until it has an effect, and notes that on the map.
    fn take(&mut self, map: &mut Map, from: &View, direction: Direction, attempts: u32) -> Result<View> {
        let view = self.try_arrow(from, direction, attempts)?;
        if view.focus.is_some() && !view.has_focus_of(from) {
            self.mind.doubles_keys |= map.record(from, direction, &view);
        } else {
            map.block(from, direction);
            map.absorb(&view);
        }
        Ok(view)
    }

    /// Waits for a screen that is still loading, and then probes.
    fn find_the_focus(&mut self, trip: &mut Trip, view: View) -> Result<View> {
        let started = view.frame.time;
        let mut view;
        loop {
            view = self.at_rest(FULL_REST_SECS)?;
            let is_loading = view.focus.is_none()
                && (view.describe().kind != ScreenKind::Interface
                    || self.mind.follower.profile.is_established());
            if !is_loading || view.frame.time - started > LOADING_SECS || self.overdue().is_some() {
                break;
            }
        }
        let screen = view.describe();
        if screen.kind != ScreenKind::Interface {
            return Err(self.failed(format!("there is nothing to go to. {screen}")));
        }
        if !view.focus.is_some_and(|focus| focus.confirmed) {
            let unclear = self.failed(format!(
                "cannot tell where the focus is, so nothing was selected. {TEACH}.\n{screen}"
            ));
            trip.probes_left = trip.probes_left.checked_sub(1).ok_or(unclear.clone())?;
            view = self.probe(view)?.ok_or(unclear)?;
        }
        trip.map.absorb(&view);
        Ok(view)
    }

    fn not_reached(&self, trip: &Trip, view: &View, when: &str) -> Error {
        let focus =
            view.focused().map_or_default(|focused| format!(" The focus is on {:?}.", focused.text()));
        let Target::Label { label, .. } = &trip.target else {
            return self
                .failed(format!("the focus could not be brought to where it was wanted{when}.{focus}"));
        };
        if trip.seen.is_some() {
            return self.failed(format!(
                "{label:?} was on screen, but the focus could not be brought to it{when}.{focus}"
            ));
        }
        let mut labels = label::nearest_first(trip.map.labels.values().cloned(), label);
        let more = if labels.len() > MOST_LISTED {
            format!(" and {} more", labels.len() - MOST_LISTED)
        } else {
            String::new()
        };
        labels.truncate(MOST_LISTED);
        let labels: Vec<_> = labels.iter().map(|label| format!("{label:?}")).collect();
        self.failed(format!(
            "{label:?} was not found{when}. The labels seen, nearest first: {}{more}.{focus}",
            labels.join(", ")
        ))
    }
}

impl Trip {
    /// With no way left, tries again what did nothing, or settles for the one near miss. False if neither applies.
    fn lower_the_bar(&mut self, is_in_sight: bool) -> bool {
        let is_a_label = matches!(self.target, Target::Label { .. });
        if (is_in_sight || self.seen.is_some() || !is_a_label) && self.retries_left > 0 {
            self.retries_left -= 1;
            // Anything but a label was there a moment ago, so another look may find it.
            return self.map.unblock() || !is_a_label;
        }
        let Target::Label { label, leniently: leniently @ false, .. } = &mut self.target else {
            return false;
        };
        let near: Vec<_> = self
            .map
            .labels
            .iter()
            .filter(|(_, text)| label::fit(text, label).is_some())
            .map(|(node, _)| *node)
            .collect();
        *leniently = self.seen.is_none() && near.len() == 1;
        self.seen = self.seen.or(near.first().copied().filter(|_| *leniently));
        *leniently
    }
}
