//! A leased device whose every press is checked. The token stays inside, so there is no way around it.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tenfoot_core::clock::{self, Time};
use tenfoot_core::{Cancel, Error, Event, Frame, KeyAction, Result, Sound};
use tenfoot_device::playback::{Glimpse, GlimpseQuery};
use tenfoot_device::waits::{Outcome, Wait};
use tenfoot_device::{
    App, DemoCommand, DemoState, Device, FrameQuery, Gesture, Health, KeyRequest, Keypress, Session,
    SoundQuery,
};

use crate::pilot::{BRIEF_REST_SECS, FIRST_PATIENCE_SECS, FULL_REST_SECS};
use crate::rules::{Reach, Rules, reach};
use crate::view::View;
use crate::{Instructions, Mind, Pilot, USUAL_TIMEOUT_SECS, safety};

/// Beside something dangerous, this long must pass after a key, since a slow box may have several in its queue.
const QUEUE_SECS: f64 = 1.5;

pub struct Guarded {
    session: Session,
    /// Locked from the look to the press, so that no other key comes between.
    state: Mutex<(Mind, Rules, Last)>,
}

/// The act before this one.
#[derive(Default, Clone, Copy)]
struct Last {
    time: Time,
    was_an_arrow: bool,
    was_a_click: bool,
    /// Editing leaves the focus where a click put it.
    only_edits: bool,
}

type Objection<'a> = &'a dyn Fn(&Rules, &View, Last) -> Option<String>;

impl Guarded {
    /// `device` has the lease, and nobody else may keep a handle on it.
    pub fn new(
        device: Arc<dyn Device>,
        mind: Mind,
        instructions: Instructions,
        cancel: &Cancel,
    ) -> Result<Self> {
        let rules = Rules { instructions, knows_the_language: true };
        Ok(Self {
            session: Session::new(device, Arc::default(), cancel)?,
            state: (mind, rules, Last::default()).into(),
        })
    }

    /// Lets go of any key that a guest left down.
    pub fn release_keys(&self) -> Result<()> {
        let never = &Cancel::never();
        let release = |key| self.inner().send(KeyAction::Up, &KeyRequest::new(key), never).map(drop);
        self.health(never)?.held_keys.into_iter().try_for_each(release)
    }

    fn inner(&self) -> &dyn Device {
        self.session.device().as_ref()
    }

    /// Does a deed, unless there is an objection to doing it on the screen as it will find it.
    fn act<T>(
        &self,
        objection: Option<Objection>,
        kind: Last,
        cancel: &Cancel,
        deed: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let (mind, rules, last) = &mut *self.state.lock();
        let mut pilot = Pilot::new(&self.session, mind, USUAL_TIMEOUT_SECS, None, cancel)?;
        // Each look learns from the arrows before it.
        if !pilot.mind.follower.profile.is_established() && (kind.was_an_arrow || last.was_an_arrow) {
            pilot.look()?;
        }
        if let Some(objection) = objection {
            let view = settled(&mut pilot, rules, *last)?;
            refuse(objection(rules, &view, *last))?;
        }
        pilot.watch()?;
        let time = clock::now();
        pilot.mind.stillness.note_key(time);
        *last = Last { time, was_a_click: kind.was_a_click || (kind.only_edits && last.was_a_click), ..kind };
        deed()
    }

    fn check_name(&self, name: &str) -> Result<()> {
        refuse(self.state.lock().1.on_name(name))
    }
}

/// The screen once the last act has had its effect.
fn settled(pilot: &mut Pilot, rules: &mut Rules, last: Last) -> Result<View> {
    while pilot.watch()?.time < last.time + FIRST_PATIENCE_SECS && pilot.mind.stillness.stirred <= last.time {
    }
    let is_fresh = !last.was_an_arrow && clock::now() < last.time + FIRST_PATIENCE_SECS;
    pilot.look()?;
    let mut view = pilot.at_rest(if is_fresh { FULL_REST_SECS } else { BRIEF_REST_SECS })?;
    rules.knows_the_language = safety::is_understood(&view).unwrap_or(rules.knows_the_language);
    let is_typing = view.focus.is_some_and(|focus| view.sight.role(focus.index).is_some());
    while !is_typing && view.frame.time < last.time + QUEUE_SECS && rules.on_screen(&view).is_some() {
        view = pilot.at_rest(FULL_REST_SECS)?;
    }
    Ok(view)
}

fn refuse(objection: Option<String>) -> Result<()> {
    objection.map_or(Ok(()), |why| {
        Err(Error::Forbidden {
            reason: format!("{why}. Agents do not buy, delete or reset, unless the user allows the label"),
        })
    })
}

