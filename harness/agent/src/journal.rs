//! What an agent did, and the test that does the same without the detours.

use std::collections::BTreeSet;

use tenfoot_model::export::python::{literal, test_name};
use tenfoot_screen::{Direction, Item, Screen, is_a_time, label};

use crate::deed::Deed;

/// Later steps are not kept, so that a server's memory stays flat.
const MOST_STEPS: usize = 2000;
const LEAVING_KEYS: [&str; 6] = ["KEY_BACK", "KEY_EXIT", "KEY_HOME", "KEY_EPG", "KEY_SEARCH", "KEY_SETUP"];

#[derive(Clone)]
struct Step {
    deed: Deed,
    before: Screen,
    after: Screen,
}

#[derive(Default)]
pub struct Journal {
    start: Vec<Deed>,
    steps: Vec<Step>,
    /// How many acts have been tried, whatever came of them.
    pub acts: usize,
}

fn items(screen: &Screen) -> impl Iterator<Item = &Item> {
    screen.groups.iter().flat_map(|group| group.rows.iter().flatten()).filter(|item| !is_a_time(&item.text))
}

fn focus(screen: &Screen) -> Option<&Item> {
    screen.focus.as_ref().map(|focus| &focus.item)
}

/// A list that has scrolled is the same place, by its title.
fn is_the_same_place(one: &Screen, other: &Screen) -> bool {
    let labels = |screen| items(screen).map(|item| label::skeleton(&item.text)).collect::<BTreeSet<_>>();
    let (ours, theirs) = (labels(one), labels(other));
    let shared = ours.intersection(&theirs).count() as f32 / ours.len().max(theirs.len()).max(1) as f32;
    let titles = one.title.as_ref().zip(other.title.as_ref());
    one.dialog.is_some() == other.dialog.is_some()
        && one.kind == other.kind
        && titles.map_or(shared >= 0.7, |(one, other)| label::same_reading(one, other) && shared >= 0.3)
}

fn has_the_same_focus(one: &Screen, other: &Screen) -> bool {
    let is_the_same = |(one, other): (&Item, &Item)| {
        label::same_reading(&one.text, &other.text) && one.region.holds(other.region.centre())
    };
    focus(one).zip(focus(other)).map_or(one.focus.is_none() == other.focus.is_none(), is_the_same)
}

/// What an act did, in words. `has_stirred` is whether its pixels are known to have changed.
pub fn change(before: &Screen, after: &Screen, has_stirred: bool) -> &'static str {
    let texts = |screen| items(screen).map(|item| (&item.text, &item.value)).collect::<BTreeSet<_>>();
    match (before.dialog.is_some(), after.dialog.is_some()) {
        (false, true) => "A dialog opened.",
        (true, false) => "The dialog closed.",
        _ if !is_the_same_place(before, after) => "Another screen opened.",
        _ if !has_the_same_focus(before, after) && texts(before) == texts(after) => "The focus moved.",
        _ if texts(before) != texts(after) => "The screen changed.",
        _ if has_stirred => "The picture changed, but not its text.",
        _ => "Nothing changed in the text or the focus.",
    }
}

impl Step {
    fn stayed(&self) -> bool {
        is_the_same_place(&self.before, &self.after)
    }

