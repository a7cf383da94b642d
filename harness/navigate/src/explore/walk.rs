//! Where the focus has been on one screen, and which arrow to press next.

use std::collections::{BTreeMap, HashSet};

use tenfoot_core::Region;
use tenfoot_model::{Item, ItemKind, Outcome, pseudo};
use tenfoot_screen::{Content, Direction, Element, is_a_time, label};

use super::tabs::changed_pane;
use crate::Routes;
use crate::recognise::content_label;
use crate::target::is_a_choice;
use crate::view::View;

/// A longer list is content, such as channels or films.
const LONGEST_MENU: usize = 40;
const LONGEST_ALPHABETICAL_MENU: usize = 12;
const MOST_POSTER_ROWS: usize = 12;

/// A place where the focus has been.
pub struct Stop {
    element: Element,
    pub item: Item,
    /// Where it would be if nothing scrolled.
    pub place: (i32, i32),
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

pub struct Walk {
    pub stops: Vec<Stop>,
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

fn label_of(view: &View, index: usize, content: &[Option<Content>]) -> String {
    let element = &view.sight.elements[index];
    let is_read = element.label.as_ref().is_some_and(|label| label.confidence >= 50.0);
    content[index].map_or_else(
        || if is_read { element.text() } else { pseudo::UNREADABLE.into() },
        |content| content_label(content).into(),
    )
}

impl Walk {
    /// `first` shows the screen, of which only a `pane` may be wanted.
    pub fn new(first: &View, pane: Option<Region>) -> Self {
        let scope = pane.unwrap_or(first.sight.picture.size().region());
        Self {
            stops: Vec::new(),
            scope,
            is_a_pane: pane.is_some(),
            unreachable: HashSet::new(),
            plain: None,
            has_wrapped: [false; 2],
        }
    }

    /// Finds or adds the stop that has the focus, given the move that led to it.
    pub fn land(&mut self, view: &View, moved: Option<(usize, &View, Direction)>) -> Option<usize> {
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
    pub fn next(&self, from: usize) -> Option<(Direction, bool)> {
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

    pub fn note(&mut self, from: usize, direction: Direction, to: Option<usize>) {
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

    /// Learns from a move between two stops. Returns the pane, if they turn out to be tabs.
    pub fn note_move(
        &mut self,
        (from, before): (usize, &View),
        direction: Direction,
        (to, after): (usize, &View),
    ) -> Option<Region> {
        let left = before.focused().and_then(|left| after.sight.counterpart(left));
        self.plain = left.map(|same| after.sight.elements[same].clone()).or(self.plain.take());
        let are_buttons = [from, to]
            .iter()
            .all(|&stop| matches!(self.stops[stop].item.kind, ItemKind::Button | ItemKind::Tab));
        let pane = changed_pane(before, direction, after)
            .filter(|_| are_buttons && !self.is_a_pane && after.sight.dialog.is_none())?;
        // An item that shows the same as the one before it is no tab.
        self.stops[to].item.kind = ItemKind::Tab;
        if from == 0 {
            self.stops[from].item.kind = ItemKind::Tab;
        }
        self.scope = if direction.is_vertical() {
            Region { width: pane.x, ..self.scope }
        } else {
            Region { height: pane.y, ..self.scope }
        };
        Some(pane)
    }

    /// Makes one item of a stop's column, if that is too long for a menu. Returns whether it did.
    pub fn fold_a_long_list(&mut self, stop: usize) -> bool {
        let column = self.column(stop);
        let labelled = column.iter().map(|&stop| &self.stops[stop].item).filter(|item| item.is_labelled());
        let labels: Vec<_> = labelled.map(|item| label::folded(&item.label)).collect();
        let is_long =
            labels.len() > if labels.is_sorted() { LONGEST_ALPHABETICAL_MENU } else { LONGEST_MENU };
        for stop in column.into_iter().filter(|_| is_long) {
            self.stops[stop].item =
                Item { label: pseudo::LIST.into(), kind: ItemKind::Content, ..Item::default() };
        }
        is_long
    }

    /// Those in the same column as this stop.
    fn column(&self, stop: usize) -> Vec<usize> {
        (0..self.stops.len())
            .filter(|&other| (self.stops[other].place.0 - self.stops[stop].place.0).abs() < 60)
            .collect()
    }

    pub fn items(mut self, picture: &View) -> Vec<Item> {
        let labels: Vec<_> = self.stops.iter().map(|stop| stop.item.label.clone()).collect();
        let content = picture.sight.content();
        // Places are added up from step to step, and can drift. Those in the picture are put right, and each of the
        // others goes with the last such one before it.
        let top_of = |stop: &Stop| {
            let is_its_own = stop.element.is_legible() && stop.item.kind != ItemKind::Content;
            let same = picture.sight.counterpart(&stop.element).filter(|_| is_its_own)?;
            Some(picture.sight.elements[same].anchor().centre().1)
        };
        let mut drift = self.stops.iter().find_map(|stop| Some(stop.place.1 - top_of(stop)?)).unwrap_or(0);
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
            drift = shown.and(top_of(stop)).map_or(drift, |top| stop.place.1 - top);
            stop.place.1 -= drift;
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
