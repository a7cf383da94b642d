//! How the interface looks: a list of shapes, from back to front.

mod animation;
mod artwork;
mod cells;
pub mod live;
mod palette;
mod restless;

use tenfoot_core::clock::Time;

pub use animation::Animation;
pub use palette::{DARK, LIGHT, Palette};

use crate::firmware::{Action, Style};
use crate::layout::{DIALOG, LEFT, RIGHT, Rect, SCHEDULE_LEFT, SCHEDULE_TOP, TOP, UNITS_PER_MINUTE};
use crate::options::Theme;
use crate::paint::{Align, Color, Shape, Text};
use crate::ui::{PROGRAMME_SECS, Ui};
use animation::Pose;
use cells::Layer;
use palette::WHITE;

const SCREEN: Rect = Rect::new(0.0, 0.0, 1280.0, 720.0);
const FLASH_SECS: f64 = 0.15;
const MOST_RESULTS: usize = 8;

#[derive(Clone, Copy)]
pub struct Look {
    pub theme: Theme,
    pub palette: &'static Palette,
    pub restless: bool,
}

fn text(text: impl Into<String>, (x, y): (f32, f32), size: f32, color: Color) -> Text {
    Text { text: text.into(), x, y, size, color, bold: false, align: Align::Left }
}

fn bold(words: impl Into<String>, at: (f32, f32), size: f32, color: Color) -> Text {
    Text { bold: true, ..text(words, at, size, color) }
}

pub fn interface(ui: &Ui, animation: &Animation, look: Look, time: Time) -> Vec<Shape> {
    if ui.trouble == Some(Action::BlackOut) {
        return live::black();
    } else if ui.screen().player {
        return player(ui, time);
    }
    let (pose, palette) = (animation.pose(time), look.palette);
    let mut shapes = vec![Shape::gradient(SCREEN, 0.0, palette.backdrop.0, palette.backdrop.1)];
    if look.restless {
        shapes = restless::video_behind(palette, time);
        shapes.extend(restless::marquee(palette, time));
        if ui.page().lines[0].style == Style::List {
            shapes.extend(restless::preview(time));
        }
    }
    shapes.extend(artwork::logo(LEFT, 32.0, palette.ink));
    shapes.push(bold(ui.expand(&ui.screen().title), (LEFT + 68.0, 52.0), 36.0, palette.ink).into());
    surroundings(ui, &pose, palette, &mut shapes);
    if ui.screen().keyboard.is_some() {
        let cursor = if look.restless { restless::cursor(time) } else { "" };
        search(ui, pose.scroll.down, palette, cursor, &mut shapes);
    }

    let (page, flash) = (ui.page(), ui.screen().keyboard.is_some() && time - ui.typed_at < FLASH_SECS);
    let focus = (ui.dialog.is_none() && ui.trouble != Some(Action::LoseFocus)).then_some(page.focus);
    Layer { ui, look, lines: &page.lines, scroll: &pose.scroll, focus, highlight: pose.focus, flash }
        .draw(&mut shapes);
    shapes.push(Shape::Clip(SCREEN));

    if let (Some(open), Some(dialog)) = (&ui.dialog, ui.shown_dialog()) {
        let centred = |text| Shape::from(Text { align: Align::Centre, ..text });
        shapes.extend([
            Shape::Dim(SCREEN),
            Shape::fill(DIALOG, 16.0, palette.dialog),
            centred(bold(&dialog.title, (DIALOG.centre().0, DIALOG.y + 56.0), 32.0, palette.ink)),
            centred(text(
                ui.expand(&dialog.text),
                (DIALOG.centre().0, DIALOG.y + 124.0),
                24.0,
                palette.faint_ink,
            )),
        ]);
        let (lines, scroll) = (std::slice::from_ref(&open.buttons), &Default::default());
        Layer { ui, look, lines, scroll, focus: Some((0, open.focus)), highlight: pose.focus, flash: false }
            .draw(&mut shapes);
    }
    shapes
}

pub fn clock(ui: &Ui, palette: &Palette, time: String) -> Option<Shape> {
    let color = if ui.dialog.is_some() { (palette.faint_ink >> 2) & 0x3f3f3f } else { palette.faint_ink };
    (!ui.screen().player && ui.trouble != Some(Action::BlackOut))
        .then(|| Text { align: Align::Right, ..text(time, (RIGHT, 52.0), 26.0, color) }.into())
}

