//! Walks the focus over one screen, to find all of its items and the arrows between them.

use std::collections::{BTreeMap, HashSet};

use tenfoot_core::{Region, Result};
use tenfoot_model::{Item, ItemKind, Outcome, pseudo};
use tenfoot_screen::{Content, Direction, Element, is_a_time, label};

use super::likeness::Likeness;
use crate::Routes;
use crate::recognise::content_label;
use crate::scout::Scout;
use crate::target::is_a_choice;
use crate::view::View;

/// A longer list is content, such as channels or films.
const LONGEST_MENU: usize = 40;
const LONGEST_ALPHABETICAL_MENU: usize = 12;
const MOST_POSTER_ROWS: usize = 12;
const MOST_STOPS: usize = 150;
/// None of them is going to be pressed.
const MOST_STOPS_IN_A_DIALOG: usize = 16;

/// A place where the focus has been.
struct Stop {
    element: Element,
    item: Item,
    /// Where it would be if nothing scrolled.
    place: (i32, i32),
    /// Where each arrow that was tried led.
    led_to: BTreeMap<usize, Option<usize>>,
    leads: Vec<Lead>,
}

/// A reason to press an arrow: things that lie that way, or with none of those, a list that may scroll.
struct Lead {
    direction: Direction,
    /// The lower are followed first.
    rank: u8,
    things: Vec<(String, Element)>,
}

pub struct Survey {
    pub items: Vec<Item>,
    pub first_focus: Option<String>,
    pub partial: bool,
    pub likeness: Likeness,
}

struct Walk {
    stops: Vec<Stop>,
    /// The focus is kept inside this.
    scope: Region,
    is_a_pane: bool,
    /// Labels that the focus passed over, or did not go to.
    unreachable: HashSet<String>,
    /// An item as it looks without the focus.
    plain: Option<Element>,
    /// Across, and down.
    has_wrapped: [bool; 2],
}

/// Where a tab that has the focus shows its contents, and the arrow that leads there.
pub fn pane_of(view: &View) -> Option<(Region, Direction)> {
    let (sight, focus) = (&view.sight, view.focus?.index);
    let [column, row] =
        [Direction::Down, Direction::Right].map(|direction| sight.layout.line(focus, direction));
    let (whole, is_a_column) = (sight.picture.size().region(), column.len() >= row.len());
    let line = if is_a_column { column } else { row }
        .into_iter()
        .map(|index| sight.elements[index].region)
        .reduce(Region::union)?;
    Some(match is_a_column {
        true => {
            (Region::from_extents(line.right(), line.y - 40, whole.right(), whole.bottom()), Direction::Right)
        }
        false => (Region::from_extents(0, line.bottom(), whole.right(), whole.bottom()), Direction::Down),
    })
}

/// The pane, if moving the focus along a line has changed what is in it.
fn changed_pane(before: &View, direction: Direction, after: &View) -> Option<Region> {
    let (pane, way_in) =
        pane_of(after).filter(|(_, way_in)| way_in.is_vertical() != direction.is_vertical())?;
    let labels = |view: &View| -> HashSet<String> {
        let inside = view.sight.elements.iter().filter(|element| {
            pane.holds((element.region.x + 4, element.region.y + 4))
                && element.is_legible()
                && !is_a_time(&element.text())
        });
        inside.map(|element| label::skeleton(&element.text())).collect()
    };
    let (old, new) = (labels(before), labels(after));
    let is_plain =
        |view: &View| view.focused().is_some_and(|focused| !focused.is_tall()) && view.setting().is_none();
    let has_stayed =
        way_in.is_vertical() || before.focused().and_then(|left| after.sight.counterpart(left)).is_some();
    (is_plain(before)
        && is_plain(after)
        && has_stayed
        && 2 * old.intersection(&new).count() < old.len().max(new.len()))
    .then_some(pane)
}

fn label_of(view: &View, index: usize, content: &[Option<Content>]) -> String {
    let element = &view.sight.elements[index];
    let is_read = element.label.as_ref().is_some_and(|label| label.confidence >= 50.0);
    content[index].map_or_else(
        || if is_read { element.text() } else { pseudo::UNREADABLE.into() },
        |content| content_label(content).into(),
    )
}

