//! From a remote's settings and a key's values to light.

use super::Payload;
use super::buffer::{Buffer, is_set};
use super::timing::{Encoding, Pair, Timing};
use crate::signal::{Train, USUAL_GAP};
use crate::{Signal, micros};

const LIRC_DUTY_PERCENT: u8 = 50;

/// Which frame of which press is being sent.
#[derive(Clone, Copy)]
struct Turn {
    /// Counted from the start of the press.
    frame: usize,
    toggled: bool,
}

impl Timing {
    pub fn signal(&self, payload: &Payload, toggled: bool) -> Result<Signal, String> {
        let count = match (payload, self.encoding) {
            (Payload::Raw(_), _) => 1,
            (_, Encoding::ReceiveOnly(flag)) => return Err(format!("{flag} remotes can only be received")),
            _ if self.zero == [0, 0] => {
                return Err(
                    "its remote has no timings; the file is for a receiver that decodes by itself".into()
                );
            }
            (Payload::Values(values), _) => values.len(),
        };
        // XMP's first value is for the start of a press only.
        let repeated = usize::from(self.encoding == Encoding::Xmp && count > 1)..count;
        // toggle_mask alternates from frame to frame, so the part that repeats needs an even number of them.
        let rounds = if self.toggle_mask != 0 && repeated.len() % 2 == 1 { 2 } else { 1 };
        let order = (0..count).chain(std::iter::repeat_n(repeated, rounds).flatten());

        let (mut first, mut repeat) = (Train::default(), Train::default());
        for (frame, index) in order.enumerate() {
            let part = if frame < count { &mut first } else { &mut repeat };
            part.extend(self.frame(payload, index, Turn { frame, toggled })?);
        }
        let duty = if self.duty_cycle == 0 { LIRC_DUTY_PERCENT } else { self.duty_cycle };
        Signal::new(self.carrier_hz(), duty, first, repeat)?.at_least(self.min_repeat.div_ceil(rounds as u32))
    }

    /// One frame, with its gap.
    fn frame(&self, payload: &Payload, index: usize, turn: Turn) -> Result<Vec<u32>, String> {
        let (mut buffer, again) = (Buffer::default(), turn.frame > 0);
        let short = again && is_set(self.repeat);
        let mut frame = match payload {
            _ if short => {
                buffer.pair_if_set(if self.repeat_header { self.header } else { [0, 0] });
                buffer.pulse_if_set(self.plead);
                buffer.pair(self.repeat);
                buffer.pulse_if_set(self.ptrail);
                buffer.finish()
            }
            Payload::Raw(durations) => durations.clone(),
            Payload::Values(values) => {
                let value = if index == 0 { self.in_order(values[0], self.bits) } else { values[index] };
                self.code(&mut buffer, value ^ if again { self.repeat_mask } else { 0 }, turn)?;
                buffer.finish()
            }
        };
        if frame.is_empty() {
            return Err("it has no pulses".into());
        }
        let gap = if short && self.repeat_gap > 0 {
            self.repeat_gap
        } else if self.const_length {
            // A header that only the first frame has is not part of the constant length.
            let extra = self.no_head_rep && !again && matches!(payload, Payload::Values(_));
            let length = micros(&frame).saturating_sub(if extra { micros(&self.header) } else { 0 });
            let left = u64::from(self.gap).checked_sub(length).filter(|&left| left > 0);
            left.ok_or_else(|| format!("with CONST_LENGTH, the gap must be over the code's {length} µs"))?
                as u32
        } else {
            self.gap
        };
        if frame.len() % 2 == 0 {
            frame.pop();
        }
        frame.push(if gap == 0 { USUAL_GAP } else { gap });
        Ok(frame)
    }

    pub(super) fn in_order(&self, value: u64, bits: u8) -> u64 {
        if self.reverse { value.reverse_bits().checked_shr(64 - u32::from(bits)).unwrap_or(0) } else { value }
    }

    fn code(&self, buffer: &mut Buffer, value: u64, turn: Turn) -> Result<(), String> {
        let only_if = |wanted: bool, pair: Pair| if wanted { pair } else { [0, 0] };
        let after_code = u32::from(self.post_data_bits);
        buffer.pair_if_set(only_if(turn.frame == 0 || !self.no_head_rep, self.header));
        buffer.pulse_if_set(self.plead);
        let pre_data = self.in_order(self.pre_data, self.pre_data_bits);
        self.field(buffer, pre_data, self.pre_data_bits, u32::from(self.bits) + after_code, turn)?;
        buffer.pair_if_set(only_if(self.pre_data_bits > 0, self.pre));
        self.field(buffer, value, self.bits, after_code, turn)?;
        buffer.pair_if_set(only_if(self.post_data_bits > 0, self.post));
        self.field(buffer, self.in_order(self.post_data, self.post_data_bits), self.post_data_bits, 0, turn)?;
        buffer.pulse_if_set(self.ptrail);
        if is_set(self.foot) && (turn.frame == 0 || !self.no_foot_rep) {
            buffer.space(self.foot[1]);
            buffer.pulse(self.foot[0]);
        }
        Ok(())
    }

    /// The masks span pre_data, the code and post_data; `following` is how many bits come after this field.
    fn field(
        &self,
        buffer: &mut Buffer,
        value: u64,
        bits: u8,
        following: u32,
        turn: Turn,
    ) -> Result<(), String> {
        let here = |mask: u64| mask.checked_shr(following).unwrap_or(0);
        let width = match self.encoding {
            Encoding::RcMm => 2,
            Encoding::Xmp => 4,
            _ => 1,
        };
        if !bits.is_multiple_of(width) {
            return Err(format!("its encoding sends {width} bits at a time, which {bits} bits do not allow"));
        }
        let value = if width == 1 { self.toggle(value, here, turn) } else { value };
        for place in (0..bits).step_by(width.into()).rev() {
            let symbol = (value >> place & ((1 << width) - 1)) as u32;
            let scale = 1 + (here(self.rc6_mask) >> place & 1) as u32;
            let [pulse, space] = match self.encoding {
                Encoding::Xmp => {
                    [self.zero[0], self.zero[1].saturating_add(self.one[1].saturating_mul(symbol))]
                }
                Encoding::RcMm => [self.zero, self.one, self.two, self.three][symbol as usize],
                _ => [self.zero, self.one][symbol as usize].map(|micros| micros.saturating_mul(scale)),
            };
            let biphase = matches!(self.encoding, Encoding::Rc5 | Encoding::Rc6) || self.rc6_mask != 0;
            if width == 1 && if biphase { symbol == 1 } else { self.encoding == Encoding::SpaceFirst } {
                buffer.space(space);
                buffer.pulse(pulse);
            } else {
                buffer.pair([pulse, space]);
            }
        }
        Ok(())
    }

    /// A single toggle bit is set and cleared in turn, starting set. Several are flipped.
    fn toggle(&self, value: u64, here: impl Fn(u64) -> u64, turn: Turn) -> u64 {
        let mask = self.toggle_bit_mask;
        let pressed = if mask.count_ones() == 1 {
            value & !here(mask) | if turn.toggled { 0 } else { here(mask) }
        } else {
            let start = if self.first_toggle_bits == 0 { mask } else { self.first_toggle_bits };
            value ^ here(start ^ if turn.toggled { mask } else { 0 })
        };
        pressed ^ if turn.frame % 2 == 1 { here(self.toggle_mask) } else { 0 }
    }
}
