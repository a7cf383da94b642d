//! Random testing, under the same rules as a crawl.

mod faults;
mod shrink;

use std::collections::HashMap;
use std::time::Duration;

use serde::Serialize;
use tenfoot_core::{Error, Frame, Result, clock};
use tenfoot_screen::{Direction, label};

use crate::scout::{OK_SECS, Opened, Scout};
use crate::target::is_a_choice;
use crate::view::View;
use crate::{Instructions, Pilot, safety};
pub use faults::Fault;

/// The share of actions that are a bare arrow, which finds what is off screen or has no label.
const ARROWS: f64 = 0.2;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Goto(String),
    Select(String),
    Press(&'static str),
}

/// What the caller does for a monkey.
pub trait Helper {
    /// The first of the user's checks that a frame fails.
    fn check(&mut self, frame: &Frame) -> Result<Option<Fault>>;
    fn show(&mut self, doing: &str);
}

#[derive(Serialize)]
pub struct Finding {
    pub fault: Fault,
    /// From the start.
    pub actions: Vec<Action>,
    /// Whether these actions brought it about again. If not, they are all that the monkey did.
    pub reproduced: bool,
    /// How many keys that took.
    pub presses: usize,
    #[serde(skip)]
    pub frame: Frame,
}

#[derive(Serialize)]
pub struct Outing {
    pub steps: usize,
    pub finding: Option<Finding>,
    pub unrestored: Vec<String>,
}

pub struct Plan<'a> {
    pub seed: u64,
    pub steps: usize,
    pub time: Duration,
    pub instructions: &'a Instructions,
}

struct Monkey<'a, 'p> {
    scout: Scout<'a, 'p>,
    helper: &'a mut dyn Helper,
    instructions: &'a Instructions,
    start: View,
    knows_the_language: bool,
    /// The selections that led to this screen, with no detours.
    path: Vec<Action>,
}

/// Stops at the first fault, and then looks for the shortest way to it.
pub fn run<'a>(pilot: &'a mut Pilot, plan: &Plan<'a>, helper: &'a mut dyn Helper) -> Result<Outing> {
    let mut scout = Scout::new(pilot)?;
    scout.follow(&plan.instructions.start)?;
    let start = scout.view.clone();
    if !start.is_confirmed() {
        return Err(scout.pilot.failed(format!("there is no focus to start from.\n{}", start.describe())));
    }
    let knows_the_language = safety::is_understood(&start) == Some(true);
    let mut monkey = Monkey {
        scout,
        helper,
        instructions: plan.instructions,
        start,
        knows_the_language,
        path: Vec::new(),
    };
    let (mut random, until) = (fastrand::Rng::with_seed(plan.seed), clock::now() + plan.time.as_secs_f64());
    let (mut history, mut tried, mut finding) = (Vec::new(), HashMap::new(), None);
    while history.len() < plan.steps && clock::now() < until && finding.is_none() {
        let action = monkey.choose(&mut random, &mut tried);
        monkey.helper.show(&format!("step {}: {action:?}", history.len() + 1));
        let (mut direct, focus) = (
            monkey.path.clone(),
            monkey.scout.view.focused().filter(|focused| focused.is_legible()).map(|focused| focused.text()),
        );
        let (action, fault) = monkey.act(action)?;
        history.push(action.clone());
        if let Some(fault) = fault {
            direct.extend(focus.filter(|_| matches!(action, Action::Press(_))).map(Action::Goto));
            direct.push(action);
            let frame = monkey.scout.view.frame.clone();
            finding = Some(monkey.shrink(
                Finding { fault, actions: history.clone(), reproduced: false, presses: 0, frame },
                direct,
            )?);
        }
    }
    Ok(Outing {
        steps: history.len(),
        finding,
        unrestored: std::mem::take(&mut monkey.scout.pilot.mind.unrestored),
    })
}

