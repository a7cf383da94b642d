//! Turns glimpses and sound into spells of freezing, black and silence. What was not captured is a gap, and never one of those.

use serde::{Deserialize, Serialize};
use tenfoot_core::clock::Time;
use tenfoot_core::{Error, Result, Size, Sound, seconds};
use tenfoot_vision::diff::Mask;
use tenfoot_vision::glance::{GRID, span};

use super::Glimpse;

/// Shorter holes are a few lost frames.
const LEAST_GAP_SECS: f64 = 0.1;
const LEAST_SOUND_GAP_SECS: f64 = 0.02;
const LEAST_MOVED_CELLS: usize = 2;
/// This leaves room for a spinner or a logo.
const MOST_LIT_SHARE: f64 = 0.01;
const BLOCK_SAMPLES: usize = 480;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SpellKind {
    Freeze,
    Black,
    Silence,
    VideoGap,
    AudioGap,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Spell {
    pub kind: SpellKind,
    pub start_time: Time,
    pub end_time: Time,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Limits {
    pub freeze_secs: f64,
    pub black_secs: f64,
    pub silence_secs: f64,
    /// Levels of brightness, of 255.
    pub motion_threshold: f64,
    pub black_threshold: f64,
    /// Against full scale.
    pub silence_db: f64,
}

pub struct Spells {
    limits: Limits,
    /// The cells that the mask leaves whole.
    counted: Vec<usize>,
    /// The last that moved, so that a slow fade adds up.
    still: Option<Glimpse>,
    /// When the next glimpse is due, and the next sample.
    pub seen_until: Time,
    pub heard_until: Time,
    in_picture: Option<Spell>,
    in_sound: Option<Spell>,
    /// The start of the sound that has yet to fill a block, its energy and its samples.
    block: (Time, f32, usize),
    pub ended: Vec<Spell>,
}

impl Spells {
    pub fn new(limits: Limits, mask: &Mask, size: Size, start: Time) -> Result<Self> {
        seconds("freeze_secs", limits.freeze_secs).and(seconds("black_secs", limits.black_secs))?;
        seconds("silence_secs", limits.silence_secs)?;
        if !(limits.silence_db < 0.0 && (0.0..255.0).contains(&limits.motion_threshold)) {
            return Err(Error::invalid("silence_db must be below 0, and threshold from 0 to 254"));
        }
        let is_whole = |cell: &usize| {
            let (across, down) = (
                span(cell % GRID.width, GRID.width, size.width),
                span(cell / GRID.width, GRID.height, size.height),
            );
            [across.start, across.end - 1]
                .into_iter()
                .all(|x| mask.counts(x, down.start) && mask.counts(x, down.end - 1))
        };
        let counted: Vec<_> = (0..GRID.area()).filter(is_whole).collect();
        if counted.len() < LEAST_MOVED_CELLS {
            return Err(Error::invalid("the mask leaves too little of the picture to watch"));
        }
        let (still, in_picture, in_sound, block, ended) = Default::default();
        Ok(Self {
            limits,
            counted,
            still,
            seen_until: start,
            heard_until: start,
            in_picture,
            in_sound,
            block,
            ended,
        })
    }

    pub fn see(&mut self, glimpse: Glimpse) {
        self.miss_picture_until(glimpse.time);
        self.seen_until = glimpse.time + glimpse.secs;
        let lit =
            levels(&self.counted, &glimpse).filter(|&level| level > self.limits.black_threshold).count();
        let is_black = lit as f64 <= MOST_LIT_SHARE * self.counted.len() as f64;
        let is_held = |still: &&Glimpse| {
            let moved = levels(&self.counted, still)
                .zip(levels(&self.counted, &glimpse))
                .filter(|(was, is)| (was - is).abs() > self.limits.motion_threshold);
            moved.count() < LEAST_MOVED_CELLS
        };
        let held_since = self.still.as_ref().filter(is_held).map(|still| still.time);
        let now = if is_black {
            Some((SpellKind::Black, glimpse.time))
        } else {
            held_since.map(|since| (SpellKind::Freeze, since))
        };
        let now = now.map(|(kind, start_time)| Spell { kind, start_time, end_time: self.seen_until });
        let over = step(&mut self.in_picture, now);
        self.end(over.map(|spell| Spell { end_time: spell.end_time.min(glimpse.time), ..spell }));
        if held_since.is_none() || is_black {
            self.still = (!is_black).then_some(glimpse);
        }
    }

    pub fn hear(&mut self, sound: &Sound) {
        self.miss_sound_until(sound.time);
        let quiet = 10f32.powf(self.limits.silence_db as f32 / 10.0) * BLOCK_SAMPLES as f32;
        for (power, index) in sound.powers().zip(0..) {
            let (start_time, energy, count) = self.block;
            let start_time =
                if count == 0 { sound.time + f64::from(index) / Sound::RATE } else { start_time };
            self.block = (start_time, energy + power, count + 1);
            if self.block.2 == BLOCK_SAMPLES {
                let silence = Spell {
                    kind: SpellKind::Silence,
                    start_time,
                    end_time: start_time + BLOCK_SAMPLES as f64 / Sound::RATE,
                };
                let is_silent = std::mem::take(&mut self.block).1 < quiet;
                let over = step(&mut self.in_sound, is_silent.then_some(silence));
                self.end(over);
            }
        }
        self.heard_until = sound.end_time();
    }

    fn miss_picture_until(&mut self, time: Time) {
        if time - self.seen_until >= LEAST_GAP_SECS {
            let (over, _) = (self.in_picture.take(), self.still.take());
            self.end(over);
            self.ended.push(Spell { kind: SpellKind::VideoGap, start_time: self.seen_until, end_time: time });
        }
    }

    fn miss_sound_until(&mut self, time: Time) {
        if time - self.heard_until >= LEAST_SOUND_GAP_SECS {
            let (over, _) = (self.in_sound.take(), std::mem::take(&mut self.block));
            self.end(over);
            self.ended.push(Spell {
                kind: SpellKind::AudioGap,
                start_time: self.heard_until,
                end_time: time,
            });
        }
    }

    fn is_long_enough(&self, spell: &Spell) -> bool {
        let Limits { freeze_secs, black_secs, silence_secs, .. } = self.limits;
        let least = match spell.kind {
            SpellKind::Freeze => freeze_secs,
            SpellKind::Black => black_secs,
            _ => silence_secs,
        };
        // Three frames at 30 a second are a tenth of one, however their times are rounded.
        spell.end_time - spell.start_time >= least - 0.001
    }

    fn end(&mut self, spell: Option<Spell>) {
        self.ended.extend(spell.filter(|spell| self.is_long_enough(spell)));
    }

    /// Those that have not ended yet.
    pub fn ongoing(&self) -> impl Iterator<Item = Spell> {
        [self.in_picture, self.in_sound].into_iter().flatten().filter(|spell| self.is_long_enough(spell))
    }

    pub fn finish(&mut self, time: Time, with_sound: bool) {
        self.miss_picture_until(time);
        if with_sound {
            self.miss_sound_until(time);
        }
        for spell in [self.in_picture.take(), self.in_sound.take()] {
            self.end(spell.map(|spell| Spell { end_time: spell.end_time.min(time), ..spell }));
        }
    }
}

fn levels<'a>(counted: &'a [usize], glimpse: &'a Glimpse) -> impl Iterator<Item = f64> + 'a {
    counted.iter().filter_map(|&cell| glimpse.cells.get(cell)).map(|&level| f64::from(level))
}

/// Lengthens the spell that is going on if `now` is of its kind, and otherwise replaces and returns it.
fn step(ongoing: &mut Option<Spell>, now: Option<Spell>) -> Option<Spell> {
    match (ongoing.as_mut(), now) {
        (Some(spell), Some(now)) if spell.kind == now.kind => {
            spell.end_time = now.end_time;
            None
        }
        _ => std::mem::replace(ongoing, now),
    }
}
