//! Where each arrow leads: as far as it has been tried, and beyond that as the layout suggests.

use std::collections::{BTreeMap, HashMap, HashSet};

use tenfoot_screen::{Direction, Element, Sight, label};

use crate::Routes;
use crate::target::is_a_choice;
use crate::view::View;

/// The costs of a move: along a menu, and to something else nearby.
const ALONG: u32 = 2;
const ACROSS: u32 = 4;
/// Added where Left or Right may change a value, and where moving along tabs would change what they show.
const RISKY: u32 = 12;

type Node = usize;

#[derive(Default)]
pub struct Map {
    nodes: HashMap<String, Node>,
    /// The node of each element of the latest sight.
    current: Vec<Node>,
    expected: HashMap<(Node, Direction), (Node, u32)>,
    /// `None` where the key does nothing.
    tried: HashMap<(Node, Direction), Option<Node>>,
    /// The ends of lines, beyond which more may scroll into view. The likelier have lower numbers.
    ends: HashMap<(Node, Direction), u8>,
    not_ends: HashSet<(Node, Direction)>,
    /// How often the focus has passed over each.
    passed_over: HashMap<Node, u32>,
    /// How often each move has been made, so that going round in circles gets dearer.
    made: HashMap<(Node, Direction), u32>,
    /// The line that the focus began in.
    first_line: Vec<Node>,
    /// Every label that has been seen.
    pub labels: BTreeMap<Node, String>,
}

impl Map {
    /// An element is known by its words, wherever it has scrolled to, or else by its place.
    fn name(sight: &Sight, element: &Element) -> String {
        let (text, (x, y)) = (element.text(), element.anchor().centre());
        let twins = sight.elements.iter().filter(|other| other.text() == text).count();
        match text.chars().count() {
            1 if twins == 1 => text,
            2.. if twins == 1 => label::folded(&text),
            _ => format!("{text}@{},{}", x / 32, y / 32),
        }
    }

    pub fn absorb(&mut self, view: &View) {
        let sight = &view.sight;
        let mut node = |element| {
            let next = self.nodes.len();
            *self.nodes.entry(Self::name(sight, element)).or_insert(next)
        };
        self.current = sight.elements.iter().map(&mut node).collect();
        let focus = view.focus.map(|focus| focus.index);
        if let Some(focus) = focus.filter(|_| self.first_line.is_empty()) {
            let [column, row] =
                [Direction::Down, Direction::Right].map(|direction| sight.layout.line(focus, direction));
            // In a grid, either way is as good.
            let (short, long) = if row.len() <= column.len() { (row, column) } else { (column, row) };
            let line = if short.len() < long.len().min(3) { long } else { vec![focus] };
            self.first_line = line.into_iter().map(|index| self.current[index]).collect();
        }
        for (index, element) in
            sight.elements.iter().enumerate().filter(|(index, _)| sight.title != Some(*index))
        {
            if !element.is_prose() && element.label.as_ref().is_some_and(|label| label.confidence >= 50.0) {
                self.labels.insert(self.current[index], element.text());
            }
            Direction::ALL.into_iter().for_each(|direction| self.expect(view, index, direction));
        }
        focus.map(|focus| self.passed_over.remove(&self.current[focus]));
    }