impl Monkey<'_, '_> {
    /// One of the things that have been tried least on this screen.
    fn choose(&self, random: &mut fastrand::Rng, tried: &mut HashMap<String, u32>) -> Action {
        let (view, sight) = (&self.scout.view, &self.scout.view.sight);
        if view.is_confirmed() && random.f64() < ARROWS {
            let count = if view.setting().is_some() { 2 } else { 4 };
            return Action::Press(Direction::ALL[random.usize(..count)].key_name());
        }
        let (content, Instructions { only, depth, .. }) = (sight.content(), self.instructions);
        let is_in_scope = |text: &str| {
            !self.path.is_empty()
                || only.is_empty()
                || only.iter().any(|label| label::fit(text, label).is_some())
        };
        let is_open = |&index: &usize| {
            let is_an_item = view.is_confirmed()
                && sight.keyboard.is_none()
                && sight.title != Some(index)
                && !sight.is_faint(index)
                && is_a_choice(view, index);
            let is_heading = content[index].is_none()
                && sight.elements[index].shape.is_none()
                && view.focused().is_some_and(|focused| focused.is_tall());
            let is_allowed =
                safety::objection(view, index, self.instructions, self.knows_the_language).is_none();
            is_an_item
                && !is_heading
                && is_allowed
                && is_in_scope(&sight.elements[index].text())
                && depth.is_none_or(|most| self.path.len() < most)
        };
        let name = |index: usize| {
            content[index].map_or(sight.elements[index].text(), |content| {
                crate::recognise::content_label(content).into()
            })
        };
        let mut actions: Vec<_> = (0..sight.elements.len()).filter(is_open).map(name).collect();
        actions.sort();
        actions.dedup();
        let mut actions: Vec<_> = actions.into_iter().map(Action::Select).collect();
        random.shuffle(&mut actions);
        // Back comes last among equals, so that a screen is finished before it is left.
        actions.extend((!self.path.is_empty()).then_some(Action::Press("KEY_BACK")));
        let key = |action: &Action| format!("{:?} {action:?}", self.path);
        let action = actions
            .into_iter()
            .min_by_key(|action| tried.get(&key(action)).copied().unwrap_or(0))
            .unwrap_or(Action::Press("KEY_DOWN"));
        *tried.entry(key(&action)).or_default() += 1;
        action
    }

    /// Returns what it came to, since OK may turn out not to be safe, and any fault that followed.
    fn act(&mut self, mut action: Action) -> Result<(Action, Option<Fault>)> {
        let mut before = self.scout.view.clone();
        let had_an_effect = match &action {
            Action::Goto(label) | Action::Select(label) => match self.scout.goto(label, None) {
                Err(Error::Navigation { .. }) => {
                    self.scout.view = self.scout.pilot.at_rest(0.2)?;
                    action = Action::Goto(label.clone());
                    false
                }
                Err(error) => return Err(error),
                Ok(())
                    if matches!(action, Action::Goto(_))
                        || self.scout.objection(self.instructions, self.knows_the_language).is_some() =>
                {
                    action = Action::Goto(label.clone());
                    true
                }
                Ok(()) => {
                    before = self.scout.view.clone();
                    let opened = self.scout.press_ok(OK_SECS)?;
                    self.path.extend(matches!(opened, Opened::Screen(_)).then(|| action.clone()));
                    !matches!(opened, Opened::Nothing)
                }
            },
            Action::Press(key) => {
                match Direction::ALL.into_iter().find(|direction| direction.key_name() == *key) {
                    Some(direction) => {
                        let view = self.scout.pilot.step(&before, direction)?;
                        self.scout.view = self.scout.pilot.undo_adjustment(&before, direction, view)?;
                        true
                    }
                    None => {
                        let has_left = self.leave(&before)?;
                        self.path.truncate(self.path.len().saturating_sub(has_left.into()));
                        has_left
                    }
                }
            }
        };
        let fault = self.examine(&before, &action, had_an_effect)?;
        if self.is_at_the_start() {
            self.path.clear();
        }
        Ok((action, fault))
    }

    /// Presses Back until the screen is another. False if it stays.
    fn leave(&mut self, screen: &View) -> Result<bool> {
        let was_video = self.scout.is_video;
        for _ in 0..3 {
            self.scout.leave_by("KEY_BACK")?;
            if if was_video { !self.scout.is_video } else { !self.scout.view.is_the_screen_of(screen) } {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_at_the_start(&self) -> bool {
        let (view, start) = (&self.scout.view, &self.start);
        let has_its_title =
            view.title().zip(start.title()).is_some_and(|(now, then)| label::same_reading(&now, &then));
        view.is_the_screen_of(start)
            || (has_its_title
                && self.path.len() <= 1
                && view.sight.dialog.is_none()
                && view.sight.content().iter().any(Option::is_some))
    }
}
