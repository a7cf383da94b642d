//! What an agent may not do. Unlike a crawl, it may change settings, type, and answer harmless questions.

use tenfoot_core::Key;
use tenfoot_screen::{Element, label};

use crate::Instructions;
use crate::safety::{self, danger, has_a_price};
use crate::view::View;

#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "up", "down", "left", "right", "back", "exit", "esc", "escape", "home", "end", "menu", "contextmenu", "info",
    "epg", "guide", "search", "setup", "tab", "shifttab", "backspace", "pageup", "pagedown", "channelup",
    "channeldown", "volumeup", "volumedown", "mute", "pause", "stop", "rewind", "fastforward", "next", "previous",
    "subtitle", "ctrla",
];
/// On many boxes, Play selects too.
const SELECTING: &[&str] = &["ok", "enter", "return", "select", "space", "play", "playpause"];

/// What a key may act on.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Nothing,
    /// A digit or a letter, which may be the PIN that a purchase waits for.
    Dialog,
    Focus,
    /// A coloured key, or one that Tenfoot does not know.
    Screen,
}

pub fn reach(key: &Key) -> Reach {
    let name = label::folded(key.as_str()).replace('+', "");
    match name.trim_prefix("key") {
        name if HARMLESS.contains(&name) => Reach::Nothing,
        name if SELECTING.contains(&name) => Reach::Focus,
        name if name.chars().count() == 1 => Reach::Dialog,
        _ => Reach::Screen,
    }
}

pub struct Rules {
    pub instructions: Instructions,
    /// The verdict on the last screen that had text enough to tell.
    pub knows_the_language: bool,
}

impl Rules {
    fn allows(&self, text: &str) -> bool {
        self.instructions.allow.iter().any(|allowed| label::contains(text, allowed))
    }

    fn on_text(&self, text: &str) -> Option<String> {
        let avoided = self.instructions.avoids(text).then(|| "the instructions say to avoid it".into());
        avoided.or_else(|| danger(text).filter(|_| !self.allows(text))).map(|why| format!("{text:?}: {why}"))
    }

    /// For a key, an app or the power switch, whatever is on the screen.
    pub fn on_name(&self, name: &str) -> Option<String> {
        let sleeps = label::folded(name).ends_with("sleep") && !self.allows(name);
        self.on_text(name).or_else(|| sleeps.then(|| format!("{name:?}: it switches the box off")))
    }

    /// The first thing on the screen that is dangerous.
    pub fn on_screen(&self, view: &View) -> Option<String> {
        let texts =
            view.sight.elements.iter().enumerate().filter(|(index, _)| view.sight.role(*index).is_none());
        let mut texts = texts.map(|(_, element)| element.all_text()).filter(|text| !safety::is_assent(text));
        self.on_language()
            .or_else(|| texts.find_map(|text| self.on_text(&text)).map(|why| format!("the screen has {why}")))
    }

    pub fn on_dialog(&self, view: &View) -> Option<String> {
        view.sight.dialog.and_then(|_| self.on_screen(view))
    }

    fn on_language(&self) -> Option<String> {
        (!self.knows_the_language && self.instructions.language.is_none()).then(|| safety::FOREIGN.into())
    }

    /// Why an element is not to be selected.
    pub fn on_item(&self, view: &View, index: usize) -> Option<String> {
        let element = &view.sight.elements[index];
        let text = element.all_text();
        let is_a_key = view.sight.role(index).is_some();
        if !self.instructions.avoids(&text) && (self.allows(&text) || is_a_key || safety::is_refusal(&text)) {
            return None;
        }
        if safety::is_assent(&text) && !self.instructions.avoids(&text) {
            return self.on_screen(view);
        }
        let near = || safety::price_near(view, element.region).map(|why| format!("{text:?}: {why}"));
        let own = self.on_text(&text).or_else(near).or_else(|| on_the_unread(view, element));
        own.or_else(|| self.on_language()).or_else(|| self.on_dialog(view))
    }
}

/// Icons, pictures and empty fields have no label, but a button does.
fn on_the_unread(view: &View, element: &Element) -> Option<String> {
    let is_a_button =
        element.label.as_ref().is_some_and(|label| label.region.width > 2 * label.region.height);
    let is_for_sale = || view.sight.elements.iter().any(|other| has_a_price(&other.all_text()));
    let is_a_number = element.text().chars().all(|c| c.is_ascii_digit()) && element.label.is_some();
    (!element.is_legible() && ((is_a_button && !is_a_number) || is_for_sale()))
        .then(|| "its label cannot be read".into())
}
