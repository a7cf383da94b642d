//! Crawls an interface into a model. Several devices can share one crawl.

mod likeness;
mod survey;
mod tabs;
mod tasks;
mod walk;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use tenfoot_core::clock::{self, Time};
use tenfoot_core::{Error, Frame, Result};
use tenfoot_model::{Id, Item, Model, Outcome, Ways};

use crate::routing::Traveller;
use crate::scout::Scout;
use crate::{Instructions, Pilot, safety};

const ATTEMPTS: u32 = 3;

pub struct Budget {
    pub time: Duration,
    pub screens: usize,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Progress {
    pub screens: usize,
    pub untried: usize,
    /// The name of the screen that was last worked on.
    pub at: String,
}

/// What the caller does for a crawl.
pub trait Helper: Sync {
    /// The Page Object that sees a frame.
    fn page(&self, frame: &Frame) -> Result<Option<String>>;
    fn show(&self, progress: &Progress);
}

/// OK on an item of a screen, or else a look at what it shows as a tab.
type Task = (Id, usize, bool);

#[derive(Default)]
struct Work {
    claimed: HashSet<Task>,
    failures: HashMap<Task, u32>,
    /// Labels that turned out to be settings, which are then left alone on every screen.
    settings: HashSet<String>,
    unrestored: BTreeSet<String>,
    knows_the_language: bool,
}

pub struct Crawl<'a> {
    model: Mutex<Model>,
    /// It is never locked before the model.
    work: Mutex<Work>,
    /// Held while the start is surveyed, since there is nothing else to do yet.
    starting: Mutex<()>,
    instructions: &'a Instructions,
    helper: &'a dyn Helper,
    most_screens: usize,
    until: Time,
}

impl<'a> Crawl<'a> {
    /// `model` is empty, or has what an earlier crawl got to.
    pub fn new(
        mut model: Model,
        instructions: &'a Instructions,
        budget: &Budget,
        helper: &'a dyn Helper,
    ) -> Self {
        model.way_home = instructions.start.clone();
        // OK was only ever pressed if the language was known.
        let work = Work {
            knows_the_language: model.items().any(|(.., item)| item.ok.is_known()),
            ..Work::default()
        };
        let until = clock::now() + budget.time.as_secs_f64();
        Self {
            model: model.into(),
            work: work.into(),
            starting: Mutex::new(()),
            instructions,
            helper,
            most_screens: budget.screens,
            until,
        }
    }

    /// The model, and the settings that could not be put back.
    pub fn finish(self) -> (Model, Vec<String>) {
        (self.model.into_inner(), self.work.into_inner().unrestored.into_iter().collect())
    }

    fn is_spent(&self) -> bool {
        clock::now() > self.until || self.model.lock().screens.len() >= self.most_screens
    }

    /// Works with one device until nothing is untried, or the budget is spent. Each step is saved.
    pub fn run(&self, pilot: &mut Pilot) -> Result<()> {
        let mut traveller = Traveller::new(Scout::new(pilot)?, &self.model);
        self.begin(&mut traveller)?;
        let mut failures = 0;
        while !self.is_spent() && self.model.lock().untried() > 0 {
            let done = self.next(&mut traveller);
            let mut model = self.model.lock();
            let at = traveller.at.as_ref().map_or_default(|id| model.screens[id].name.clone());
            let unrestored =
                traveller.scout.pilot.mind.unrestored.drain(..).map(|label| format!("{label:?}, on {at:?}"));
            self.work.lock().unrestored.extend(unrestored);
            model.save()?;
            self.helper.show(&Progress { screens: model.screens.len(), untried: model.untried(), at });
            failures = match done {
                Err(Error::Navigation { .. }) if failures < 3 * ATTEMPTS => failures + 1,
                other => other.map(|()| 0)?,
            };
        }
        // The last screens' Back is yet to be tried.
        match traveller.reach(|model, id| *id == model.start) {
            Ok(_) | Err(Error::Navigation { .. }) => self.model.lock().save(),
            Err(error) => Err(error),
        }
    }

