//! The things that can take the focus, and the focus itself in each theme.

use super::{Look, WHITE, artwork, text};
use crate::firmware::{Item, Style};
use crate::layout::{Line, Rect, SCHEDULE_LEFT};
use crate::options::Theme;
use crate::paint::{Align, Color, Shape, Text};
use crate::ui::{SLIDER_STEPS, Scroll, Ui};

const CORNER: f32 = 10.0;
const GREEN: Color = 0x35c46a;

/// The cells of a screen, or of a dialog.
pub struct Layer<'a> {
    pub ui: &'a Ui,
    pub look: Look,
    pub lines: &'a [Line],
    pub scroll: &'a Scroll,
    pub focus: Option<(usize, usize)>,
    /// Where the gliding highlight is at this moment.
    pub highlight: Rect,
    /// Whether the focused key has just been pressed.
    pub flash: bool,
}

impl Layer<'_> {
    pub fn draw(&self, shapes: &mut Vec<Shape>) {
        let palette = self.look.palette;
        let mut fronts = Vec::new();
        for (row, line) in self.lines.iter().enumerate() {
            for (column, cell) in line.cells.iter().enumerate() {
                let focused = self.focus == Some((row, column));
                let mut at = cell.rect.shift(-self.scroll.across.get(row).unwrap_or(&0.0), -self.scroll.down);
                if focused && self.look.theme == Theme::Enlarge {
                    at = at.grow((at.w * 0.06).min(7.0).round(), (at.h * 0.1).min(7.0).round());
                }
                if at.x < 1280.0 && at.y < 720.0 && at.right() > 0.0 && at.bottom() > 0.0 {
                    shapes.push(Shape::fill(at, CORNER, palette.panel));
                    self.contents(line.style, &cell.item, at, focused, &mut fronts);
                }
            }
        }
        match self.look.theme {
            _ if self.focus.is_none() => {}
            Theme::Fill => shapes.push(Shape::fill(self.highlight, CORNER, palette.accent)),
            Theme::Outline => {
                shapes.push(Shape::outline(self.highlight.grow(2.0, 2.0), CORNER + 2.0, 4.0, palette.ink))
            }
            Theme::Enlarge | Theme::Text => {}
        }
        if self.flash {
            shapes.push(Shape::fill(self.highlight, CORNER, palette.faint_ink));
        }
        shapes.append(&mut fronts);
    }

    fn contents(&self, style: Style, item: &Item, at: Rect, focused: bool, shapes: &mut Vec<Shape>) {
        let palette = self.look.palette;
        let ink = if focused && self.look.theme == Theme::Fill { WHITE } else { palette.ink };
        let color = match (self.look.theme, focused) {
            (Theme::Text, true) => palette.accent_ink,
            (Theme::Text, false) => palette.faint_ink,
            _ => ink,
        };
        let scale = if focused && self.look.theme == Theme::Enlarge { 1.2 } else { 1.0 };
        let label = |place, size: f32, align| {
            Shape::from(Text { align, ..text(&item.label, place, size * scale, color) })
        };
        let middle = at.centre().1;
        match style {
            Style::Buttons | Style::Keys => shapes.push(label(at.centre(), 25.0, Align::Centre)),
            Style::Schedule => {
                // A programme that began before the left edge keeps its name in view.
                let x = at.x.max(SCHEDULE_LEFT).min(at.right() - 184.0);
                shapes.push(label((x + 16.0, middle), 22.0, Align::Left));
            }
            Style::Tiles => {
                shapes.extend(artwork::poster(&item.label, Rect { h: at.h - 56.0, ..at.grow(-8.0, -8.0) }));
                shapes.push(label((at.centre().0, at.bottom() - 24.0), 21.0, Align::Centre));
            }
            Style::List => {
                shapes.push(label((at.x + 24.0, middle), 26.0, Align::Left));
                self.setting(item, (at.right() - 24.0, middle), ink, shapes);
            }
        }
    }

    /// The right end of a list's row.
    fn setting(&self, item: &Item, (mut right, y): (f32, f32), ink: Color, shapes: &mut Vec<Shape>) {
        let position = self.ui.setting(item) as f32;
        if item.toggle.is_some() {
            right -= 72.0;
            let track = Rect::new(right + 16.0, y - 14.0, 56.0, 28.0);
            shapes.push(Shape::fill(
                track,
                14.0,
                if position > 0.0 { GREEN } else { self.look.palette.track },
            ));
            shapes.push(Shape::fill(
                Rect::new(track.x + 3.0 + 28.0 * position, y - 11.0, 22.0, 22.0),
                11.0,
                WHITE,
            ));
        } else if item.slider.is_some() {
            right -= 224.0;
            let knob = right + 16.0 + 190.0 * position / SLIDER_STEPS as f32;
            shapes.push(Shape::fill(
                Rect::new(right + 16.0, y - 3.0, 208.0, 6.0),
                3.0,
                self.look.palette.faint_ink,
            ));
            shapes.push(Shape::fill(Rect::new(knob, y - 9.0, 18.0, 18.0), 9.0, ink));
        }
        let leads_on = item.open.as_ref().map(|_| "›".to_owned());
        if let Some(value) = self.ui.value(item).or(item.value.clone()).or(leads_on) {
            shapes.push(Text { align: Align::Right, ..text(value, (right, y), 24.0, ink) }.into());
        }
    }
}
