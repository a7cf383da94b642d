//! Draws a description over its frame.

use fontdue::{Font, FontSettings};
use tenfoot_core::{Error, Image, Region, Result};

use crate::{GroupKind, Screen};

type Bgr = [u8; 3];
const FOCUS: Bgr = [60, 40, 255];
const DIALOG: Bgr = [255, 80, 255];

fn color(kind: GroupKind) -> Bgr {
    match kind {
        GroupKind::Menu => [90, 220, 90],
        GroupKind::Row | GroupKind::Grid => [255, 200, 60],
        GroupKind::Keyboard => [60, 210, 255],
        GroupKind::Text => [190, 190, 190],
    }
}

impl Screen {
    /// Puts a box around each item of a BGR frame, with what was read there.
    pub fn draw(&self, frame: Image) -> Result<Image> {
        let font =
            Font::from_bytes(notosans::REGULAR_TTF, FontSettings::default()).map_err(Error::internal)?;
        let mut canvas = Canvas { scale: (frame.size().height as i32 / 720).max(1), frame, font };
        for group in &self.groups {
            for item in group.rows.iter().flatten() {
                let text =
                    item.value.iter().fold(item.text.clone(), |text, value| format!("{text} = {value}"));
                canvas.mark(item.region, 1, color(group.kind), &text);
            }
        }
        self.dialog.iter().for_each(|dialog| canvas.mark(dialog.region, 3, DIALOG, "dialog"));
        self.focus.iter().for_each(|focus| {
            canvas.mark(focus.item.region, 4, FOCUS, &format!("focus: {}", focus.item.text))
        });
        Ok(canvas.frame)
    }
}

struct Canvas {
    frame: Image,
    font: Font,
    scale: i32,
}

impl Canvas {
    fn paint(&mut self, region: Region, color: Bgr, opacity: impl Fn(i32, i32) -> u8) {
        let Some(at) = region.intersect(self.frame.size().region()) else { return };
        for (y, row) in (0..).zip(self.frame.rows_mut()).skip(at.y as usize).take(at.height as usize) {
            for x in at.x..at.right() {
                let opacity = u32::from(opacity(x - region.x, y - region.y));
                for (value, paint) in row[3 * x as usize..].iter_mut().zip(color) {
                    *value = ((u32::from(paint) * opacity + u32::from(*value) * (255 - opacity)) / 255) as u8;
                }
            }
        }
    }

    fn mark(&mut self, region: Region, thickness: i32, color: Bgr, text: &str) {
        let (thickness, size) = (thickness * self.scale, 12 * self.scale);
        let outer = region.dilate(thickness + 1);
        let hole = outer.size().region().dilate(-thickness);
        self.paint(outer, color, |x, y| if hole.holds((x, y)) { 0 } else { 255 });

        let glyphs: Vec<_> =
            text.chars().take(60).map(|character| self.font.rasterize(character, size as f32)).collect();
        let width: i32 = glyphs.iter().map(|(metrics, _)| metrics.advance_width.round() as i32).sum();
        let tag = Region::new(
            outer.x,
            (outer.y - size - 3).max(0),
            width + if width > 0 { 4 } else { 0 },
            size + 3,
        );
        self.paint(tag, color, |_, _| 255);
        let mut pen = tag.x + 2;
        for (metrics, pixels) in glyphs {
            let (width, height) = (metrics.width as i32, metrics.height as i32);
            let at = Region::new(pen + metrics.xmin, tag.y + size - 1 - metrics.ymin - height, width, height);
            self.paint(at, [0; 3], |x, y| pixels[(y * width + x) as usize]);
            pen += metrics.advance_width.round() as i32;
        }
    }
}
