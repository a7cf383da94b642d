//! Decides which pulse is next. The outputs take turns, a whole frame or a whole press at a time.

use tenfoot_blaster_protocol::{
    MEMORY_BYTES, OUTPUTS, PULSE_MICROS, Play, SPACE_MICROS, Span, Status, duration,
};

use crate::clock::{Clock, MICROSECOND, MILLISECOND, Time};
use crate::leds::Pulse;

pub type Memory = [u8; MEMORY_BYTES as usize];

/// Time to get from choosing a frame to its first pulse.
const LEAD: u32 = 100 * MICROSECOND;
/// Keeps a new signal clear of the frame before it, so that two holds with one period never crowd each other.
const FIRST_LEAD: u32 = 500 * MICROSECOND;
/// A press that fits in no gap of a hold waits this long, and then makes the hold's next frame late.
const PATIENCE: i32 = 250 * MILLISECOND as i32;
/// Lets a receiver give up on a frame that was cut off.
const GAP_AFTER_ABORT: u32 = 100 * MILLISECOND;

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Idle,
    Waiting,
    Begun,
}

#[derive(Clone, Copy, Default)]
struct Output {
    play: Play,
    stage: Stage,
    /// The earliest start for its next frame.
    due: Time,
}

pub struct Player<'a> {
    memory: &'a mut Memory,
    outputs: [Output; OUTPUTS as usize],
    next: Option<Pulse>,
    /// What follows the next pulse in its frame.
    rest: Span,
    within_frame: bool,
}

impl<'a> Player<'a> {
    pub fn new(memory: &'a mut Memory) -> Self {
        Self { memory, outputs: Default::default(), next: None, rest: Span::default(), within_frame: false }
    }

    pub fn next(&self) -> Option<&Pulse> {
        self.next.as_ref()
    }

    pub fn status(&self) -> Status {
        self.outputs.iter().rev().fold(Status::default(), |status, output| Status {
            busy: status.busy << 1 | u8::from(output.stage != Stage::Idle),
            waiting: status.waiting << 1 | u8::from(output.stage == Stage::Waiting),
        })
    }

    pub fn load(&mut self, offset: u16, data: &[u8]) -> Option<()> {
        self.memory.get_mut(offset.into()..)?.get_mut(..data.len())?.copy_from_slice(data);
        Some(())
    }

    pub fn play(&mut self, play: Play, clock: &mut Clock) -> Option<()> {
        let output = self.outputs.get_mut(usize::from(play.output))?;
        let is_stored = |span: Span| span.start < span.end && span.end <= MEMORY_BYTES;
        let is_sound =
            is_stored(play.first) && is_stored(play.repeat) && play.carrier.lit <= play.carrier.period;
        if output.stage != Stage::Idle || !is_sound {
            return None;
        }
        *output = Output { play, stage: Stage::Waiting, due: output.due.or_later(clock.now()) };
        self.choose(false, clock);
        Some(())
    }

    pub fn release(&mut self, index: u16, clock: &mut Clock) -> Option<()> {
        self.outputs.get_mut(usize::from(index))?.release();
        self.choose(false, clock);
        Some(())
    }

    pub fn release_all(&mut self, clock: &mut Clock) {
        self.outputs.iter_mut().for_each(Output::release);
        self.choose(false, clock);
    }

    pub fn abort(&mut self, now: Time) {
        for output in self.outputs.iter_mut().filter(|output| output.stage != Stage::Idle) {
            output.stage = Stage::Idle;
            output.due = output.due.or_later(now.plus(GAP_AFTER_ABORT));
        }
        (self.next, self.within_frame) = (None, false);
    }

    /// Keeps old times from looking like the future when the clock wraps.
    pub fn forget_old_gaps(&mut self, now: Time) {
        for output in self.outputs.iter_mut().filter(|output| output.stage == Stage::Idle) {
            output.due = output.due.or_later(now);
        }
    }

    /// Moves on from the pulse that has just gone.
    pub fn advance(&mut self, clock: &mut Clock) {
        let Some(Pulse { output: index, start, cycles, .. }) = self.next else { return };
        let index = usize::from(index % OUTPUTS);
        if !self.within_frame {
            self.within_frame = true;
            self.outputs[index].begin_frame();
        }
        let start = start.plus(cycles).plus(self.read(*SPACE_MICROS.end()));
        if self.rest.start < self.rest.end {
            let cycles = self.read(*PULSE_MICROS.end());
            if let Some(next) = &mut self.next {
                (next.start, next.cycles) = (start, cycles);
            }
        } else {
            self.within_frame = false;
            self.outputs[index].due = start;
            self.choose(self.outputs[index].play.hold, clock);
        }
    }

    /// The frame's next duration, in cycles.
    fn read(&mut self, most_micros: u32) -> u32 {
        let rest = self.memory.get(self.rest.start.into()..).unwrap_or_default();
        let (micros, bytes) = duration::read(rest).unwrap_or((0, 2));
        self.rest.start += bytes;
        micros.min(most_micros) * MICROSECOND
    }

    #[inline(never)]
    fn choose(&mut self, after_held_frame: bool, clock: &mut Clock) {
        if self.within_frame {
            return;
        }
        for output in &mut self.outputs {
            if output.stage == Stage::Begun && output.play.least_repeats == 0 && !output.play.hold {
                output.stage = Stage::Idle;
            }
        }
        self.next = None;
        let Some(&Output { play, stage, due }) = self.whose_turn(after_held_frame, clock.now()) else {
            return;
        };
        let lead;
        (self.rest, lead) =
            if stage == Stage::Waiting { (play.first, FIRST_LEAD) } else { (play.repeat, LEAD) };
        let cycles = self.read(*PULSE_MICROS.end());
        let start = due.or_later(clock.now().plus(lead));
        self.next = Some(Pulse { output: play.output as u8, carrier: play.carrier, start, cycles });
    }

    fn whose_turn(&self, after_held_frame: bool, now: Time) -> Option<&Output> {
        let (mut waiting, mut held) = (None::<&Output>, None);
        for output in &self.outputs {
            let earliest = match output.stage {
                Stage::Idle => continue,
                Stage::Begun if output.play.least_repeats > 0 => return Some(output),
                Stage::Begun => &mut held,
                Stage::Waiting => &mut waiting,
            };
            if earliest.is_none_or(|other| output.due.is_before(other.due)) {
                *earliest = Some(output);
            }
        }
        let (Some(press), Some(hold)) = (waiting, held) else { return waiting.or(held) };
        let end = press.due.or_later(now).plus(u32::from(press.play.millis) * MILLISECOND + 2 * FIRST_LEAD);
        let has_waited = after_held_frame && now.since(press.due) > PATIENCE;
        if end.is_before(hold.due) || has_waited { waiting } else { held }
    }
}

impl Output {
    fn begin_frame(&mut self) {
        if self.stage == Stage::Begun {
            self.play.least_repeats = self.play.least_repeats.saturating_sub(1);
        }
        self.stage = Stage::Begun;
    }

    fn release(&mut self) {
        self.play.hold = false;
        if self.stage == Stage::Waiting {
            self.stage = Stage::Idle;
        }
    }
}