    fn expect(&mut self, view: &View, index: usize, direction: Direction) {
        let (sight, way) = (&view.sight, (self.current[index], direction));
        let element = &sight.elements[index];
        let can_be_reached = |&other: &usize| {
            sight.title != Some(other)
                && !sight.is_faint(other)
                && !sight.elements[other].is_prose()
                && !self.is_unreachable(other)
        };
        let peer = sight.layout.beyond(index, direction).find(can_be_reached);
        let distance = |other: usize| {
            let (along, aside) = direction.gaps(element.region, sight.elements[other].region)?;
            Some((along + 3 * aside + if is_a_choice(view, other) { 0 } else { 300 }, other))
        };
        let nearest = || {
            (0..sight.elements.len())
                .filter(can_be_reached)
                .filter_map(distance)
                .min()
                .map(|(_, other)| other)
        };
        let may_be_a_slider =
            !direction.is_vertical() && peer.is_none() && !element.details.is_empty() && !element.is_tall();
        let next = peer.map(|peer| (peer, ALONG)).or_else(|| Some((nearest()?, ACROSS)));
        if let Some((to, cost)) = next.filter(|_| peer.is_some() || !self.not_ends.contains(&way)) {
            self.expected.insert(
                way,
                (
                    self.current[to],
                    cost + u32::from(!direction.is_vertical()) + if may_be_a_slider { RISKY } else { 0 },
                ),
            );
        }

        let is_focused = view.focus.is_some_and(|focus| focus.index == index);
        let ends_a_line =
            sight.layout.next(index, direction.opposite()).is_some() && is_a_choice(view, index);
        if peer.is_some() {
            self.not_ends.insert(way);
        } else if !may_be_a_slider && (ends_a_line || (is_focused && next.is_none())) {
            let whole = sight.dialog.unwrap_or(sight.picture.size().region());
            let (at, room) =
                (element.region, if direction.is_vertical() { whole.height } else { whole.width } / 5);
            let gap =
                [whole.bottom() - at.bottom(), at.y - whole.y, whole.right() - at.right(), at.x - whole.x]
                    [direction as usize];
            let unlikeliness = match (gap < room && ends_a_line, direction) {
                (true, Direction::Down) => 0,
                (true, Direction::Right | Direction::Up) => 1,
                (_, Direction::Down | Direction::Up) => 2,
                _ => 3,
            };
            self.ends.insert(way, unlikeliness);
        }
    }

    /// Whether the focus has passed over this element of the latest sight more often than a doubled key explains.
    pub fn is_unreachable(&self, index: usize) -> bool {
        self.passed_over.get(&self.current[index]).is_some_and(|&times| times >= 3)
    }

    /// Notes where a key led from the latest sight's focus, and takes in the view after it.
    /// Returns whether the focus went exactly one step too far.
    pub fn record(&mut self, from: &View, direction: Direction, to: &View) -> bool {
        let Some(start) = from.focus.map(|focus| focus.index) else {
            self.absorb(to);
            return false;
        };
        let way = (self.current[start], direction);
        *self.made.entry(way).or_default() += 1;
        let expected = self.expected.get(&way).map(|(node, _)| *node);
        let second = from.sight.layout.beyond(start, direction).nth(1).map(|index| self.current[index]);
        self.absorb(to);
        let landing = to.focus.map(|focus| self.current[focus.index]).filter(|&landing| landing != way.0);
        let overshot = landing.is_some() && landing == second;
        if let Some(expected) = expected.filter(|&expected| landing != Some(expected)) {
            *self.passed_over.entry(expected).or_default() += 1;
        }
        // A doubled key says nothing about where a single one leads.
        if !overshot {
            self.tried.insert(way, landing);
        }
        overshot
    }

    /// Notes that a key does nothing from the focus, nor then from what stands beside it.
    pub fn block(&mut self, view: &View, direction: Direction) {
        let Some(focus) = view.focus.map(|focus| focus.index) else { return };
        let way = (self.current[focus], direction);
        self.tried.insert(way, None);
        if let Some((expected, _)) = self.expected.get(&way) {
            *self.passed_over.entry(*expected).or_default() += 1;
        }
        let sideways = if direction.is_vertical() { Direction::Right } else { Direction::Down };
        // Rows of tiles scroll each by itself.
        if direction.is_vertical() || !view.sight.elements[focus].is_tall() {
            self.not_ends.extend(
                view.sight
                    .layout
                    .line(focus, sideways)
                    .into_iter()
                    .map(|index| (self.current[index], direction)),
            );
        }
    }

    /// Gives keys that did nothing another chance, since they may all have been lost. False if there are none.
    pub fn unblock(&mut self) -> bool {
        let before = self.tried.len();
        self.tried.retain(|_, landing| landing.is_some());
        self.tried.len() < before
    }