impl Walk {
    /// Finds or adds the stop that has the focus, given the move that led to it.
    fn land(&mut self, view: &View, moved: Option<(usize, &View, Direction)>) -> Option<usize> {
        let (sight, focus) = (&view.sight, view.focus?.index);
        let (element, content) = (&sight.elements[focus], sight.content());
        if !self.scope.holds(element.region.centre()) {
            return None;
        }
        let label = label_of(view, focus, &content);
        let place = moved.map_or(element.region.centre(), |(from, before, direction)| {
            self.place_after(from, before, direction, view)
        });
        let is_there =
            |stop: &Stop| (stop.place.0 - place.0).abs() < 40 && (stop.place.1 - place.1).abs() < 20;
        let has_twin = sight.elements.iter().filter(|other| other.text() == element.text()).count() > 1;
        let is_it = |stop: &Stop| {
            let has_words = label::same_reading(&stop.element.text(), &element.text())
                && element.is_legible()
                && !has_twin;
            (has_words
                && (stop.item.kind == ItemKind::Content) == content[focus].is_some()
                && (stop.element.region.x - element.region.x).abs() < 400)
                || is_there(stop)
        };
        self.stops.iter().position(is_it).or_else(|| {
            let value = view.setting().filter(|_| content[focus].is_none());
            let kind = content[focus]
                .map(|_| ItemKind::Content)
                .or(value.as_ref().map(|_| ItemKind::Setting))
                .unwrap_or_default();
            let item =
                Item { label, kind, value: value.filter(|value| !value.is_empty()), ..Item::default() };
            let leads = self.leads(view, focus, &content, kind);
            self.stops.push(Stop { element: element.clone(), item, place, led_to: BTreeMap::new(), leads });
            Some(self.stops.len() - 1)
        })
    }

    fn place_after(&mut self, from: usize, before: &View, direction: Direction, after: &View) -> (i32, i32) {
        let (Some(left), Some(reached)) = (before.focused(), after.focused()) else {
            return self.stops[from].place;
        };
        // An item may have a box only while it has the focus, so it is placed by its label.
        let middle = |element: &Element| element.anchor().centre();
        let in_after = after
            .sight
            .counterpart(left)
            .filter(|&same| after.focus.is_some_and(|focus| focus.index != same));
        let in_before = before
            .sight
            .counterpart(reached)
            .filter(|&same| before.focus.is_some_and(|focus| focus.index != same));
        let ends = in_after
            .map(|same| (middle(&after.sight.elements[same]), middle(reached)))
            .or(in_before.map(|same| (middle(left), middle(&before.sight.elements[same]))));
        let has_wrapped = direction.opposite().gaps(left.region, reached.region).is_some();
        self.has_wrapped[usize::from(direction.is_vertical())] |= has_wrapped;
        let guess = || {
            // A list that wraps round and scrolls has its other end at no known distance.
            let length = if has_wrapped { -10_000 } else { 60 };
            [(0, length), (0, -length), (length, 0), (-length, 0)][direction as usize]
        };
        let (across, down) = ends.map_or_else(guess, |(start, end)| (end.0 - start.0, end.1 - start.1));
        let across =
            if direction.is_vertical() { reached.region.centre().0 - left.region.centre().0 } else { across };
        (self.stops[from].place.0 + across, self.stops[from].place.1 + down)
    }