/// With no sure focus, OK may be on anything.
fn on_focus(rules: &Rules, view: &View, _: Last) -> Option<String> {
    match view.focus.filter(|focus| focus.confirmed) {
        Some(focus) => rules.on_item(view, focus.index),
        None => rules.on_screen(view).map(|why| format!("the focus is not clear, and {why}")),
    }
}

impl Device for Guarded {
    fn send(&self, action: KeyAction, request: &KeyRequest, cancel: &Cancel) -> Result<Keypress> {
        let (send, key) = (|| self.inner().send(action, request, cancel), &request.key);
        if action == KeyAction::Up {
            return send();
        }
        let reach = reach(key);
        if reach == Reach::Screen {
            self.check_name(key.as_str())?;
        }
        let is_held = action == KeyAction::Down || request.hold_secs.is_some();
        if reach != Reach::Nothing && (is_held || !self.health(cancel)?.held_keys.is_empty()) {
            refuse(Some(format!(
                "{key} may not be held, or pressed while a key is held, since that repeats"
            )))?;
        }
        let objection: Option<Objection> = match reach {
            Reach::Nothing => None,
            Reach::Dialog => Some(&|rules, view, _| rules.on_dialog(view)),
            Reach::Focus => Some(&on_focus),
            Reach::Screen => Some(&|rules, view, _| rules.on_screen(view)),
        };
        let was_an_arrow = tenfoot_screen::Direction::ALL.iter().any(|arrow| key.is(arrow.key_name()));
        self.act(
            objection,
            Last { was_an_arrow, only_edits: key.is("ctrl+a") || key.is("KEY_BACKSPACE"), ..Last::default() },
            cancel,
            send,
        )
    }

    fn gesture(&self, gesture: &Gesture, cancel: &Cancel) -> Result<()> {
        let objection = |rules: &Rules, view: &View, last: Last| match gesture {
            // A space presses whichever button has the focus, unless a click has just put that elsewhere.
            Gesture::Type(text) if text.contains(' ') && !last.was_a_click => rules.on_screen(view),
            Gesture::Type(_) => rules.on_dialog(view),
            Gesture::Click { across, down } => {
                let size = view.sight.picture.size();
                let place = ((across * size.width as f64) as i32, (down * size.height as f64) as i32);
                let elements = view.sight.elements.iter().enumerate();
                let mut under =
                    elements.filter(|(_, element)| element.region.dilate(12).holds(place)).peekable();
                match under.peek() {
                    Some(_) => under.find_map(|(index, _)| rules.on_item(view, index)),
                    None => rules.on_screen(view),
                }
            }
        };
        let was_a_click = matches!(gesture, Gesture::Click { .. });
        let kind = Last { was_a_click, only_edits: !was_a_click, ..Last::default() };
        self.act(Some(&objection), kind, cancel, || self.inner().gesture(gesture, cancel))
    }

    fn launch_app(&self, name: &str, cancel: &Cancel) -> Result<App> {
        refuse(
            self.state
                .lock()
                .1
                .instructions
                .avoids(name)
                .then(|| format!("the instructions say to avoid {name:?}")),
        )?;
        self.act(None, Last::default(), cancel, || self.inner().launch_app(name, cancel))
    }

    fn power(&self, on: Option<bool>, cancel: &Cancel) -> Result<Option<bool>> {
        on.map(|_| self.check_name("power")).transpose()?;
        self.inner().power(on, cancel)
    }

    fn demo(&self, command: &DemoCommand, cancel: &Cancel) -> Result<DemoState> {
        (!command.only_asks()).then(|| self.check_name("power")).transpose()?;
        self.inner().demo(command, cancel)
    }

    fn lease(&self, _: &str, _: &Cancel) -> Result<()> {
        Ok(())
    }

    fn name(&self) -> &str {
        self.inner().name()
    }

    fn health(&self, cancel: &Cancel) -> Result<Health> {
        self.inner().health(cancel)
    }

    fn frame(&self, query: FrameQuery, patience: Duration, cancel: &Cancel) -> Result<Frame> {
        self.inner().frame(query, patience, cancel)
    }

    fn glimpses(&self, query: GlimpseQuery, cancel: &Cancel) -> Result<Vec<Glimpse>> {
        self.inner().glimpses(query, cancel)
    }

    fn sound(&self, query: SoundQuery, cancel: &Cancel) -> Result<Option<Sound>> {
        self.inner().sound(query, cancel)
    }

    fn probe_remote(&self, cancel: &Cancel) -> Result<String> {
        self.inner().probe_remote(cancel)
    }

    fn apps(&self, cancel: &Cancel) -> Result<Vec<App>> {
        self.inner().apps(cancel)
    }

    fn wait(&self, wait: &Wait, cancel: &Cancel) -> Result<Outcome> {
        self.inner().wait(wait, cancel)
    }

    fn events(&self, after: Time, cancel: &Cancel) -> Result<Vec<Event>> {
        self.inner().events(after, cancel)
    }
}
