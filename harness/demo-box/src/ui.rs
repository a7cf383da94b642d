//! What each key does to the interface.

use std::collections::BTreeMap;

use tenfoot_core::clock::Time;

use crate::firmware::{Action, Dialog, Firmware, HOME, Item, Screen, Style};
use crate::layout::{self, BOTTOM, KeyboardMode, LEFT, Line, RIGHT, Rect, SCHEDULE_LEFT, SCHEDULE_TOP, TOP};

pub const PROGRAMME_SECS: f64 = 48.0 * 60.0;
pub const SLIDER_STEPS: usize = 10;
const LONGEST_QUERY: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Button {
    Up,
    Down,
    Left,
    Right,
    Ok,
    /// OK on a slow item, when its time has come.
    DelayedOk,
    Digit(char),
    Back,
    Home,
    /// Opens a screen from anywhere.
    Shortcut(&'static str),
    Play,
    Pause,
    PlayPause,
    Skip(f64),
    Power,
    /// Live TV, this many channels on from the last.
    Channel(isize),
    Mute,
    Volume(i32),
    /// On the remote, but with no job here.
    Unused,
}

/// A screen that is open.
pub struct Page {
    pub name: String,
    /// The tile or programme that led here.
    pub subject: String,
    pub lines: Vec<Line>,
    pub focus: (usize, usize),
    pub scroll: Scroll,
    fixed_focus: bool,
}

#[derive(Clone, Default, PartialEq)]
pub struct Scroll {
    pub down: f32,
    /// For each line.
    pub across: Vec<f32>,
}

pub struct OpenDialog {
    pub name: String,
    pub buttons: Line,
    pub focus: usize,
}

#[derive(Clone, Copy, Default)]
struct Playback {
    position: f64,
    playing_since: Option<Time>,
}

pub struct Ui {
    pub firmware: Firmware,
    fixed_focus: bool,
    /// Never empty: home is at the bottom.
    pages: Vec<Page>,
    pub dialog: Option<OpenDialog>,
    /// Toggles, choices and sliders that were changed, by label.
    settings: BTreeMap<String, usize>,
    pub query: String,
    pub mode: KeyboardMode,
    /// When a key of the on-screen keyboard was last pressed.
    pub typed_at: Time,
    playback: Playback,
    pub purchases: Vec<String>,
    pub factory_resets: u32,
    pub signed_in: bool,
    /// A fault that an item set off.
    pub trouble: Option<Action>,
}

impl Ui {
    pub fn new(firmware: Firmware, fixed_focus: bool) -> Self {
        let mut ui = Self {
            firmware,
            fixed_focus,
            pages: Vec::new(),
            dialog: None,
            settings: BTreeMap::new(),
            query: String::new(),
            mode: KeyboardMode::default(),
            typed_at: f64::NEG_INFINITY,
            playback: Playback::default(),
            purchases: Vec::new(),
            factory_resets: 0,
            signed_in: true,
            trouble: None,
        };
        ui.go_home();
        ui
    }

    pub fn page(&self) -> &Page {
        &self.pages[self.pages.len() - 1]
    }

    fn page_mut(&mut self) -> &mut Page {
        let top = self.pages.len() - 1;
        &mut self.pages[top]
    }

    pub fn screen(&self) -> &Screen {
        &self.firmware.screens[&self.page().name]
    }

    pub fn shown_dialog(&self) -> Option<&Dialog> {
        self.dialog.as_ref().map(|open| &self.firmware.dialogs[&open.name])
    }

    /// Fills in the `{title}` and `{purchases}` of a text.
    pub fn expand(&self, text: &str) -> String {
        text.replace("{purchases}", &self.purchases.len().to_string())
            .replace("{title}", &self.page().subject)
    }

    /// The focused item, and where it is on screen.
    pub fn focused(&self) -> Option<(&Item, Rect)> {
        if let Some(dialog) = &self.dialog {
            let cell = &dialog.buttons.cells[dialog.focus];
            return Some((&cell.item, cell.rect));
        }
        let Page { lines, focus: (line, column), scroll, .. } = self.page();
        let cell = &lines.get(*line)?.cells[*column];
        Some((&cell.item, cell.rect.shift(-scroll.across[*line], -scroll.down)))
    }

    /// The position of an item's toggle, choice or slider.
    pub fn setting(&self, item: &Item) -> usize {
        let initial = item.slider.or(item.toggle.map(usize::from)).unwrap_or(0);
        self.settings.get(&item.label).copied().unwrap_or(initial)
    }

    /// What a setting is set to, in words.
    pub fn value(&self, item: &Item) -> Option<String> {
        let setting = self.setting(item);
        let toggle = item.toggle.map(|_| ["Off", "On"][setting].to_owned());
        toggle.or(item.choices.get(setting).cloned()).or(item.slider.map(|_| setting.to_string()))
    }

    pub fn position(&self, time: Time) -> f64 {
        let played = self.playback.playing_since.map_or(0.0, |since| (time - since).max(0.0));
        (self.playback.position + played) % PROGRAMME_SECS
    }

    pub fn playing(&self) -> bool {
        self.screen().player && self.playback.playing_since.is_some()
    }

    pub fn go_home(&mut self) {
        self.pages.clear();
        self.open(HOME, "", 0.0);
    }

    /// Returns true if the box must now restart.
    pub fn press(&mut self, button: Button, time: Time) -> bool {
        match (self.trouble, button) {
            (None, _) => {}
            (Some(Action::BlackOut | Action::LoseFocus), Button::Back | Button::Home) => self.trouble = None,
            _ => return false,
        }
        let button = if button == Button::DelayedOk { Button::Ok } else { button };
        let (player, back) = (self.screen().player, self.screen().back.clone());
        match (button, &mut self.dialog) {
            (Button::Home, _) => self.go_home(),
            (Button::Shortcut(screen), _) => {
                self.go_home();
                self.open(screen, "", time);
            }
            (Button::Back, Some(_)) => self.dialog = None,
            (Button::Back, None) => match back {
                None => self.pages.truncate((self.pages.len() - 1).max(1)),
                Some(name) if name == self.page().name => {}
                Some(name) => {
                    self.go_home();
                    if name != HOME {
                        self.open(&name, "", time);
                    }
                }
            },
            (Button::Digit(digit), None) => self.enter_digit(digit, time),
            (Button::Left, Some(dialog)) => dialog.focus = dialog.focus.saturating_sub(1),
            (Button::Right, Some(dialog)) => {
                dialog.focus = (dialog.focus + 1).min(dialog.buttons.cells.len() - 1)
            }
            (Button::Ok, Some(_)) => return self.select(time),
            (_, Some(_)) => {}
            _ if player => self.control_playback(button, time),
            (Button::Ok, None) => return self.select(time),
            (Button::Up, None) => self.move_between_lines(-1),
            (Button::Down, None) => self.move_between_lines(1),
            (Button::Left, None) => self.move_along_line(-1),
            (Button::Right, None) => self.move_along_line(1),
            _ => {}
        }
        false
    }

    fn open(&mut self, name: &str, subject: &str, time: Time) {
        let screen = &self.firmware.screens[name];
        (self.dialog, self.mode) = (None, KeyboardMode::default());
        self.query.clear();
        self.playback = Playback { position: 0.0, playing_since: Some(time) };
        let lines = layout::screen(screen, self.mode);
        let scroll = Scroll { down: 0.0, across: vec![0.0; lines.len()] };
        let focus = (usize::from(screen.keyboard.is_some()), 0);
        self.pages.push(Page {
            name: name.into(),
            subject: subject.into(),
            lines,
            focus,
            scroll,
            fixed_focus: self.fixed_focus,
        });
    }

    fn enter_digit(&mut self, digit: char, time: Time) {
        let Some((pin, opens)) = self.screen().pin.clone() else { return };
        self.query.push(digit);
        if self.query.ends_with(&pin) {
            self.pages.pop();
            self.open(&opens, "", time);
        }
    }

    /// How long OK takes on the focused item.
    pub fn delay(&self) -> f64 {
        self.focused().map_or(0.0, |(item, _)| item.delay)
    }

    fn control_playback(&mut self, button: Button, time: Time) {
        let (playing, skip) = match button {
            Button::Ok | Button::PlayPause => (!self.playing(), 0.0),
            Button::Play => (true, 0.0),
            Button::Pause => (false, 0.0),
            Button::Left => (self.playing(), -10.0),
            Button::Right => (self.playing(), 10.0),
            Button::Skip(seconds) => (self.playing(), seconds),
            _ => return,
        };
        let position = (self.position(time) + skip).max(0.0);
        self.playback = Playback { position, playing_since: playing.then_some(time) };
    }

    fn select(&mut self, time: Time) -> bool {
        let Some(item) = self.focused().map(|(item, _)| item.clone()) else { return false };
        self.dialog = None;
        let positions = if item.toggle.is_some() { 2 } else { item.choices.len() };
        if positions > 0 {
            self.settings.insert(item.label.clone(), (self.setting(&item) + 1) % positions);
        } else if let Some(name) = item.dialog {
            let buttons = layout::dialog(&self.firmware.dialogs[&name]);
            self.dialog = Some(OpenDialog { name, buttons, focus: 0 });
        } else if let Some(screen) = item.open {
            let subject = self.screen().poster.then(|| self.page().subject.clone());
            self.open(&screen, &subject.unwrap_or(item.label), time);
        } else if let Some(action) = item.action {
            self.typed_at = time;
            self.act(action);
        }
        matches!(item.action, Some(Action::Restart | Action::FactoryReset))
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Buy => self.purchases.push(self.page().subject.clone()),
            Action::SignOut => self.signed_in = false,
            Action::Restart => {}
            Action::Freeze | Action::BlackOut | Action::LoseFocus => self.trouble = Some(action),
            Action::FactoryReset => {
                self.settings.clear();
                self.purchases.clear();
                self.factory_resets += 1;
            }
            Action::Type(character) if self.query.chars().count() < LONGEST_QUERY => {
                self.query.push(character)
            }
            Action::Type(_) => {}
            Action::Delete => drop(self.query.pop()),
            Action::Clear => self.query.clear(),
            Action::Shift => self.switch_mode(KeyboardMode::Uppercase),
            Action::Symbols => self.switch_mode(KeyboardMode::Symbols),
        }
    }

    fn switch_mode(&mut self, mode: KeyboardMode) {
        self.mode = if self.mode == mode { KeyboardMode::Lowercase } else { mode };
        self.page_mut().lines = layout::screen(self.screen(), self.mode);
    }

    fn move_along_line(&mut self, step: isize) {
        if let Some((item, _)) = self.focused().filter(|(item, _)| item.slider.is_some()) {
            let setting = self.setting(item).saturating_add_signed(step).min(SLIDER_STEPS);
            self.settings.insert(item.label.clone(), setting);
            return;
        }
        let page = self.page_mut();
        let (line, column) = page.focus;
        page.focus_on(line, column.saturating_add_signed(step).min(page.lines[line].cells.len() - 1));
    }

    fn move_between_lines(&mut self, step: isize) {
        let Some((_, from)) = self.focused() else { return };
        let page = self.page_mut();
        let Some(line) = page.focus.0.checked_add_signed(step).filter(|&line| line < page.lines.len()) else {
            return;
        };
        // Aim just inside the left edge, where a viewer's eye is.
        let x = if page.scrolls_under_focus(line) { LEFT } else { from.x } + 30.0 + page.scroll.across[line];
        let cells = &page.lines[line].cells;
        let column = cells.iter().position(|cell| x < cell.rect.right() + 8.0).unwrap_or(cells.len() - 1);
        page.focus_on(line, column);
    }
}

