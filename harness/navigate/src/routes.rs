use std::collections::HashMap;

use petgraph::algo::{astar, dijkstra};
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{EdgeRef, Reversed};
use serde::Serialize;

/// A key that may lead to several places is avoided, since the way on can only be planned after it.
const UNCERTAIN_COST: u32 = 100;

/// From where, by which key, to where.
pub type Move = (usize, String, usize);

/// The moves that are known.
pub struct Routes {
    graph: DiGraphMap<usize, Step>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Step {
    pub key: String,
    /// Where the focus may be after it.
    pub landings: Vec<usize>,
    pub cost: u32,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Route {
    /// Up to and including the first step that is uncertain.
    pub steps: Vec<Step>,
    /// Of the whole way.
    pub cost: u32,
}

impl Routes {
    pub fn new(moves: &[Move]) -> Self {
        let mut landings: HashMap<(usize, &str), Vec<usize>> = HashMap::new();
        for (from, key, to) in moves {
            landings.entry((*from, key)).or_default().push(*to);
        }
        let step = |(from, key, to): &Move| {
            let landings = landings[&(*from, key.as_str())].clone();
            (
                *from,
                *to,
                Step {
                    key: key.clone(),
                    cost: if landings.len() > 1 { UNCERTAIN_COST } else { 1 },
                    landings,
                },
            )
        };
        Self::of_steps(moves.iter().map(step))
    }

    /// From moves that each lead to one place, at a cost.
    pub fn weighted(moves: impl IntoIterator<Item = (Move, u32)>) -> Self {
        Self::of_steps(
            moves
                .into_iter()
                .map(|((from, key, to), cost)| (from, to, Step { key, landings: vec![to], cost })),
        )
    }

    fn of_steps(steps: impl Iterator<Item = (usize, usize, Step)>) -> Self {
        let mut graph = DiGraphMap::<usize, Step>::new();
        for (from, to, step) in steps {
            if graph.edge_weight(from, to).is_none_or(|other| step.cost < other.cost) {
                graph.add_edge(from, to, step);
            }
        }
        Self { graph }
    }

    /// Each move that a route may use.
    pub fn steps(&self) -> impl Iterator<Item = (usize, usize, &Step)> {
        self.graph.all_edges()
    }

    /// The cheapest way to the nearest place that is `wanted`.
    pub fn find(&self, from: usize, wanted: impl Fn(usize) -> bool) -> Option<Route> {
        let (cost, path) = astar(&self.graph, from, wanted, |(_, _, step)| step.cost, |_| 0)?;
        let goal = *path.last()?;
        let left = dijkstra(Reversed(&self.graph), goal, None, |edge| edge.weight().cost);
        // Of the ways that cost the same, take the one that can be planned furthest.
        let (mut at, mut steps) = (from, Vec::<Step>::new());
        while at != goal && steps.last().is_none_or(|last| last.landings.len() == 1) {
            let onwards = self
                .graph
                .edges(at)
                .filter(|(_, to, step)| left.get(to).map(|rest| rest + step.cost) == Some(left[&at]));
            let (_, to, step) = onwards.min_by_key(|(_, _, step)| step.cost)?;
            steps.push(step.clone());
            at = to;
        }
        Some(Route { steps, cost })
    }
}
