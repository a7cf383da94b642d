//! Getting from screen to screen by a model, and back to one of its screens when lost.

use std::collections::HashMap;
use std::path::PathBuf;

use parking_lot::Mutex;
use tenfoot_core::{Error, Happening, Result};
use tenfoot_model::{Back, Id, Item, Kind, Model, Outcome, Ways};
use tenfoot_screen::Screen;

use crate::recognise::{LIKELY, is_labelled, recognise, resemblance};
use crate::scout::{OK_SECS, Opened, Scout};
use crate::{Pilot, Routes};

const MOST_BACKS: usize = 8;
/// How often a route may turn out otherwise than the model says.
const MOST_SURPRISES: u32 = 3;

enum Step {
    Ok(Item),
    Tab(Item),
    /// From a tab to the screen that it is on, which takes no key.
    Out,
    Back,
    Home,
}

/// A scout that keeps track of where it is in a model.
pub struct Traveller<'a, 'p> {
    pub scout: Scout<'a, 'p>,
    pub model: &'a Mutex<Model>,
    pub at: Option<Id>,
    /// The screens that Back should lead to, the next one last.
    came_from: Vec<Id>,
}

impl<'a, 'p> Traveller<'a, 'p> {
    pub fn new(scout: Scout<'a, 'p>, model: &'a Mutex<Model>) -> Self {
        Self { scout, model, at: None, came_from: Vec::new() }
    }

    /// The way to the nearest screen that is `wanted`: each step's name, and where it leads.
    fn route(&self, model: &Model, from: &Id, wanted: impl Fn(&Id) -> bool) -> Option<Vec<(String, Id)>> {
        let (ways, ids) = (Ways::of(model), model.screens.keys().collect::<Vec<_>>());
        let numbers: HashMap<_, _> = ids.iter().copied().zip(0..).collect();
        let mut moves = Vec::new();
        for (id, screen) in &model.screens {
            let mut add = |key: String, to: &Id, cost| moves.push(((numbers[id], key, numbers[to]), cost));
            for (index, item) in screen.items.iter().enumerate() {
                item.outcomes().zip(["ok", "tab"]).for_each(|(outcome, key)| {
                    outcome
                        .screen()
                        .into_iter()
                        .for_each(|to| add(format!("{key} {index}"), to, 3 + index as u32 / 4))
                });
            }
            let before = self
                .came_from
                .last()
                .filter(|_| id == ways.window(from))
                .or(ways.last_hop(id).map(|hop| hop.from));
            match (&screen.back, before) {
                _ if screen.kind == Kind::Tab => add("out".into(), ways.window(id), 1),
                (Some(Back::Opens(to)), _) => add("back".into(), to, 2),
                (Some(Back::Returns) | None, Some(before)) if *id != model.start => {
                    add("back".into(), ways.window(before), 2)
                }
                _ => {}
            }
            add("home".into(), &model.start, 40);
        }
        let route = Routes::weighted(moves.into_iter().filter(|((from, _, to), _)| from != to))
            .find(numbers[from], |number| wanted(ids[number]))?;
        Some(route.steps.into_iter().map(|step| (step.key, ids[step.landings[0]].clone())).collect())
    }

    pub fn nearest(&self, model: &Model, from: &Id, wanted: impl Fn(&Id) -> bool) -> Option<Id> {
        if wanted(from) {
            Some(from.clone())
        } else {
            self.route(model, from, wanted)?.pop().map(|(_, id)| id)
        }
    }

    /// The first step of that way, and where it should lead.
    fn plan(&self, model: &Model, from: &Id, wanted: impl Fn(&Id) -> bool) -> Option<(Step, Id)> {
        let (key, to) = self.route(model, from, wanted)?.into_iter().next()?;
        let item = |index: &str| model.screens[from].items.get(index.parse::<usize>().ok()?).cloned();
        let step = match key.split_once(' ').unwrap_or((&key, "")) {
            ("ok", index) => Step::Ok(item(index)?),
            ("tab", index) => Step::Tab(item(index)?),
            ("out", _) => Step::Out,
            ("back", _) => Step::Back,
            _ => Step::Home,
        };
        Some((step, to))
    }