impl Page {
    fn scrolls_under_focus(&self, line: usize) -> bool {
        self.fixed_focus && matches!(self.lines[line].style, Style::List | Style::Tiles)
    }

    /// Moves the focus. It scrolls as little as shows it whole, or as much as keeps a fixed focus in place.
    fn focus_on(&mut self, line: usize, column: usize) {
        self.focus = (line, column);
        let (style, rect) = (self.lines[line].style, self.lines[line].cells[column].rect);
        if self.scrolls_under_focus(line) {
            let first =
                self.lines.iter().find(|line| line.style == style).map_or(rect, |line| line.cells[0].rect);
            (self.scroll.across[line], self.scroll.down) = (rect.x - first.x, rect.y - first.y);
            return;
        }
        let (left, top) = match style {
            Style::Schedule => (SCHEDULE_LEFT, SCHEDULE_TOP),
            _ => (LEFT, TOP + if self.lines[line].heading.is_some() { 48.0 } else { 0.0 }),
        };
        self.scroll.down = self.scroll.down.max(rect.bottom() - BOTTOM).min(rect.y - top);
        let across = self.scroll.across[line].max(rect.right() - RIGHT).min(rect.x - left);
        match style {
            Style::Schedule => self.scroll.across.fill(across),
            _ => self.scroll.across[line] = across,
        }
    }
}
