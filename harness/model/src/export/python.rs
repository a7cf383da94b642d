//! Python that drives the interface. Text from the screen goes only into string literals, and into identifiers
//! once it is nothing but letters and digits.

use std::fmt::Write;

use tenfoot_core::Result;

use super::{Names, words};
use crate::{Hop, Input, Item, ItemKind, Kind, Model, Screen, Ways};

/// JSON's strings are Python's too.
pub fn literal(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub fn test_name(about: &str) -> String {
    format!("test_{}", words(about).join("_"))
}

fn list<'a>(labels: impl Iterator<Item = &'a str>, indent: &str) -> String {
    let labels: Vec<_> = labels.map(literal).collect();
    let line = labels.join(", ");
    if line.len() <= 70 {
        format!("[{line}]")
    } else {
        format!("[\n{indent}    {},\n{indent}]", labels.join(&format!(",\n{indent}    ")))
    }
}

/// A key to press, or a label to select.
pub fn step(step: &str) -> String {
    let call = if step.starts_with("KEY_") { "press_and_wait" } else { "select" };
    format!("tenfoot.{call}({})", literal(step))
}

pub fn entering(input: &Input) -> Vec<String> {
    let value = |text: &String| {
        text.strip_prefix("secret:")
            .map_or(literal(text), |name| format!("tenfoot.get_config(\"secrets\", {})", literal(name)))
    };
    let text = input.text.iter().map(|text| format!("tenfoot.type_text({})", value(text)));
    let pin = input.pin.iter().flat_map(|pin| {
        [
            "with tenfoot.concealed():".into(),
            format!("    for digit in {}:", value(pin)),
            "        tenfoot.press(f\"KEY_{digit}\")".into(),
        ]
    });
    text.chain(pin)
        .chain(input.then.iter().map(|label| format!("tenfoot.select({})", literal(label))))
        .collect()
}

/// The lines that take an item's way, each after `indent`.
fn taking(item: &Item, is_a_tab: bool, indent: &str) -> String {
    let call =
        || vec![format!("tenfoot.{}({})", if is_a_tab { "goto" } else { "select" }, literal(&item.label))];
    item.input.as_ref().map_or_else(call, entering).iter().map(|line| format!("{indent}{line}\n")).collect()
}

fn labels(screen: &Screen) -> impl Iterator<Item = &str> {
    let is_unique = |item: &&Item| screen.items.iter().filter(|other| other.label == item.label).count() == 1;
    screen.items.iter().filter(|item| item.is_labelled()).filter(is_unique).map(|item| item.label.as_str())
}

/// A test of each screen's items and of each transition, or else one of the way to a screen. `folder` is the
/// model's, from the folder of the file that this is for.
pub fn tests(model: &Model, folder: &str, only_to: Option<&str>) -> Result<String> {
    let (ways, mut names) = (Ways::of(model), Names::default());
    let mut code = format!(
        "\"\"\"Made by `tenfoot model export`.\"\"\"\n\nfrom pathlib import Path\n\nimport tenfoot\n\nMODEL = Path(__file__).parent / {}\n\n\n\
         def start_on(screen):\n    with tenfoot.as_precondition(f\"the box is on {{screen}}\"):\n        tenfoot.goto_screen(screen, MODEL)\n",
        literal(folder)
    );
    let mut begin = |code: &mut String, about: String, on: &Screen| {
        let _ = write!(
            code,
            "\n\ndef {}():\n    start_on({})\n",
            names.take(test_name(&about)),
            literal(&on.name)
        );
    };
    let take = |hop: Hop, to: &Screen| {
        format!(
            "{}    tenfoot.expect().to_be_on({}, MODEL)\n",
            taking(hop.item, hop.is_a_tab, "    "),
            literal(&to.name)
        )
    };
    if let Some(name) = only_to {
        let goal = model.find(name)?;
        begin(&mut code, format!("the way to {}", model.screens[goal].name), &model.screens[&model.start]);
        let hops = ways.to(goal);
        let stops = hops.iter().skip(1).map(|hop| hop.from).chain([goal]);
        code.extend(hops.iter().zip(stops).map(|(hop, to)| take(*hop, &model.screens[to])));
        return Ok(code);
    }
    for &from in &ways.order {
        let screen = &model.screens[from];
        if labels(screen).next().is_some() {
            begin(&mut code, format!("{} has its items", screen.name), screen);
            let _ = write!(
                code,
                "    for label in {}:\n        tenfoot.goto(label)\n",
                list(labels(screen), "    ")
            );
        }
        for item in &screen.items {
            for (nth, to) in
                item.outcomes().enumerate().filter_map(|(nth, outcome)| Some((nth, outcome.screen()?)))
            {
                begin(
                    &mut code,
                    format!("{} {} {}", screen.name, if nth == 1 { "shows" } else { "opens" }, item.label),
                    screen,
                );
                code += &take(Hop { from, item, is_a_tab: nth == 1 }, &model.screens[to]);
            }
        }
    }
    Ok(code)
}

