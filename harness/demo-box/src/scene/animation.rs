//! Glides the focus and the scrolling to where the interface has put them.

use tenfoot_core::clock::Time;

use crate::layout::Rect;
use crate::ui::{Scroll, Ui};

const SECONDS: f64 = 0.16;
/// A screen slides up by this much as it opens.
const SLIDE: f32 = 48.0;

#[derive(Clone, PartialEq)]
pub struct Pose {
    pub focus: Rect,
    pub scroll: Scroll,
}

pub struct Animation {
    /// The screen and the dialog that the poses belong to.
    layer: (String, Option<String>),
    from: Pose,
    to: Pose,
    start: Time,
}

impl Animation {
    pub fn at_rest(ui: &Ui) -> Self {
        let focus = ui.focused().map_or_default(|(_, rect)| rect);
        let pose = Pose { focus, scroll: ui.page().scroll.clone() };
        let layer = (ui.page().name.clone(), ui.dialog.as_ref().map(|dialog| dialog.name.clone()));
        Self { layer, from: pose.clone(), to: pose, start: f64::NEG_INFINITY }
    }

    pub fn follow(&mut self, ui: &Ui, time: Time) {
        let mut next = Self { start: time, ..Self::at_rest(ui) };
        if next.layer == self.layer {
            next.from = self.pose(time);
        } else if next.layer.0 != self.layer.0 {
            next.from.scroll.down -= SLIDE;
            next.from.focus.y += SLIDE;
        }
        *self = next;
    }

    /// Moves at a constant speed, in whole units, so that its first and last frames are plain to see.
    pub fn pose(&self, time: Time) -> Pose {
        let done = ((time - self.start) / SECONDS).clamp(0.0, 1.0) as f32;
        if done == 1.0 {
            return self.to.clone();
        }
        let between = |from: f32, to: f32| (from + (to - from) * done).round();
        let (a, b) = (&self.from, &self.to);
        let focus = Rect::new(
            between(a.focus.x, b.focus.x),
            between(a.focus.y, b.focus.y),
            between(a.focus.w, b.focus.w),
            between(a.focus.h, b.focus.h),
        );
        let across = a.scroll.across.iter().zip(&b.scroll.across).map(|(&a, &b)| between(a, b)).collect();
        Pose { focus, scroll: Scroll { down: between(a.scroll.down, b.scroll.down), across } }
    }
}
