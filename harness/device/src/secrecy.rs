//! Keeps secrets, and the presses that enter them, out of everything that is stored.

use serde_json::Value;
use tenfoot_core::clock::{self, Time};
use tenfoot_core::{Error, Event, Happening, Key, Result};
use tenfoot_vision::outlines::Sketch;

const MASK: &str = "***";
/// The screen still shows the last key for a moment.
const AFTERGLOW_SECS: f64 = 0.5;
/// The longest pause between the keys of a PIN.
const PIN_PAUSE_SECS: f64 = 5.0;
const TRANSIT_SECS: f64 = 2.0;
const MOST_SCREENS: usize = 32;
/// A screen is one that had a secret if it has this share of that one's edges.
const SAME_SCREEN: f32 = 0.7;

#[derive(Default)]
pub struct Secrecy {
    /// Longest first, so that one secret inside another leaves nothing behind.
    secrets: Vec<String>,
    depth: u32,
    until: Time,
    /// The characters pressed one by one, while they are the start of a secret.
    spelled: String,
    /// Those on which one was entered. It may go on showing there.
    screens: Vec<Sketch>,
    /// Whether they are from an earlier test, and so matter only until the box has left them.
    are_old: bool,
    last_act: Time,
}

/// The character of a key such as `KEY_7`, or Roku's `Lit_a`.
fn character(key: &Key) -> Option<&str> {
    let (kind, last) = key.as_str().rsplit_once('_').unwrap_or(("", key.as_str()));
    (last.chars().count() == 1 || kind.eq_ignore_ascii_case("lit")).then_some(last)
}

impl Secrecy {
    pub fn add(&mut self, secret: String) {
        if !secret.is_empty() && !self.secrets.contains(&secret) {
            self.secrets.push(secret);
            self.secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        }
    }

    pub fn mask(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }

    /// Starts or ends a stretch in which a secret is being entered. Stretches may nest.
    pub fn conceal(&mut self, start: bool) {
        self.depth = self.depth.saturating_add_signed(if start { 1 } else { -1 });
        self.until = clock::now() + AFTERGLOW_SECS;
    }

    pub(crate) fn is_entering(&self) -> bool {
        self.depth > 0
    }

    /// Follows a secret that a test presses key by key. Returns whether one is being entered, or is now whole.
    pub(crate) fn note_key(&mut self, key: &Key) -> bool {
        self.note_act();
        let Some(character) = character(key) else { return self.is_entering() };
        self.spelled += &character.to_lowercase();
        let secrets: Vec<_> = self.secrets.iter().map(|secret| secret.to_lowercase()).collect();
        while !self.spelled.is_empty() && !secrets.iter().any(|secret| secret.starts_with(&self.spelled)) {
            self.spelled.remove(0);
        }
        let is_whole = secrets.contains(&self.spelled);
        if !self.spelled.is_empty() {
            self.until = clock::now() + if is_whole { AFTERGLOW_SECS } else { PIN_PAUSE_SECS };
        }
        is_whole || self.is_entering()
    }

    pub(crate) fn note_act(&mut self) {
        self.last_act = clock::now();
    }

    /// Whether a screen that had a secret may be sliding or fading at this time, and so not be known by its looks.
    pub fn may_be_in_transit(&self, time: Time) -> bool {
        self.has_screens() && time < self.last_act + TRANSIT_SECS
    }

    pub(crate) fn add_screen(&mut self, sketch: Sketch) {
        self.screens.retain(|earlier| earlier.share_in(&sketch) < 0.9);
        self.screens.truncate(MOST_SCREENS - 1);
        self.screens.insert(0, sketch);
        self.are_old = false;
    }

    pub(crate) fn has_screens(&self) -> bool {
        !self.screens.is_empty()
    }

    pub(crate) fn recognises(&mut self, sketch: &Sketch) -> bool {
        let is_one = self.screens.iter().any(|screen| screen.share_in(sketch) >= SAME_SCREEN);
        self.screens.retain(|_| is_one || !self.are_old);
        is_one
    }

    pub(crate) fn end_test(&mut self) {
        self.are_old = true;
    }

    /// Whether the screen at this time may give a secret away.
    pub fn conceals(&self, time: Time) -> bool {
        self.depth > 0 || time < self.until
    }

    /// The event as it may be stored, if it may.
    pub(crate) fn censor(&self, mut event: Event) -> Result<Option<Event>> {
        use Happening::{CaptureFailed, CaptureRecovered, SignalLost, SignalRecovered, Video};
        let of_the_rig = matches!(
            event.what,
            SignalLost | SignalRecovered | CaptureFailed { .. } | CaptureRecovered | Video { .. }
        );
        if self.depth > 0 && !of_the_rig {
            return Ok(None);
        }
        if self.secrets.is_empty() {
            return Ok(Some(event));
        }
        // A PIN is typed key by key, so once there are secrets any digit or letter may be part of one.
        if let Happening::Key { key, .. } = &mut event.what
            && character(key).is_some()
        {
            *key = MASK.parse()?;
        }
        let mut fields = serde_json::to_value(event).map_err(Error::internal)?;
        for (name, value) in fields.as_object_mut().into_iter().flatten() {
            if let Value::String(text) = value
                && !["event", "action", "status", "file"].contains(&name.as_str())
            {
                *text = self.mask(text);
            }
        }
        serde_json::from_value(fields).map_err(Error::internal)
    }
}