    /// The same step, by a label rather than a key wherever that says the same.
    fn by_label(self) -> Self {
        let named = |screen: &'_ Screen| {
            let item =
                screen.focus.as_ref().filter(|focus| focus.confirmed).map(|focus| focus.item.clone())?;
            let is_unique =
                items(screen).filter(|other| label::same_reading(&other.text, &item.text)).count() == 1;
            (is_unique && item.text.chars().filter(|c| c.is_alphabetic()).count() > 1).then_some(item)
        };
        let (from, to) = (named(&self.before), named(&self.after).filter(|_| self.stayed()));
        let old_value =
            |label: &str| items(&self.before).find(|item| item.text == label).map(|item| item.value.clone());
        let new_value = to.clone().filter(|to| old_value(&to.text).is_some_and(|old| old != to.value));
        let setting = |key: &str| {
            new_value.clone().and_then(|item| {
                Some(Deed::SetValue { label: item.text, value: item.value?, key: key.into() })
            })
        };
        let is_in_place = has_the_same_focus(&self.before, &self.after);
        let deed = match &self.deed {
            Deed::Select(_) => setting("KEY_OK"),
            Deed::Press(key) if key == "KEY_OK" => setting(key).or(from.map(|item| Deed::Select(item.text))),
            Deed::Press(key) if is_an_arrow(key) && is_in_place => setting(key),
            Deed::Press(key) if is_an_arrow(key) => to.map(|item| Deed::Goto(item.text)),
            // The field may have text from an earlier run.
            Deed::Type { text, .. } => items(&self.after)
                .any(|item| label::same_reading(&item.text, text))
                .then(|| Deed::Type { text: text.clone(), clear: true }),
            _ => None,
        };
        Self { deed: deed.unwrap_or(self.deed), ..self }
    }

    /// Whether it can only have gone somewhere, and changed nothing on the box.
    fn only_moves(&self) -> bool {
        match &self.deed {
            Deed::Goto(_) | Deed::GotoScreen(_) | Deed::Launch(_) => true,
            Deed::Press(key) if is_an_arrow(key) => {
                !has_the_same_focus(&self.before, &self.after)
                    || focus(&self.before) == focus(&self.after) && !key_adjusts(key)
            }
            Deed::Press(key) => LEAVING_KEYS.contains(&key.as_str()),
            // A dialog may be the report of what was done.
            Deed::Select(_) => !self.stayed() && self.before.dialog.is_none() && self.after.dialog.is_none(),
            _ => false,
        }
    }

    /// Whether the next step makes this one needless.
    fn is_overtaken_by(&self, next: &Self) -> bool {
        match (&self.deed, &next.deed) {
            (Deed::SetValue { label, key, .. }, Deed::SetValue { label: later, key: later_key, .. }) => {
                label == later && key == later_key
            }
            (Deed::Check { text, is, .. }, Deed::Check { text: later, is: later_is, timeout_secs }) => {
                text == later && is == later_is && timeout_secs.is_some()
            }
            // A tab's contents come with its focus, so the later label must have been there already.
            (_, Deed::Goto(later) | Deed::Select(later) | Deed::SetValue { label: later, .. }) => {
                let texts = |screen| items(screen).map(|item| &item.text).collect::<BTreeSet<_>>();
                let was_in_reach = texts(&self.before).contains(later)
                    || matches!(&self.deed, Deed::Goto(own) if own == later);
                self.only_moves() && self.stayed() && was_in_reach
            }
            _ => false,
        }
    }
}

fn is_an_arrow(key: &str) -> bool {
    Direction::ALL.iter().any(|arrow| arrow.key_name() == key)
}

fn key_adjusts(key: &str) -> bool {
    key == "KEY_LEFT" || key == "KEY_RIGHT"
}

impl Journal {
    pub fn note(&mut self, deed: Deed, before: &Screen, after: &Screen) {
        self.note_failure(&deed);
        if self.steps.len() < MOST_STEPS {
            self.steps.push(Step { deed, before: before.clone(), after: after.clone() });
        }
    }

    pub fn note_failure(&mut self, deed: &Deed) {
        self.acts += usize::from(!matches!(deed, Deed::Check { .. }));
    }

    /// The steps so far are the way to the start, and stay as they are.
    pub fn start_here(&mut self) {
        self.start = self.steps.drain(..).map(|step| step.deed).collect();
    }

    fn without_detours(&self) -> Vec<Deed> {
        let mut kept: Vec<Step> = Vec::new();
        for step in self.steps.iter().cloned().map(Step::by_label) {
            let movable = kept.iter().rposition(|earlier| !earlier.only_moves()).map_or(0, |last| last + 1);
            // The earliest time that the box stood where this step starts.
            let was_here = |earlier: &Step| {
                is_the_same_place(&earlier.before, &step.before)
                    && (has_the_same_focus(&earlier.before, &step.before)
                        || step.deed.ignores_the_focus() && !earlier.stayed())
            };
            kept.truncate(
                kept[movable..].iter().position(was_here).map_or(kept.len(), |first| movable + first),
            );
            while kept.last().is_some_and(|last| last.is_overtaken_by(&step)) {
                kept.pop();
            }
            kept.push(step);
        }
        kept.into_iter().map(|step| step.deed).collect()
    }

    /// The short test, and then the one with every step if that differs.
    pub fn tests(&self, objective: &str) -> Vec<String> {
        let all = self.steps.iter().map(|step| step.deed.clone()).collect();
        let mut tests: Vec<_> = [self.without_detours(), all]
            .into_iter()
            .map(|deeds| test(objective, &[&self.start[..], &deeds].concat()))
            .collect();
        tests.dedup();
        tests
    }
}

fn test(objective: &str, deeds: &[Deed]) -> String {
    let imports: BTreeSet<_> = deeds.iter().filter_map(Deed::import).map(|line| line + "\n").collect();
    let body: String = Deed::in_python(deeds).lines().map(|line| format!("    {line}\n")).collect();
    let imports: String = imports.into_iter().collect();
    format!(
        "import tenfoot\n{imports}\n\ndef {}():\n    {}\n{body}",
        test_name(objective),
        literal(objective)
    )
}
