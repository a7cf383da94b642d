//! The shortest way from the start to each screen, which also names it.

use std::collections::{HashMap, HashSet, VecDeque};

use petgraph::algo::astar;
use petgraph::graphmap::DiGraphMap;
use tenfoot_screen::Direction;

use crate::{Id, Item, ItemKind, Kind, Model, Screen};

/// One step of a way: OK on an item, or the focus on a tab.
#[derive(Debug, Clone, Copy)]
pub struct Hop<'a> {
    pub from: &'a Id,
    pub item: &'a Item,
    pub is_a_tab: bool,
}

pub struct Ways<'a> {
    model: &'a Model,
    last_hops: HashMap<&'a Id, Hop<'a>>,
    /// The screens that can be reached, nearest first.
    pub order: Vec<&'a Id>,
}

impl<'a> Ways<'a> {
    pub fn of(model: &'a Model) -> Self {
        let mut ways = Self { model, last_hops: HashMap::new(), order: Vec::new() };
        let mut queue: VecDeque<_> = model.screens.get_key_value(&model.start).into_iter().collect();
        while let Some((from, screen)) = queue.pop_front() {
            ways.order.push(from);
            for (item, (nth, outcome)) in screen
                .items
                .iter()
                .flat_map(|item| item.outcomes().enumerate().map(move |outcome| (item, outcome)))
            {
                if let Some(to) =
                    outcome.screen().filter(|&to| *to != model.start && !ways.last_hops.contains_key(to))
                {
                    ways.last_hops.insert(to, Hop { from, item, is_a_tab: nth == 1 });
                    queue.extend(model.screens.get_key_value(to));
                }
            }
        }
        ways
    }

    pub fn last_hop(&self, to: &Id) -> Option<Hop<'a>> {
        self.last_hops.get(to).copied()
    }

    pub fn to(&self, screen: &Id) -> Vec<Hop<'a>> {
        let mut hops: Vec<_> =
            std::iter::successors(self.last_hop(screen), |hop| self.last_hop(hop.from)).collect();
        hops.reverse();
        hops
    }

    /// How many times OK is pressed on the way to a screen.
    pub fn depth(&self, screen: &Id) -> usize {
        self.to(screen).iter().filter(|hop| !hop.is_a_tab).count()
    }

    /// The screen that a tab is on. Any other is itself.
    pub fn window<'b>(&self, id: &'b Id) -> &'b Id
    where
        'a: 'b,
    {
        self.last_hop(id).filter(|hop| hop.is_a_tab).map_or(id, |hop| hop.from)
    }

    /// The presses from the start to a screen. Where the arrows are not known, it names the item.
    pub fn keys(&self, screen: &Id) -> Vec<String> {
        let mut keys = Vec::new();
        for hop in self.to(screen) {
            let from = &self.model.screens[hop.from];
            let first = from.focus.as_ref().filter(|_| from.kind != Kind::Tab);
            let known = first.and_then(|first| from.arrows(first, &hop.item.label));
            let known = known.map(|arrows| arrows.into_iter().map(|arrow| arrow.key_name().into()).collect());
            keys.extend(known.unwrap_or_else(|| vec![format!("to {:?}", hop.item.label)]));
            keys.extend((!hop.is_a_tab && hop.item.kind != ItemKind::Input).then(|| "KEY_OK".into()));
        }
        keys
    }
}

impl Screen {
    /// From one item to another, taking it that the opposite arrow leads back.
    pub fn arrows(&self, from: &str, label: &str) -> Option<Vec<Direction>> {
        let mut graph = DiGraphMap::<&str, Direction>::new();
        for (item, direction) in
            self.items.iter().flat_map(|item| Direction::ALL.map(|direction| (item, direction)))
        {
            if let Some(to) = item.arrows.get(direction.key_name()) {
                graph.add_edge(item.label.as_str(), to.as_str(), direction);
                if !graph.contains_edge(to, &item.label) {
                    graph.add_edge(to, &item.label, direction.opposite());
                }
            }
        }
        let first = graph.add_node(from);
        let (_, path) = astar(&graph, first, |at| at == label, |_| 1, |_| 0)?;
        Some(path.windows(2).map(|step| graph[(step[0], step[1])]).collect())
    }
}

impl Model {
    /// Names each screen by its Page Object, its title, or the item that opens it. Where several would share a
    /// name, the screen before them goes in front.
    pub(crate) fn name_screens(&mut self) {
        let ways = Ways::of(self);
        let plain = |id: &Id| {
            let (screen, hop) = (&self.screens[id], ways.last_hop(id));
            let unnamed = || match hop {
                _ if screen.kind == Kind::Video => "Video".into(),
                Some(hop) if hop.item.kind == ItemKind::Content => "Details".into(),
                hop => hop.map_or("Start".into(), |hop| hop.item.label.clone()),
            };
            screen.page.clone().or(screen.title.clone()).unwrap_or_else(unnamed)
        };
        let mut sharing = HashMap::<String, usize>::new();
        ways.order.iter().for_each(|id| *sharing.entry(plain(id)).or_default() += 1);
        let (mut names, mut taken) = (HashMap::<Id, String>::new(), HashSet::new());
        for &id in &ways.order {
            let name = match ways.last_hop(id) {
                Some(hop) if sharing[&plain(id)] > 1 => format!("{} / {}", plain(hop.from), plain(id)),
                _ => plain(id),
            };
            let count = sharing.entry(format!("\n{name}")).or_default();
            let mut numbered = std::iter::repeat_with(|| {
                *count += 1;
                if *count == 1 { name.clone() } else { format!("{name} {count}") }
            });
            names.extend(numbered.find(|name| taken.insert(name.clone())).map(|name| (id.clone(), name)));
        }
        for (id, screen) in &mut self.screens {
            screen.name = names.remove(id).unwrap_or(id.clone());
        }
    }
}
