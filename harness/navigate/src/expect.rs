//! Assertions that wait. They never press.

use serde::Deserialize;
use tenfoot_core::{Error, Result};
use tenfoot_screen::Screen;
use tenfoot_screen::label::{self, Fit};

use crate::Pilot;
use crate::view::View;

/// Text is unreadable for a moment whenever it moves, so it must stay away for this long.
const GONE_SECS: f64 = 0.6;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expectation {
    Show(String),
    NotShow(String),
    Focus(String),
}

pub fn is_checkable(text: &str) -> bool {
    !text.trim().is_empty() && text.len() <= 2000
}

fn shows(view: &View, text: &str) -> bool {
    let elements = &view.sight.elements;
    let in_one = elements.iter().any(|element| label::contains(&element.all_text(), text));
    let screen = || view.describe().groups.into_iter().flat_map(|group| group.rows).flatten();
    in_one
        || screen().any(|item| {
            item.value.is_some_and(|value| label::contains(&format!("{} {value}", item.text), text))
        })
}

impl Pilot<'_> {
    pub fn expect(&mut self, expectation: &Expectation) -> Result<Screen> {
        let (Expectation::Show(text) | Expectation::NotShow(text) | Expectation::Focus(text)) = expectation;
        if !is_checkable(text) {
            return Err(Error::invalid("the expected text must have 1 to 2000 bytes"));
        }
        let mut gone_since = None;
        loop {
            let view = self.look()?;
            let (holds, wanted) = match expectation {
                Expectation::Show(_) => (shows(&view, text), "the screen to show"),
                Expectation::Focus(_) => {
                    let fit = view.focused().and_then(|focused| label::fit(&focused.text(), text));
                    (fit.is_some_and(|fit| fit < Fit::Near), "the focus to be on")
                }
                Expectation::NotShow(_) => {
                    gone_since = gone_since.or(Some(view.frame.time)).filter(|_| !shows(&view, text));
                    (
                        gone_since.is_some_and(|since| view.frame.time - since >= GONE_SECS),
                        "the screen not to show",
                    )
                }
            };
            if holds {
                return self.report(&view);
            }
            if let Some(limit) = self.overdue().filter(|_| gone_since.is_none()) {
                return Err(
                    self.failed(format!("waited {limit} s for {wanted} {text:?}.\n{}", self.report(&view)?))
                );
            }
        }
    }
}
