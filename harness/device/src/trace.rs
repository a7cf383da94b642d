//! The record of everything that a test did and saw. `docs/trace.md` describes the file.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use parking_lot::{Mutex, MutexGuard};
use tenfoot_core::clock::Time;
use tenfoot_core::{Error, Event, Frame, Happening, KeyAction, Result};
use tenfoot_vision::outlines::Sketch;
use tenfoot_vision::pixels;

use crate::secrecy::Secrecy;

const HEADER: &str = r#"{"format":"tenfoot-trace","version":1}"#;
/// Failure messages are built from this many of the latest events.
const MOST_REMEMBERED: usize = 2000;
const KEY_CAPTION_SECS: f64 = 3.0;
const MOST_CAPTIONS: usize = 8;

#[derive(Default)]
pub struct Trace {
    inner: Mutex<Inner>,
    secrecy: Mutex<Secrecy>,
}

#[derive(Default)]
struct Inner {
    file: Option<(File, PathBuf)>,
    /// A full disk ends the file, but not the test.
    problem: Option<Error>,
    recent: VecDeque<Event>,
    /// The latest answer to each question that was asked since the last key.
    answers: HashMap<String, Happening>,
}

impl Trace {
    /// Closes the file, and forgets what went before. Returns why the file is incomplete, if it is.
    pub fn clear(&self) -> Option<Error> {
        self.secrecy().end_test();
        std::mem::take(&mut *self.inner.lock()).problem
    }

    /// Writes what is remembered to a new file, and every later event as it happens.
    pub fn write_to(&self, path: &Path) -> Result<()> {
        let mut inner = self.inner.lock();
        let lines = inner.recent.iter().map(line).collect::<Result<String>>()?;
        let file = File::create(path).and_then(|mut file| write!(file, "{HEADER}\n{lines}").map(|()| file));
        inner.file = Some((file.map_err(|cause| Error::file(path, cause))?, path.to_owned()));
        Ok(())
    }

    /// Each event is one unbuffered write, so a test that is killed leaves whole lines.
    pub fn record(&self, event: Event) -> Result<()> {
        let Some(event) = self.secrecy().censor(event)? else { return Ok(()) };
        let mut inner = self.inner.lock();
        // The recorder's come at any moment, and explain no failure.
        let is_aside = matches!(event.what, Happening::Video { .. } | Happening::FramesLost { .. });
        if !is_aside && inner.is_repeat(&event) {
            // It stays the latest thing that was seen, without pushing the last key out of memory.
            if let Some(index) = inner.recent.iter().rposition(|earlier| earlier.what == event.what) {
                inner.recent.remove(index);
            }
        } else if let Some((file, path)) = &mut inner.file
            && let Err(cause) = file.write_all(line(&event)?.as_bytes())
        {
            (inner.problem, inner.file) = (Some(Error::file(path, cause)), None);
        }
        if inner.recent.len() == MOST_REMEMBERED {
            inner.recent.pop_front();
        }
        inner.recent.extend((!is_aside).then_some(event));
        Ok(())
    }

    pub fn secrecy(&self) -> MutexGuard<'_, Secrecy> {
        self.secrecy.lock()
    }

    /// Whether a secret was being entered, or this is a screen on which one has been.
    pub fn may_show_a_secret(&self, frame: &Frame) -> bool {
        let (conceals, has_screens) = {
            let secrecy = self.secrecy();
            (secrecy.conceals(frame.time), secrecy.has_screens())
        };
        conceals
            || (has_screens
                && pixels(frame)
                    .and_then(|pixels| Sketch::of(pixels.view()))
                    .ok()
                    .is_none_or(|sketch| self.secrecy().recognises(&sketch)))
    }

    /// The keys and notes that a film should show at this time.
    pub fn caption(&self, time: Time) -> String {
        let inner = self.inner.lock();
        let lines = inner.recent.iter().filter_map(|event| {
            let (text, lasts) = match &event.what {
                Happening::Key { key, action: KeyAction::Press, .. } => (key.to_string(), KEY_CAPTION_SECS),
                Happening::Key { key, action, .. } => (format!("{key} {action:?}"), KEY_CAPTION_SECS),
                Happening::Note { text, duration_secs } => (text.chars().take(200).collect(), *duration_secs),
                _ => return None,
            };
            (time < event.time + lasts).then_some(text)
        });
        let mut latest: Vec<_> = lines.rev().take(MOST_CAPTIONS).collect();
        latest.reverse();
        latest.join("\n")
    }

    /// The latest events, oldest first.
    pub fn recent(&self) -> Vec<Event> {
        self.inner.lock().recent.iter().cloned().collect()
    }
}

fn line(event: &Event) -> Result<String> {
    Ok(serde_json::to_string(event).map_err(Error::internal)? + "\n")
}

impl Inner {
    /// Polling asks the same thing hundreds of times a second; only a new answer is worth a line.
    fn is_repeat(&mut self, event: &Event) -> bool {
        let question = match &event.what {
            Happening::Match { image, .. } => image.clone(),
            Happening::MatchText { text, .. } => text.clone(),
            Happening::Ocr { region, .. } => region.to_string(),
            _ => {
                self.answers.clear();
                return false;
            }
        };
        if self.answers.len() == MOST_REMEMBERED {
            self.answers.clear();
        }
        let asked = format!("{:?} {:?} {question}", event.device, event.source);
        self.answers.insert(asked, event.what.clone()).as_ref() == Some(&event.what)
    }
}