    fn leads(&self, view: &View, focus: usize, content: &[Option<Content>], kind: ItemKind) -> Vec<Lead> {
        let (sight, at, whole) =
            (&view.sight, view.sight.elements[focus].region, view.sight.picture.size().region());
        let [column, row] =
            [Direction::Down, Direction::Right].map(|direction| sight.layout.line(focus, direction).len());
        let may_be_an_item = |&index: &usize| {
            let element = &sight.elements[index];
            let is_noise = element.is_prose()
                || (is_a_time(&element.text()) && element.shape.is_none())
                || (element.label.is_none() && element.region.y < whole.height / 8);
            sight.title != Some(index)
                && !sight.is_faint(index)
                && !is_noise
                && is_a_choice(view, index)
                && self.scope.holds(element.region.centre())
        };
        let thing = |index: usize| (label_of(view, index, content), sight.elements[index].clone());
        let rows = self.stops.iter().filter(|stop| stop.item.kind == ItemKind::Content).count();
        let lead = |direction: Direction| {
            let is_along = direction.is_vertical() == (column > row);
            let is_sampled = |index: &usize| kind == ItemKind::Content && content[*index].is_some();
            let peer =
                sight.layout.beyond(focus, direction).find(may_be_an_item).filter(|peer| !is_sampled(peer));
            let lies_that_way = |index: &usize| {
                direction.gaps(at, sight.elements[*index].region).is_some() && !is_sampled(index)
            };
            let beyond: Vec<_> =
                (0..sight.elements.len()).filter(may_be_an_item).filter(lies_that_way).map(thing).collect();
            let may_scroll = match direction {
                Direction::Down if kind == ItemKind::Content => {
                    content[focus] == Some(Content::Posters) && rows < MOST_POSTER_ROWS
                }
                Direction::Down => true,
                Direction::Up => {
                    column >= 5
                        && self.stops.first().is_some_and(|first| {
                            first.leads.iter().any(|lead| lead.direction == Direction::Up && lead.rank < 4)
                        })
                }
                Direction::Right => kind == ItemKind::Button && row >= 3 && 5 * at.right() > 4 * whole.width,
                Direction::Left => false,
            };
            let (rank, things) = match (peer, direction.is_vertical()) {
                (_, false) if kind == ItemKind::Setting => return None,
                (Some(peer), vertical)
                    if vertical || row >= column || sight.elements[peer].shape.is_some() =>
                {
                    (if is_along { 0 } else { 2 }, vec![thing(peer)])
                }
                _ if may_scroll => (if direction == Direction::Up { 4 } else { 3 }, Vec::new()),
                (_, vertical) if !beyond.is_empty() && (vertical || !self.is_a_pane) => {
                    (if vertical { 5 } else { 6 }, beyond)
                }
                _ => return None,
            };
            Some(Lead { direction, rank, things })
        };
        Direction::ALL.into_iter().filter_map(lead).collect()
    }

    fn is_open(&self, stop: &Stop, lead: &Lead) -> bool {
        let is_new = |(text, element): &(String, Element)| {
            let is_visited = |stop: &Stop| {
                (label::fit(text, &stop.item.label).is_some() && text != pseudo::UNREADABLE)
                    || stop.element.region.holds(element.region.centre()) && element.label.is_none()
            };
            let is_a_heading = lead.direction == Direction::Up
                && !element.is_tall()
                && self.plain.as_ref().is_some_and(|plain| !plain.is_tall() && !element.looks_like(plain));
            !self.stops.iter().any(is_visited)
                && !self.unreachable.contains(text)
                && self.scope.holds(element.region.centre())
                && !is_a_heading
        };
        // What is not next to an item is sought only once from each row or column, and not beyond a wrap.
        let is_vertical = lead.direction.is_vertical();
        let is_beside = |other: &&Stop| {
            if is_vertical {
                (other.place.1 - stop.place.1).abs() < 16
            } else {
                (other.place.0 - stop.place.0).abs() < 60
            }
        };
        let was_sought = self
            .stops
            .iter()
            .filter(is_beside)
            .any(|other| other.led_to.contains_key(&(lead.direction as usize)));
        let is_done = lead.rank >= 3
            && ((self.has_wrapped[usize::from(is_vertical)] && lead.direction != Direction::Down)
                || (was_sought && (is_vertical || lead.rank > 3)));
        !stop.led_to.contains_key(&(lead.direction as usize))
            && !is_done
            && (lead.things.is_empty() || lead.things.iter().any(is_new))
    }

    /// The next arrow, and whether something is known to lie that way.
    fn next(&self, from: usize) -> Option<(Direction, bool)> {
        let open = |stop: usize| {
            self.stops[stop].leads.iter().filter(move |lead| self.is_open(&self.stops[stop], lead))
        };
        let mut moves = Vec::new();
        for (start, stop) in self.stops.iter().enumerate() {
            for (direction, end) in
                stop.led_to.iter().filter_map(|(&direction, end)| Some((Direction::ALL[direction], (*end)?)))
            {
                moves.push(((start, direction.key_name().into(), end), 2));
                let is_adjustable =
                    !direction.is_vertical() && self.stops[end].item.kind == ItemKind::Setting;
                if !self.stops[end].led_to.contains_key(&(direction.opposite() as usize)) {
                    moves.push((
                        (end, direction.opposite().key_name().into(), start),
                        if is_adjustable { 20 } else { 3 },
                    ));
                }
            }
        }
        let routes = Routes::weighted(moves);
        // What is near comes before what is far, but a leap in the dark comes after both.
        [3, 5, 6].into_iter().find_map(|worst| {
            let here = open(from)
                .filter(|lead| lead.rank <= worst)
                .min_by_key(|lead| lead.rank)
                .map(|lead| (lead.direction, lead.rank < 3));
            here.or_else(|| {
                let key = routes
                    .find(from, |stop| open(stop).any(|lead| lead.rank <= worst))?
                    .steps
                    .first()?
                    .key
                    .clone();
                Some((Direction::ALL.into_iter().find(|direction| direction.key_name() == key)?, true))
            })
        })
    }