/// Everything that cannot take the focus. It ends by clipping to where the cells may show.
fn surroundings(ui: &Ui, pose: &Pose, palette: &Palette, shapes: &mut Vec<Shape>) {
    let (screen, page, down) = (ui.screen(), ui.page(), pose.scroll.down);
    let below = |x: f32, y: f32| Shape::Clip(Rect::new(x - 8.0, y - 8.0, 1280.0, 720.0));
    let headings = page.lines.iter().filter_map(|line| Some((line.heading.as_ref()?, line.cells[0].rect)));

    if page.lines[0].style == Style::Schedule {
        shapes.push(below(SCHEDULE_LEFT, TOP));
        for (index, time) in screen.text.iter().enumerate() {
            let x = SCHEDULE_LEFT + index as f32 * 30.0 * UNITS_PER_MINUTE - pose.scroll.across[0];
            shapes.push(text(time, (x + 16.0, TOP + 14.0), 22.0, palette.faint_ink).into());
        }
        shapes.push(below(0.0, SCHEDULE_TOP));
        shapes.extend(
            headings.map(|(name, cell)| bold(name, (LEFT, cell.centre().1 - down), 24.0, palette.ink).into()),
        );
        shapes.push(below(SCHEDULE_LEFT, SCHEDULE_TOP));
        return;
    }
    shapes.push(below(0.0, TOP));
    shapes.extend(
        headings.map(|(name, cell)| text(name, (LEFT, cell.y - 26.0 - down), 24.0, palette.faint_ink).into()),
    );
    if let Some(words) = &screen.banner {
        let panel = Rect::new(912.0, 420.0, RIGHT - 912.0, 240.0);
        shapes.push(Shape::fill(panel, 12.0, 0x6b3fa0));
        shapes.push(Text { align: Align::Centre, ..text(words, panel.centre(), 22.0, WHITE) }.into());
    }
    if screen.poster {
        shapes.extend(artwork::poster(&page.subject, Rect::new(LEFT, TOP + 8.0 - down, 500.0, 280.0)));
        for (index, line) in screen.text.iter().enumerate() {
            let (y, color) = (
                TOP + 32.0 + index as f32 * 40.0 - down,
                if index == 0 { palette.ink } else { palette.faint_ink },
            );
            shapes.push(text(line, (596.0, y), 24.0, color).into());
        }
    }
}

fn search(ui: &Ui, down: f32, palette: &Palette, cursor: &str, shapes: &mut Vec<Shape>) {
    let field = Rect::new(LEFT, TOP - down, RIGHT - LEFT, 64.0);
    let (typed, color) =
        if ui.query.is_empty() { ("Type a title", palette.hint) } else { (ui.query.as_str(), palette.ink) };
    shapes.push(Shape::fill(field, 10.0, palette.field));
    shapes.push(text(format!("{typed}{cursor}"), (LEFT + 24.0, field.centre().1), 30.0, color).into());

    let query = ui.query.to_lowercase();
    let found: Vec<_> = ui.firmware.titles().filter(|title| title.to_lowercase().contains(&query)).collect();
    let heading = match (query.is_empty(), found.is_empty()) {
        (true, _) => "Popular",
        (_, true) => "No results",
        _ => "Results",
    };
    shapes.push(bold(heading, (640.0, 226.0 - down), 26.0, palette.ink).into());
    for (index, title) in found.into_iter().take(MOST_RESULTS).enumerate() {
        let y = 282.0 + index as f32 * 52.0 - down;
        shapes.extend(artwork::poster(title, Rect::new(640.0, y - 22.0, 78.0, 44.0)));
        shapes.push(text(title, (738.0, y), 24.0, palette.faint_ink).into());
    }
}

fn player(ui: &Ui, time: Time) -> Vec<Shape> {
    let (title, position) = (&ui.page().subject, ui.position(time));
    let bar = Rect::new(LEFT, 676.0, RIGHT - LEFT, 8.0);
    let played = Rect { w: (bar.w * (position / PROGRAMME_SECS) as f32).round().max(bar.h), ..bar };
    let (state, seconds) = (if ui.playing() { "Playing" } else { "Paused" }, position as u32);
    let elapsed = format!("{:02}:{:02} / {:.0}:00", seconds / 60, seconds % 60, PROGRAMME_SECS / 60.0);
    let mut shapes = artwork::film(title, position);
    shapes.extend([
        Shape::fill(Rect::new(0.0, 600.0, 1280.0, 120.0), 0.0, 0x0a0d16),
        bold(title, (LEFT, 640.0), 28.0, WHITE).into(),
        text(state, (860.0, 640.0), 24.0, WHITE).into(),
        Text { align: Align::Right, ..text(elapsed, (RIGHT, 640.0), 24.0, DARK.faint_ink) }.into(),
        Shape::fill(bar, 4.0, DARK.panel),
        Shape::fill(played, 4.0, WHITE),
    ]);
    shapes
}