    fn routes(&self, leaves_first_line: bool) -> Routes {
        let untried = self.expected.iter().filter(|(way, _)| !self.tried.contains_key(way));
        let untried =
            untried.map(|(way, &(to, cost))| (*way, to, cost + 2 * self.passed_over.get(&to).unwrap_or(&0)));
        let tried = self.tried.iter().filter_map(|(way, to)| {
            Some((*way, (*to)?, self.expected.get(way).map_or(ACROSS, |(_, cost)| *cost)))
        });
        let mut moves: Vec<_> = untried.chain(tried).collect();
        moves.sort_by_key(|&((from, direction), ..)| (from, direction as usize));
        Routes::weighted(moves.into_iter().map(|((from, direction), to, cost)| {
            let changes_tab =
                leaves_first_line && self.first_line.contains(&from) && self.first_line.contains(&to);
            let repeats = self.made.get(&(from, direction)).map_or(0, |times| times - 1);
            (
                (from, direction.key_name().into(), to),
                cost + repeats * ACROSS + if changes_tab { RISKY } else { 0 },
            )
        }))
    }

    fn first_key(routes: &Routes, from: Node, wanted: impl Fn(Node) -> bool) -> Option<Direction> {
        let route = routes.find(from, wanted)?;
        Direction::ALL
            .into_iter()
            .find(|direction| route.steps.first().is_some_and(|step| step.key == direction.key_name()))
    }

    /// The first key on the way between two elements of the latest sight.
    pub fn towards(&self, sight: &Sight, from: usize, to: usize) -> Option<Direction> {
        let (start, is_in_line) = (self.current[from], |node: &Node| self.first_line.contains(node));
        let changes_tab = |direction: &Direction| {
            let landing = self
                .tried
                .get(&(start, *direction))
                .copied()
                .unwrap_or(self.expected.get(&(start, *direction)).map(|(node, _)| *node));
            is_in_line(&start)
                && !is_in_line(&self.current[to])
                && landing.is_some_and(|landing| is_in_line(&landing))
        };
        // Where the layout suggests no way, or only one that would take the target off the screen, head straight for it.
        let open = Direction::ALL
            .into_iter()
            .filter(|direction| !self.tried.contains_key(&(start, *direction)) && !changes_tab(direction));
        let aside = |direction: Direction| {
            Some((direction.gaps(sight.elements[from].region, sight.elements[to].region)?.1, direction))
        };
        let straight = open.filter_map(aside).min_by_key(|(aside, _)| *aside).map(|(_, direction)| direction);
        let planned = self.towards_node(from, self.current[to]);
        planned.filter(|direction| !changes_tab(direction)).or(straight).or(planned)
    }

    pub fn node(&self, index: usize) -> Node {
        self.current[index]
    }

    /// The same, for something that may have scrolled out of sight.
    pub fn towards_node(&self, from: usize, to: Node) -> Option<Direction> {
        Self::first_key(&self.routes(!self.first_line.contains(&to)), self.current[from], |node| node == to)
    }

    /// The next key in the search for what is not on screen yet. `in_a_tab` leaves the first line for last.
    pub fn onwards(&self, from: usize, in_a_tab: bool) -> Option<Direction> {
        let from = self.current[from];
        let open =
            self.ends.iter().filter(|(way, _)| !self.tried.contains_key(way) && !self.not_ends.contains(way));
        let open = open.filter(|((node, _), _)| self.passed_over.get(node).is_none_or(|&times| times < 2));
        let mut open: Vec<_> = open
            .map(|(&(node, direction), rank)| {
                (
                    rank + if in_a_tab && self.first_line.contains(&node) { 4 } else { 0 },
                    direction as usize,
                    node,
                )
            })
            .collect();
        open.sort_unstable();
        let routes = self.routes(in_a_tab);
        open.chunk_by(|a, b| a.0 == b.0).find_map(|ends| {
            let here = ends
                .iter()
                .find(|(.., node)| *node == from)
                .map(|(_, direction, _)| Direction::ALL[*direction]);
            here.or_else(|| Self::first_key(&routes, from, |node| ends.iter().any(|end| end.2 == node)))
        })
    }
}
