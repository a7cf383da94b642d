//! A demodulating receiver on D8, which is low while it sees light. Timer 1 captures the time of each edge.

use avr_device::atmega328p::{PORTB, TC1};
use tenfoot_blaster_protocol::{HEARD_END, HEARD_UNIT_MICROS, Reply};

use crate::clock::{Clock, MICROSECOND, Time};
use crate::serial::Serial;

const UNIT: u32 = HEARD_UNIT_MICROS * MICROSECOND;

pub struct Receiver<'a> {
    port: &'a PORTB,
    timer: &'a TC1,
    pub listening: bool,
    lit: bool,
    /// None between signals.
    last_edge: Option<Time>,
    words: [[u8; 2]; 16],
    unsent: u8,
    words_before: u16,
}

impl<'a> Receiver<'a> {
    pub fn new(port: &'a PORTB, timer: &'a TC1) -> Self {
        // The pull-up keeps a board that has no receiver in the dark.
        port.portb().write(|w| w.pb0().set_bit());
        timer.tccr1b().modify(|_, w| w.ices1().clear_bit());
        let words = Default::default();
        Self { port, timer, listening: false, lit: false, last_edge: None, words, unsent: 0, words_before: 0 }
    }

    pub fn reset(&mut self) {
        *self = Self::new(self.port, self.timer);
    }

    pub fn watch(&mut self, clock: &mut Clock) {
        // In this order, a capture with no change of level can only be a glitch.
        let captured = self.timer.tifr1().read().icf1().bit();
        let lit = self.port.pinb().read().pb0().bit_is_clear();
        let count = self.timer.icr1().read().bits();
        let now = clock.now();
        if lit == self.lit {
            if captured {
                self.await_edge();
            }
            if !lit && self.last_edge.is_some_and(|edge| units(edge, now) >= HEARD_END.into()) {
                self.last_edge = None;
                self.keep(HEARD_END);
            }
            return;
        }
        self.lit = lit;
        self.await_edge();
        let edge = if captured { now.back_to(count) } else { now };
        if let Some(previous) = self.last_edge.replace(edge) {
            self.keep(units(previous, edge).min(u32::from(HEARD_END) - 1) as u16);
        }
    }

    fn await_edge(&self) {
        self.timer.tccr1b().modify(|_, w| w.ices1().bit(self.lit));
        self.timer.tifr1().write(|w| w.icf1().set_bit());
    }

    fn keep(&mut self, units: u16) {
        if usize::from(self.unsent) >= self.words.len() {
            // The host sees the jump in the count.
            self.forget_words();
        }
        self.words[usize::from(self.unsent)] = units.to_le_bytes();
        self.unsent += 1;
    }

    fn forget_words(&mut self) {
        self.words_before = self.words_before.wrapping_add(core::mem::take(&mut self.unsent).into());
    }

    pub fn report(&mut self, serial: &mut Serial) {
        // Fewer, fuller frames make the most of the line.
        let is_nearly_full = usize::from(self.unsent) + 2 >= self.words.len();
        if is_nearly_full || (self.unsent > 0 && serial.outgoing.is_empty()) {
            serial.send(self.words_before, Reply::Heard(self.words[..self.unsent.into()].as_flattened()));
            self.forget_words();
        }
    }
}

fn units(from: Time, to: Time) -> u32 {
    to.since(from).cast_unsigned().saturating_add(UNIT / 2) / UNIT
}
