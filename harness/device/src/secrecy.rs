//! Keeps secrets, and the presses that enter them, out of everything that is stored.

use serde_json::Value;
use tenfoot_core::clock::{self, Time};
use tenfoot_core::{Error, Event, Happening, Result};

const MASK: &str = "***";
/// The screen still shows the last key for a moment.
const AFTERGLOW_SECS: f64 = 0.5;

#[derive(Default)]
pub struct Secrecy {
    /// Longest first, so that one secret inside another leaves nothing behind.
    secrets: Vec<String>,
    depth: u32,
    until: Time,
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

    /// Whether the screen at this time may give a secret away.
    pub fn conceals(&self, time: Time) -> bool {
        self.depth > 0 || time < self.until
    }

    /// The event as it may be stored, if it may.
    pub(crate) fn censor(&self, mut event: Event) -> Result<Option<Event>> {
        use Happening::{CaptureFailed, CaptureRecovered, SignalLost, SignalRecovered};
        let of_the_rig =
            matches!(event.what, SignalLost | SignalRecovered | CaptureFailed { .. } | CaptureRecovered);
        if self.depth > 0 && !of_the_rig {
            return Ok(None);
        }
        if self.secrets.is_empty() {
            return Ok(Some(event));
        }
        // A PIN is typed key by key, so once there are secrets any digit or letter may be part of one.
        if let Happening::Key { key, .. } = &mut event.what
            && (key.as_str().rsplit('_').next().is_some_and(|last| last.chars().count() == 1)
                || key.as_str().to_lowercase().starts_with("lit_"))
        {
            *key = MASK.parse()?;
        }
        let mut fields = serde_json::to_value(event).map_err(Error::internal)?;
        for (name, value) in fields.as_object_mut().into_iter().flatten() {
            if let Value::String(text) = value
                && !["event", "action", "status"].contains(&name.as_str())
            {
                *text = self.mask(text);
            }
        }
        serde_json::from_value(fields).map_err(Error::internal)
    }
}