const BASE: &str = r#""""Made by `tenfoot model export`, as a start for Page Objects of your own."""

from __future__ import annotations

import tenfoot


class _Page(tenfoot.FrameObject):
    TITLE: str | None = None
    LABELS: list[str] = []

    @property
    def _screen(self) -> tenfoot.Screen:
        return tenfoot.describe(self._frame)

    @property
    def is_visible(self) -> bool:
        shown = [item.text for item in self._screen.items]
        found = sum(any(tenfoot.ocr_eq(text, label) for text in shown) for label in self.LABELS)
        has_title = self.TITLE is None or tenfoot.ocr_eq(self._screen.title or "", self.TITLE)
        return bool(self.TITLE or self.LABELS) and has_title and 2 * found >= len(self.LABELS)

    @property
    def focus(self) -> str | None:
        return self._screen.focus.text if self._screen.focus else None


def _wait_for(page_class):
    page = tenfoot.wait_until(page_class)
    assert page, f"{page_class.__name__} did not appear"
    return page
"#;

pub fn pages(model: &Model) -> String {
    let capital = |word: &String| word[..1].to_uppercase() + &word[1..];
    let classes = Names::of_screens(model, |words| {
        let name: String = words.iter().map(capital).collect();
        if name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name + "Page"
        } else {
            format!("Page{name}")
        }
    });
    let is_known_by_sight = |screen: &Screen| screen.title.is_some() || labels(screen).next().is_some();
    let mut code = String::from(BASE);
    for id in Ways::of(model).order.into_iter().filter(|id| is_known_by_sight(&model.screens[*id])) {
        let (screen, mut methods) = (&model.screens[id], Names::default());
        let title =
            screen.title.as_deref().filter(|_| screen.kind != Kind::Tab).map_or("None".into(), literal);
        let in_sight =
            |label: &&str| screen.items.iter().any(|item| item.label == *label && item.region.is_some());
        let _ = write!(
            code,
            "\n\nclass {}(_Page):\n    TITLE = {title}\n    LABELS = {}\n",
            classes[id],
            list(labels(screen).filter(in_sight), "    ")
        );
        for item in &screen.items {
            for (nth, to) in
                item.outcomes().enumerate().filter_map(|(nth, outcome)| Some((nth, outcome.screen()?)))
            {
                let verb = if item.kind == ItemKind::Input { "enter" } else { ["open", "show"][nth] };
                let method = methods.take(format!("{verb}_{}", words(&item.label).join("_")));
                let class = is_known_by_sight(&model.screens[to]).then_some(&classes[to]);
                let _ = write!(
                    code,
                    "\n    def {method}(self) -> {}:\n{}",
                    class.map_or("None", String::as_str),
                    taking(item, nth == 1, "        ")
                );
                code.extend(class.map(|class| format!("        return _wait_for({class})\n")));
            }
        }
    }
    code
}
