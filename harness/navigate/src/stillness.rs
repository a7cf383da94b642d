//! Tells when a screen has come to rest, leaving out what moves by itself.

use std::sync::Arc;

use tenfoot_core::clock::Time;
use tenfoot_core::{Frame, Image, Result};
use tenfoot_screen::at_working_size;
use tenfoot_screen::changes::{CELL, changed_cells};
use tenfoot_vision::pixels;

/// Movement that goes on for this long after it began is no reaction to a key.
const LONGEST_REACTION_SECS: f64 = 1.0;
/// A cursor is still for half a second at a time, so only a longer pause ends a movement.
const PAUSE_SECS: f64 = 0.7;
const RESTLESS_FOR_SECS: f64 = 8.0;
/// How many cells around a restless one count as restless too.
const SPREAD: usize = 3;

#[derive(Clone, Copy, Default)]
struct Cell {
    moving_since: Time,
    moved: Time,
    restless_until: Time,
}

#[derive(Default)]
pub struct Stillness {
    /// The last frame, and the last picture that differed.
    seen: Option<(Frame, Arc<Image>)>,
    cells: Vec<Cell>,
    /// When something last moved that does not move by itself.
    pub stirred: Time,
    /// When the last large change since the latest key was, which noise and small movements do not disturb.
    pub swept: Time,
    /// The most cells that have changed at once since that key.
    largest: usize,
    /// When anything last moved.
    pub moved: Time,
    /// When a frame last had no signal.
    pub without_signal: Time,
}

impl Stillness {
    /// What moves from now on may be the key's doing.
    pub fn note_key(&mut self, time: Time) {
        self.largest = 0;
        self.cells.iter_mut().for_each(|cell| cell.moving_since = time);
    }

    /// Whether what is at this place has lately moved by itself.
    pub fn is_restless(&self, (x, y): (i32, i32)) -> bool {
        let Some((frame, picture)) = &self.seen else { return false };
        let index = y as usize / CELL * picture.size().width.div_ceil(CELL) + x as usize / CELL;
        self.cells.get(index).is_some_and(|cell| cell.restless_until >= frame.time)
    }

    /// The share of the screen that has moved since a time.
    pub fn share_moved(&self, since: Time) -> f32 {
        self.cells.iter().filter(|cell| cell.moved > since).count() as f32 / self.cells.len().max(1) as f32
    }

    pub fn see(&mut self, frame: &Frame) -> Result<()> {
        if !frame.signal {
            self.without_signal = frame.time;
        }
        if self.seen.as_ref().is_some_and(|(last, _)| last.shares_picture(frame)) {
            return Ok(());
        }
        let picture = at_working_size(pixels(frame)?)?;
        let before =
            self.seen.take().map(|(_, before)| before).filter(|before| before.size() == picture.size());
        let changed = before
            .as_ref()
            .is_none_or(|before| self.note(&changed_cells(before.view(), picture.view()), frame.time));
        // Comparing with the last picture that differed lets a slow fade add up.
        self.seen = Some((frame.clone(), before.filter(|_| !changed).unwrap_or(picture)));
        Ok(())
    }

    /// Returns whether anything changed.
    fn note(&mut self, changes: &Image, time: Time) -> bool {
        let (width, height) = (changes.size().width, changes.size().height);
        self.cells.resize(width * height, Cell::default());
        let changed: Vec<_> = (0..width * height).filter(|&index| changes.data()[index] != 0).collect();
        let mut restless = Vec::new();
        for &index in &changed {
            let cell = &mut self.cells[index];
            if time - cell.moved > PAUSE_SECS {
                cell.moving_since = time;
            }
            (cell.moved, self.moved) = (time, time);
            if time - cell.moving_since >= LONGEST_REACTION_SECS {
                restless.push(index);
            }
        }
        for (x, y) in restless.into_iter().map(|index| (index % width, index / width)) {
            for row in y.saturating_sub(SPREAD)..height.min(y + SPREAD + 1) {
                let around =
                    &mut self.cells[row * width..][x.saturating_sub(SPREAD)..width.min(x + SPREAD + 1)];
                around.iter_mut().for_each(|cell| cell.restless_until = time + RESTLESS_FOR_SECS);
            }
        }
        let stirring = changed.iter().filter(|&&index| self.cells[index].restless_until < time).count();
        self.largest = self.largest.max(stirring);
        if stirring > 0 {
            self.stirred = time;
            self.swept = if 4 * stirring >= self.largest { time } else { self.swept };
        }
        !changed.is_empty()
    }
}
