//! Tries one item, and adds the screen that it leads to.

use tenfoot_core::{Error, Region, Result, clock};
use tenfoot_model::{
    Id, Input, Item, ItemKind, Kind, Model, Outcome, Screen, Ways, is_the_same_title, pseudo,
};
use tenfoot_screen::{Direction, label};

use super::survey::Survey;
use super::tabs::pane_of;
use super::{Crawl, Task};
use crate::recognise::{CERTAIN, recognise};
use crate::routing::{Traveller, tenths};
use crate::scout::{OK_SECS, Opened, Scout};
use crate::{Instructions, safety};

/// A transition that takes longer is timed twice, in case the rig was busy.
const SLOW_SECS: f64 = 0.9;

impl Crawl<'_> {
    pub(super) fn perform(&self, traveller: &mut Traveller, (id, index, is_a_tab): &Task) -> Result<Outcome> {
        let screen = self.model.lock().screens[id].clone();
        let item = &screen.items[*index];
        let has_idle_tabs =
            screen.items.iter().any(|other| other.kind == ItemKind::Tab && other.ok == Outcome::Nothing);
        if *is_a_tab {
            return self.look_into(traveller, id, item);
        } else if item.kind == ItemKind::Tab && has_idle_tabs {
            return Ok(Outcome::Nothing);
        } else if self.work.lock().settings.contains(&label::skeleton(&item.label)) {
            return Ok(self.setting(id, *index));
        }
        let before = traveller.scout.view.clone();
        let opened = if let Some(input) = &item.input {
            traveller.scout.enter(input)?;
            if traveller.scout.view.is_the_screen_of(&before) || traveller.scout.view.sight.keyboard.is_some()
            {
                Opened::Nothing
            } else {
                Opened::Screen(f64::NAN)
            }
        } else {
            traveller.goto(id, item)?;
            if let Some(objection) =
                traveller.scout.objection(self.instructions, self.work.lock().knows_the_language)
            {
                return Ok(Outcome::Skipped(objection));
            }
            traveller.scout.press_ok(if item.kind == ItemKind::Tab { OK_SECS / 2.0 } else { OK_SECS })?
        };
        let mut secs = match opened {
            Opened::Nothing => return Ok(Outcome::Nothing),
            Opened::Setting => {
                self.work.lock().settings.insert(label::skeleton(&item.label));
                return Ok(self.setting(id, *index));
            }
            Opened::Screen(secs) => Some(secs).filter(|secs| secs.is_finite() && !traveller.scout.is_video),
        };
        let scout = &mut traveller.scout;
        if scout.pilot.mind.stillness.without_signal > before.frame.time {
            // It may have been the cause, so it is not tried again.
            traveller.at = None;
            return Ok(Outcome::Skipped("the box lost its signal after OK on it".into()));
        }
        let known = {
            let model = self.model.lock();
            let is_titled_alike = |known: &&Id| {
                model.screens[*known].title.is_some() || self.title(&model, scout, Some((id, item))).is_none()
            };
            recognise(&model, &scout.view, CERTAIN).filter(is_titled_alike).cloned()
        };
        let to = known.map_or_else(|| self.add(scout, Some((id, item)), None), Ok)?;
        traveller.note_arrival(id, Some(to.clone()));
        if secs.is_some_and(|secs| secs > SLOW_SECS) && traveller.reach(|_, other| other == id)?.is_some() {
            traveller.goto(id, item)?;
            if let Opened::Screen(again) = traveller.scout.press_ok(OK_SECS)? {
                secs = secs.map(|secs| secs.min(again));
                traveller.note_arrival(id, Some(to.clone()));
            }
        }
        Ok(Outcome::Opens { screen: to, secs: secs.map(tenths) })
    }

    fn setting(&self, id: &Id, index: usize) -> Outcome {
        self.model
            .lock()
            .screens
            .entry(id.clone())
            .and_modify(|screen| screen.items[index].kind = ItemKind::Setting);
        Outcome::Skipped("it is a setting".into())
    }

    fn look_into(&self, traveller: &mut Traveller, id: &Id, tab: &Item) -> Result<Outcome> {
        traveller.goto(id, tab)?;
        let scout = &mut traveller.scout;
        let Some((pane, way_in)) = pane_of(&scout.view) else { return Ok(Outcome::Nothing) };
        scout.view = scout.pilot.at_rest(0.2)?;
        scout.view =
            scout.pilot.try_arrow(&scout.view.clone(), way_in, 2 + u32::from(scout.pilot.mind.drops_keys))?;
        if !scout.view.focused().is_some_and(|focused| pane.holds(focused.region.centre())) {
            return Ok(Outcome::Nothing);
        }
        let screen = self.add(scout, Some((id, tab)), Some(pane))?;
        // From some items the way back is not straight.
        let out = if way_in.is_vertical() { Direction::Up } else { Direction::Left };
        if !out.is_vertical()
            && self.model.lock().screens[&screen].items.iter().all(|item| item.ok != Outcome::Untried)
        {
            scout.view = scout.pilot.try_arrow(&scout.view.clone(), out, 3)?;
        }
        scout.pilot.mind.opened_tab = Some(tab.label.clone());
        traveller.at = Some(screen.clone());
        Ok(Outcome::Opens { screen, secs: None })
    }

    fn is_of_content(model: &Model, via: Option<(&Id, &Item)>) -> bool {
        via.is_some_and(|(from, item)| {
            item.kind == ItemKind::Content
                || Ways::of(model).to(from).iter().any(|hop| hop.item.kind == ItemKind::Content)
        })
    }

    /// `None` where it is a programme's name.
    fn title(&self, model: &Model, scout: &Scout, via: Option<(&Id, &Item)>) -> Option<String> {
        let is_a_dialog = scout.view.sight.dialog.is_some();
        // The label that opened it was read on a plainer ground.
        let mended = |title: String| {
            via.map(|(_, item)| item.label.clone())
                .filter(|label| label::fit(&title, label).is_none() && is_the_same_title(&title, label))
                .unwrap_or(title)
        };
        scout
            .view
            .title()
            .map(mended)
            .filter(|_| !scout.is_video && (is_a_dialog || !Self::is_of_content(model, via)))
    }

    /// Surveys the screen, or a pane of it, and adds it unless the model turns out to have it.
    pub(super) fn add(
        &self,
        scout: &mut Scout,
        via: Option<(&Id, &Item)>,
        pane: Option<Region>,
    ) -> Result<Id> {
        let (first, title) = (scout.view.clone(), self.title(&self.model.lock(), scout, via));
        let kind = match () {
            _ if pane.is_some() => Kind::Tab,
            _ if first.sight.dialog.is_some() => Kind::Dialog,
            _ if scout.is_video => Kind::Video,
            _ => Kind::Screen,
        };
        let page = if pane.is_some() { None } else { self.helper.page(&first.frame)? };
        let in_time = || {
            if clock::now() > self.until && via.is_some() {
                Err(Error::Navigation { problem: "the time is up".into() })
            } else {
                Ok(())
            }
        };
        let Survey { mut items, first_focus, partial, likeness } = scout.survey(pane, &in_time)?;
        let asks = |input: &&Input| {
            pane.is_none() && first.title().is_some_and(|title| label::contains(&title, &input.screen))
        };
        items.extend(self.instructions.enter.iter().find(asks).map(|input| Item {
            label: pseudo::INPUT.into(),
            kind: ItemKind::Input,
            input: Some(input.clone()),
            ..Item::default()
        }));

        let title = pane.and(via).map(|(_, tab)| tab.label.clone()).or(title);
        let mut screen =
            Screen { kind, title, page, focus: first_focus, partial, items, ..Screen::default() };
        let mut model = self.model.lock();
        let is_it = |known: &Screen| {
            kind != Kind::Tab
                && known.kind == kind
                && known.has_title_of(&screen)
                && known.likeness(&screen) >= 0.9
        };
        if let Some((id, _)) = model.screens.iter().find(|(_, known)| is_it(known)) {
            return Ok(id.clone());
        }
        let depth = via.map_or(0, |(from, _)| Ways::of(&model).depth(from) + usize::from(pane.is_none()));
        self.leave_alone(&mut screen, depth, via.is_none());
        let is_of_content = Self::is_of_content(&model, via);
        let id = model.add(screen.clone(), pane.and(via).map(|(owner, _)| owner));
        let saved = likeness.save(&model, &id, &screen, is_of_content, &scout.pilot.mind.stillness);
        saved.inspect_err(|_| drop(model.screens.remove(&id)))?;
        // No screen may be saved without a way to it.
        if let Some((from, via)) = via {
            let item = model
                .screens
                .get_mut(from)
                .and_then(|screen| screen.items.iter_mut().find(|item| item.label == via.label));
            let outcome = item.and_then(|item| item.outcomes_mut().nth(pane.is_some().into()));
            outcome
                .into_iter()
                .for_each(|outcome| *outcome = Outcome::Opens { screen: id.clone(), secs: None });
        }
        Ok(id)
    }

    /// Marks what can be seen at once not to be for pressing. The rest is judged again with the focus on it.
    fn leave_alone(&self, screen: &mut Screen, depth: usize, is_the_start: bool) {
        let Instructions { only, allow, .. } = self.instructions;
        let labels: Vec<_> = screen.items.iter().map(|item| item.label.clone()).collect();
        for item in screen.items.iter_mut().filter(|item| item.kind != ItemKind::Input) {
            let is_among =
                |labels: &[String]| labels.iter().any(|label| label::fit(&item.label, label).is_some());
            let is_out = (is_the_start && !only.is_empty() && !is_among(only))
                || self.instructions.avoids(&item.label);
            let reason = match item.kind {
                _ if is_out => Some("the instructions leave it out".into()),
                _ if self.instructions.depth.is_some_and(|most| depth >= most) => {
                    Some("it is too deep".into())
                }
                _ if item.label == pseudo::UNREADABLE => Some("it cannot be read".into()),
                _ if labels.iter().filter(|label| **label == item.label).count() > 1 => {
                    Some("another item has the same label".into())
                }
                _ if is_among(allow) => None,
                ItemKind::Keyboard => Some("the instructions have no text for it".into()),
                _ if screen.kind == Kind::Dialog => Some("it is in a dialog".into()),
                ItemKind::Setting => Some("it is a setting".into()),
                _ => safety::danger(&item.label),
            };
            let is_hidden = is_out || item.label == pseudo::UNREADABLE;
            for outcome in item.outcomes_mut().take(if is_hidden { 2 } else { 1 }) {
                *outcome = reason.clone().map_or(Outcome::Untried, Outcome::Skipped);
            }
        }
    }
}