    /// Goes to the nearest screen that is `wanted`. `None` if there is none.
    pub fn reach(&mut self, wanted: impl Fn(&Model, &Id) -> bool) -> Result<Option<Id>> {
        let mut surprises = 0;
        loop {
            let from = self.whereabouts()?;
            let plan = {
                let model = self.model.lock();
                if wanted(&model, &from) {
                    return Ok(Some(from));
                }
                self.plan(&model, &from, |id| wanted(&model, id))
            };
            let Some((step, expected)) = plan else { return Ok(None) };
            self.at = None;
            self.take(&from, step, &expected)?;
            surprises += u32::from(self.at.as_ref() != Some(&expected));
            if surprises == MOST_SURPRISES {
                let (from, to) = (self.name(&from), self.name(&expected));
                return Err(self.scout.pilot.failed(format!(
                    "the way from {from:?} to {to:?} is not as the model has it.\n{}",
                    self.scout.view.describe()
                )));
            }
        }
    }

    fn name(&self, id: &Id) -> String {
        self.model.lock().screens[id].name.clone()
    }

    fn take(&mut self, from: &Id, step: Step, expected: &Id) -> Result<()> {
        match step {
            Step::Out => self.at = Some(expected.clone()),
            Step::Tab(item) => {
                self.goto(from, &item)?;
                self.scout.pilot.mind.opened_tab = Some(item.label);
                self.at = Some(expected.clone());
            }
            Step::Ok(item) => {
                let opened = match &item.input {
                    Some(input) => self.scout.enter(input).map(|()| Opened::Nothing)?,
                    None => self.goto(from, &item).and_then(|()| self.scout.press_ok(OK_SECS))?,
                };
                self.note_arrival(from, self.find(Some(expected)));
                if let (Opened::Screen(took), true) = (opened, self.at.as_ref() == Some(expected)) {
                    self.note_time(from, &item, took);
                }
            }
            Step::Back => self.back(from, expected)?,
            Step::Home => self.go_home()?,
        }
        Ok(())
    }

    /// Moves the focus to an item of the screen that is showing, by the arrows that the model has if it can.
    pub fn goto(&mut self, on: &Id, item: &Item) -> Result<()> {
        let screen = self.model.lock().screens[on].clone();
        for _ in 0..screen.items.len() {
            let (view, pilot) = (&self.scout.view, &mut self.scout.pilot);
            let left = view.focused().map_or(0, |focused| focused.region.x);
            let is_focused = |item: &&Item| {
                view.focused().is_some_and(|focused| is_labelled(item, &focused.text()))
                    && item.region.is_none_or(|[x, ..]| (x - left).abs() < 400)
            };
            let arrows =
                screen.items.iter().find(is_focused).and_then(|from| screen.arrows(&from.label, &item.label));
            let Some(&arrow) = arrows
                .iter()
                .flatten()
                .next()
                .filter(|arrow| arrow.is_vertical() || view.setting().is_none())
            else {
                break;
            };
            let after = pilot.try_arrow(view, arrow, 3)?;
            if std::mem::replace(&mut self.scout.view, after).has_focus_of(&self.scout.view) {
                break;
            }
        }
        self.scout.goto(&item.label, item.region.map(|[left, ..]| left))?;
        let window = Ways::of(&self.model.lock()).window(on).clone();
        if self.find(Some(&window)) != Some(window) {
            return Err(self.scout.pilot.failed(format!(
                "this is not {:?}.\n{}",
                screen.name,
                self.scout.view.describe()
            )));
        }
        Ok(())
    }

    /// The quickest of several times is the box's own, since a busy rig only adds to it.
    fn note_time(&self, from: &Id, item: &Item, took: f64) {
        let mut model = self.model.lock();
        let known = model
            .screens
            .get_mut(from)
            .and_then(|screen| screen.items.iter_mut().find(|known| known.label == item.label));
        if let Some(Item { ok: Outcome::Opens { secs: Some(secs), .. }, .. }) = known {
            *secs = secs.min(tenths(took));
        }
    }

    pub fn note_arrival(&mut self, from: &Id, to: Option<Id>) {
        let window = Ways::of(&self.model.lock()).window(from).clone();
        if to.as_ref() != Some(&window) {
            self.came_from.push(window);
        }
        self.at = to;
    }

    /// Presses Back, and notes where that leads if it is the first time.
    pub fn back(&mut self, from: &Id, expected: &Id) -> Result<()> {
        let (before, came_from) = (self.scout.view.clone(), self.came_from.pop());
        // The first may only take the focus out of a list.
        for _ in 0..3 {
            self.scout.leave_by("KEY_BACK")?;
            if !self.scout.view.is_the_screen_of(&before) && self.find(Some(expected)).as_ref() != Some(from)
            {
                break;
            }
        }
        self.at = self.find(came_from.as_ref().or(Some(expected)));
        let back = match &self.at {
            Some(at) if at == from => Some(Back::Nothing),
            Some(at) if came_from.as_ref() == Some(at) => Some(Back::Returns),
            at => at.clone().filter(|_| came_from.is_some()).map(Back::Opens),
        };
        if back != Some(Back::Returns) {
            self.came_from.clear();
        }
        self.model
            .lock()
            .screens
            .entry(from.clone())
            .and_modify(|screen| screen.back = screen.back.take().or(back));
        Ok(())
    }