    fn note(&mut self, from: usize, direction: Direction, to: Option<usize>) {
        let lead = self.stops[from]
            .leads
            .iter()
            .find(|lead| lead.direction == direction && (lead.rank >= 5 || to.is_none()));
        let missed = lead.into_iter().flat_map(|lead| &lead.things).map(|(text, _)| text.clone());
        // What lies that way but further on is found from where the focus has now gone.
        if to.is_none_or(|to| to + 1 < self.stops.len()) {
            self.unreachable.extend(missed.collect::<Vec<_>>());
        }
        self.stops[from].led_to.insert(direction as usize, to);
    }

    /// Those in the same column as this stop.
    fn column(&self, stop: usize) -> Vec<usize> {
        (0..self.stops.len())
            .filter(|&other| (self.stops[other].place.0 - self.stops[stop].place.0).abs() < 60)
            .collect()
    }

    fn items(mut self, picture: &View) -> Vec<Item> {
        let labels: Vec<_> = self.stops.iter().map(|stop| stop.item.label.clone()).collect();
        let content = picture.sight.content();
        for stop in &mut self.stops {
            let arrows = stop.led_to.iter().filter_map(|(&direction, to)| {
                Some((Direction::ALL[direction].key_name().into(), labels[(*to)?].clone()))
            });
            stop.item.arrows = arrows.filter(|(_, to)| *to != stop.item.label).collect();
            let sampled = || {
                content.iter().position(|content| {
                    content.is_some_and(|content| content_label(content) == stop.item.label)
                })
            };
            let shown = picture.sight.counterpart(&stop.element).filter(|&same| {
                (picture.sight.elements[same].region.centre().0 - stop.element.region.centre().0).abs() < 400
            });
            let at = if stop.item.kind == ItemKind::Content { sampled().or(shown) } else { shown }
                .map(|index| picture.sight.elements[index].region);
            stop.item.region =
                at.map(|at| [at.x, at.y, at.width, at.height].map(|length| (length + 4) / 8 * 8));
            stop.item.shows = (stop.item.kind == ItemKind::Tab).then_some(Outcome::Untried);
        }
        self.stops.sort_by_key(|stop| stop.place.1);
        let mut items: Vec<Item> = Vec::new();
        for row in self.stops.chunk_by_mut(|a, b| b.place.1 - a.place.1 < 16) {
            row.sort_by_key(|stop| stop.place.0);
            for Stop { item, .. } in row {
                match items
                    .iter_mut()
                    .find(|first| first.kind == ItemKind::Content && first.label == item.label)
                {
                    Some(first) => first.arrows.extend(std::mem::take(&mut item.arrows)),
                    None => items.push(item.clone()),
                }
            }
        }
        items
    }
}