    fn begin(&self, traveller: &mut Traveller) -> Result<()> {
        let is_new = self.model.lock().screens.is_empty();
        if is_new {
            traveller.scout.follow(&self.instructions.start)?;
        }
        self.work.lock().knows_the_language |=
            is_new && safety::is_understood(&traveller.scout.view) == Some(true);
        let _starting = self.starting.lock();
        if self.model.lock().screens.is_empty() {
            let scout = &mut traveller.scout;
            if !scout.view.is_confirmed() {
                let remedy = "Bring the box to a menu first, or teach Tenfoot its focus with `tenfoot describe --focus`";
                return Err(scout.pilot.failed(format!(
                    "there is no focus to start from. {remedy}.\n{}",
                    scout.view.describe()
                )));
            }
            let id = self.add(scout, None, None)?;
            let mut model = self.model.lock();
            (model.start, traveller.at) = (id.clone(), Some(id));
            model.save()?;
        }
        Ok(())
    }

    /// A screen's untried items that no other device has taken. Tabs come first, since OK leaves the screen.
    fn free(&self, model: &Model, id: &Id) -> Option<Task> {
        let (work, items) = (self.work.lock(), model.screens[id].items.iter().enumerate());
        let tasks = items.flat_map(|(index, item)| {
            item.outcomes().zip([false, true]).map(move |(outcome, is_a_tab)| (outcome, index, is_a_tab))
        });
        let free = tasks
            .filter(|(outcome, ..)| **outcome == Outcome::Untried)
            .map(|(_, index, is_a_tab)| (id.clone(), index, is_a_tab));
        free.filter(|task| !work.claimed.contains(task))
            .min_by_key(|(_, index, is_a_tab)| (*index, !is_a_tab))
    }

    fn next(&self, traveller: &mut Traveller) -> Result<()> {
        let (here, claim) = (traveller.whereabouts()?, |model: &Model, id: &Id| {
            self.free(model, id).filter(|task| self.work.lock().claimed.insert(task.clone()))
        });
        let task = {
            let model = self.model.lock();
            // It goes no more than one level below what is still untried, so that one vast branch cannot use up the time.
            let ways = Ways::of(&model);
            let is_free = |id: &Id| self.free(&model, id).is_some();
            let deepest =
                ways.order.iter().filter(|id| is_free(id)).map(|id| ways.depth(id) + 1).min().unwrap_or(0);
            traveller
                .nearest(&model, &here, |id| is_free(id) && ways.depth(id) <= deepest)
                .and_then(|id| claim(&model, &id))
        };
        let Some(task) = task else {
            // What is left is other devices' work, which may yet turn up more.
            return traveller.scout.pilot.cancel.sleep(Duration::from_millis(100));
        };
        let outcome = traveller.reach(|_, id| *id == task.0).and_then(|_| self.perform(traveller, &task));
        let (mut model, mut work) = (self.model.lock(), self.work.lock());
        work.claimed.remove(&task);
        let mut set = |outcome: Outcome| {
            let item = model.screens.get_mut(&task.0).and_then(|screen| screen.items.get_mut(task.1));
            item.into_iter()
                .flat_map(Item::outcomes_mut)
                .skip(task.2.into())
                .take(1)
                .for_each(|old| *old = outcome.clone());
        };
        match outcome {
            Ok(outcome) => set(outcome),
            Err(error) => {
                traveller.at = None;
                let failures = work.failures.entry(task.clone()).or_default();
                *failures += u32::from(clock::now() < self.until);
                match &error {
                    Error::Navigation { problem } if *failures >= ATTEMPTS => set(Outcome::Skipped(format!(
                        "it could not be tried: {}",
                        problem.lines().next().unwrap_or_default()
                    ))),
                    _ => return Err(error),
                }
            }
        }
        Ok(())
    }
}