    fn find(&self, expected: Option<&Id>) -> Option<Id> {
        let (model, view) = (self.model.lock(), &self.scout.view);
        let score = |id: &Id| resemblance(&model, &model.screens[id], view);
        let best = recognise(&model, view, LIKELY);
        expected
            .filter(|id| score(id) >= LIKELY && best.is_none_or(|best| score(best) < score(id) + 0.3))
            .or(best)
            .cloned()
    }

    fn go_home(&mut self) -> Result<()> {
        let (way_home, start) = {
            let model = self.model.lock();
            (model.way_home.clone(), model.start.clone())
        };
        self.came_from.clear();
        if way_home.is_empty() {
            match self.scout.leave_by("KEY_HOME") {
                Ok(_) | Err(Error::Unknown(_)) => {}
                Err(error) => return Err(error),
            }
        }
        self.scout.follow(&way_home)?;
        self.at = self.find(Some(&start));
        Ok(())
    }

    /// Where it is. If it is lost, it presses Back until it is not, and then takes the way home.
    pub fn whereabouts(&mut self) -> Result<Id> {
        if self.at.is_none() {
            self.scout.look_again()?;
            self.at = self.find(None);
        }
        let has_way_home = !self.model.lock().way_home.is_empty();
        for tries in 0..if has_way_home { 2 } else { MOST_BACKS } {
            if self.at.is_some() || !(has_way_home && tries == 0 || self.scout.leave_by("KEY_BACK")?) {
                break;
            }
            self.came_from.clear();
            match has_way_home {
                true => self.go_home()?,
                false => self.at = self.find(None),
            }
        }
        if self.at.is_none() {
            self.go_home()?;
        }
        let lost = || {
            format!(
                "this is none of the model's screens, and neither Back nor the way home leads to one. Give the way as `start` in the instructions.\n{}",
                self.scout.view.describe()
            )
        };
        self.at.clone().ok_or_else(|| self.scout.pilot.failed(lost()))
    }
}

pub fn tenths(secs: f64) -> f64 {
    (secs * 10.0).round() / 10.0
}

impl Pilot<'_> {
    fn load_model(&self, folder: Option<PathBuf>) -> Result<Model> {
        Model::load(&folder.unwrap_or(self.mind.model_folder.clone()))
    }

    /// Goes to a screen of the model in a folder, or else of the pack's.
    pub fn goto_screen(&mut self, name: &str, folder: Option<PathBuf>) -> Result<Screen> {
        let model = self.load_model(folder)?;
        let goal = model.find(name)?.clone();
        self.record(Happening::Navigate { action: "goto_screen".into(), target: name.into() })?;
        let model = Mutex::new(model);
        let mut traveller = Traveller::new(Scout::new(self)?, &model);
        let reached = traveller.reach(|_, id| *id == goal)?;
        let view = traveller.scout.view;
        reached.ok_or_else(|| self.failed(format!("the model has no way to {name:?}")))?;
        self.report(&view)
    }

    /// Waits for a screen of a model. It never presses.
    pub fn expect_screen(&mut self, name: &str, folder: Option<PathBuf>) -> Result<Screen> {
        let model = self.load_model(folder)?;
        let id = model.find(name)?;
        let (screen, ways) = (&model.screens[id], Ways::of(&model));
        loop {
            let mut view = self.look()?;
            view.focus = view.focus.map(|focus| tenfoot_screen::Focus {
                confirmed: focus.confirmed || !screen.items.is_empty(),
                ..focus
            });
            let shows =
                |item: &&Item| view.sight.elements.iter().any(|element| is_labelled(item, &element.text()));
            let in_sight = || screen.items.iter().filter(|item| item.is_labelled() && item.region.is_some());
            let has_its_items =
                screen.kind != Kind::Tab || 2 * in_sight().filter(shows).count() >= in_sight().count();
            let window = &model.screens[ways.window(id)];
            let score = resemblance(&model, window, &view);
            let is_the_best = recognise(&model, &view, LIKELY)
                .is_none_or(|best| resemblance(&model, &model.screens[best], &view) <= score);
            if score >= LIKELY && is_the_best && has_its_items {
                return self.report(&view);
            } else if let Some(limit) = self.overdue() {
                return Err(self
                    .failed(format!("waited {limit} s for the screen {name:?}.\n{}", self.report(&view)?)));
            }
        }
    }
}
