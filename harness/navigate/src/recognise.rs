//! Which of a model's screens is showing.

use tenfoot_model::{Id, Item, ItemKind, Kind, Model, Screen, is_the_same_title, key_of, pseudo};
use tenfoot_screen::{Content, Direction, label};

use crate::view::View;

/// Enough for a screen that was expected, or when any clue will do.
pub const LIKELY: f32 = 0.5;
/// Enough to say that a key leads to a known screen rather than to a new one.
pub const CERTAIN: f32 = 0.85;

pub fn is_labelled(item: &Item, text: &str) -> bool {
    label::fit(text, &item.label).is_some()
        || (key_of(text) == key_of(&item.label) && !key_of(text).is_empty())
}

pub fn content_label(content: Content) -> &'static str {
    match content {
        Content::Posters => pseudo::POSTERS,
        Content::Schedule => pseudo::SCHEDULE,
    }
}

/// From 0 to 1: how much of the menu that has the focus is this screen's. Tabs count as part of their screen.
pub fn resemblance(model: &Model, screen: &Screen, view: &View) -> f32 {
    let sight = &view.sight;
    let has_title = |title: &String| view.title().is_some_and(|shown| is_the_same_title(&shown, title));
    let is_titled = screen.kind == Kind::Tab || screen.title.as_ref().is_none_or(has_title);
    if (screen.kind == Kind::Dialog) != sight.dialog.is_some() || !is_titled || !view.frame.signal {
        return 0.0;
    }
    let items = || screen.items.iter().filter(|item| item.kind != ItemKind::Input);
    let Some(focus) =
        view.focus.filter(|focus| focus.confirmed).map(|focus| focus.index).filter(|_| items().count() > 0)
    else {
        let shows = |item: &&Item| sight.elements.iter().any(|element| is_labelled(item, &element.text()));
        let has_keys = sight.keyboard.is_some() && items().any(|item| item.kind == ItemKind::Keyboard);
        return match items().count() {
            0 => f32::from(!view.is_confirmed()),
            count if has_keys || 2 * items().filter(shows).count() > count => LIKELY,
            _ => 0.0,
        };
    };
    let content = sight.content();
    let shows = |item: &Item| match item.label.as_str() {
        pseudo::KEYBOARD => sight.keyboard.is_some(),
        pseudo::LIST => true,
        name => {
            content.iter().flatten().any(|&content| content_label(content) == name)
                || sight.elements.iter().any(|element| is_labelled(item, &element.text()))
        }
    };
    let tabs = screen.items.iter().filter_map(|item| model.screens.get(item.shows.as_ref()?.screen()?));
    let is_known = |text: &str| {
        items()
            .chain(tabs.clone().flat_map(|tab| &tab.items))
            .any(|item| is_labelled(item, text) || item.label == pseudo::LIST)
    };
    let menu =
        Direction::ALL.into_iter().filter_map(|direction| sight.layout.next(focus, direction)).chain([focus]);
    let is_a_stranger = |&index: &usize| {
        let element = &sight.elements[index];
        let may_be_an_item =
            element.is_legible() && !sight.is_faint(index) && (index == focus || element.shape.is_some());
        may_be_an_item && content[index].is_none() && sight.keyboard.is_none() && !is_known(&element.text())
    };
    let found = items().filter(|item| shows(item)).count();
    let missing = items().filter(|item| item.region.is_some() && item.is_labelled() && !shows(item)).count();
    // Items go out of sight by scrolling, but none come into it that way.
    let share = found as f32
        / (found as f32 + menu.filter(is_a_stranger).count() as f32 + 0.3 * missing as f32).max(1.0);
    if found > 0 && screen.title.is_some() && screen.kind != Kind::Tab { share.max(LIKELY) } else { share }
}

/// The best fit that is at least `least`. One with a title beats one without.
pub fn recognise<'a>(model: &'a Model, view: &View, least: f32) -> Option<&'a Id> {
    let scored = model
        .screens
        .iter()
        .filter(|(_, screen)| screen.kind != Kind::Tab)
        .map(|(id, screen)| (id, resemblance(model, screen, view), screen.title.is_some()));
    let fitting = scored.filter(|(_, score, _)| *score >= least);
    fitting.max_by(|a, b| a.2.cmp(&b.2).then(a.1.total_cmp(&b.1))).map(|(id, ..)| id)
}