impl Scout<'_, '_> {
    /// Surveys the screen, or only a pane of it that has the focus. `go_on` may end it with an error.
    pub(super) fn survey(&mut self, pane: Option<Region>, go_on: &dyn Fn() -> Result<()>) -> Result<Survey> {
        let first = self.view.clone();
        let mut likeness = Likeness::new(&first);
        let scope = pane.unwrap_or(first.sight.picture.size().region());
        let mut walk = Walk {
            stops: Vec::new(),
            scope,
            is_a_pane: pane.is_some(),
            unreachable: HashSet::new(),
            plain: None,
            has_wrapped: [false; 2],
        };
        let start = first.is_confirmed().then(|| walk.land(&first, None)).flatten();
        let Some(mut at) = start.filter(|_| first.sight.keyboard.is_none()) else {
            let keys = first.sight.keyboard.as_ref().map(|_| Item {
                label: pseudo::KEYBOARD.into(),
                kind: ItemKind::Keyboard,
                ..Item::default()
            });
            return Ok(Survey {
                items: keys.into_iter().collect(),
                first_focus: None,
                partial: false,
                likeness,
            });
        };
        let (mut partial, mut topmost) = (true, walk.stops[at].place);
        let most = if first.sight.dialog.is_some() { MOST_STOPS_IN_A_DIALOG } else { MOST_STOPS };
        for _ in 0..4 * most {
            go_on()?;
            let Some((direction, is_expected)) = walk.next(at) else {
                partial = false;
                break;
            };
            let before = self.view.clone();
            self.view = self.pilot.try_arrow(
                &before,
                direction,
                2 + u32::from(is_expected) + u32::from(self.pilot.mind.drops_keys),
            )?;
            let to = self.stay_on_the_screen(&mut walk, at, &before, direction)?;
            walk.note(at, direction, Some(to).filter(|&to| to != at));
            if to != at {
                likeness.note_move(&before, &self.view);
                walk.plain = before
                    .focused()
                    .and_then(|left| self.view.sight.counterpart(left))
                    .map(|same| self.view.sight.elements[same].clone())
                    .or(walk.plain);
                let is_a_tab = |stop: &Stop| matches!(stop.item.kind, ItemKind::Button | ItemKind::Tab);
                if let Some(pane) = changed_pane(&before, direction, &self.view).filter(|_| {
                    !walk.is_a_pane
                        && first.sight.dialog.is_none()
                        && is_a_tab(&walk.stops[at])
                        && is_a_tab(&walk.stops[to])
                }) {
                    // A tab that shows the same as the one before is none.
                    walk.stops[to].item.kind = ItemKind::Tab;
                    if at == 0 {
                        walk.stops[at].item.kind = ItemKind::Tab;
                    }
                    walk.scope = if direction.is_vertical() {
                        Region { width: pane.x, ..scope }
                    } else {
                        Region { height: pane.y, ..scope }
                    };
                    likeness.leave_out(pane);
                }
            }
            at = to;
            let place = walk.stops[at].place;
            if place.1 < topmost.1 - 16 || (place.1 < topmost.1 + 16 && place.0 < topmost.0 - 16) {
                (topmost, likeness.view) = (place, self.view.clone());
            }
            let column = walk.column(at);
            let labelled =
                column.iter().map(|&stop| &walk.stops[stop].item).filter(|item| item.is_labelled());
            let labels: Vec<_> = labelled.map(|item| label::folded(&item.label)).collect();
            if labels.len() > if labels.is_sorted() { LONGEST_ALPHABETICAL_MENU } else { LONGEST_MENU } {
                for stop in column {
                    let stop = &mut walk.stops[stop];
                    stop.item =
                        Item { label: pseudo::LIST.into(), kind: ItemKind::Content, ..Item::default() };
                    stop.leads.clear();
                }
            }
            // The items of a list are not told apart, so there is no way on from one.
            if walk.stops[at].item.label == pseudo::LIST || walk.stops.len() > most {
                partial = walk.stops.len() > most;
                break;
            }
        }
        if self.pilot.mind.stillness.without_signal > first.frame.time {
            return Err(self.pilot.failed("the box lost its signal"));
        }
        let first_focus = Some(walk.stops[0].item.label.clone());
        likeness.keep_to(scope);
        Ok(Survey { items: walk.items(&likeness.view), first_focus, partial, likeness })
    }

    /// The stop that an arrow led to. If it led out of the walk's scope, or off the screen, this comes back.
    fn stay_on_the_screen(
        &mut self,
        walk: &mut Walk,
        from: usize,
        before: &View,
        direction: Direction,
    ) -> Result<usize> {
        let has_left = |view: &View| {
            let has_its_title =
                view.title().zip(before.title()).is_none_or(|(now, then)| label::fit(&now, &then).is_some());
            let has_its_item = before.focused().is_some_and(|left| {
                view.sight.elements.iter().any(|same| {
                    same.text() == left.text() && same.region.dilate(8).holds(left.anchor().centre())
                })
            });
            !view.frame.signal
                || view.sight.dialog.is_some() != before.sight.dialog.is_some()
                || !(has_its_title || has_its_item)
        };
        for tries in 0..3 {
            if !has_left(&self.view) && self.view.has_focus_of(before) {
                return Ok(from);
            }
            let moved = (tries == 0).then_some((from, before, direction));
            if let Some(stop) =
                Some(&self.view).filter(|view| !has_left(view)).and_then(|view| walk.land(view, moved))
            {
                return Ok(stop);
            } else if !self.view.frame.signal {
                break;
            }
            self.view = self.pilot.try_arrow(&self.view.clone(), direction.opposite(), 2)?;
        }
        Err(self.pilot.failed(format!("{} led off the screen", direction.key_name())))
    }
}
