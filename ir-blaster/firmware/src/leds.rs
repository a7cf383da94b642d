//! The outputs, on D2 to D5. Only [`Leds::pulse`] lights one, and it returns with all of them dark.

use avr_device::atmega328p::PORTD;
use tenfoot_blaster_protocol::Carrier;

use crate::clock::{Clock, MICROSECOND, Time};
use crate::serial::Serial;

const FIRST_PIN: u8 = 1 << 2;

#[derive(Clone, Copy)]
pub struct Pulse {
    pub output: u8,
    pub carrier: Carrier,
    pub start: Time,
    pub cycles: u32,
}

pub struct Leds<'a>(&'a PORTD);

impl<'a> Leds<'a> {
    pub fn dark(port: &'a PORTD) -> Self {
        port.portd().reset();
        port.ddrd().write(|w| w.pd2().set_bit().pd3().set_bit().pd4().set_bit().pd5().set_bit());
        Self(port)
    }

    #[inline(always)]
    fn set(&self, pins: u8) {
        // SAFETY: every value is valid for this register.
        self.0.portd().write(|w| unsafe { w.bits(pins) });
    }

    /// Waits for the pulse's start. Every edge is timed from that, so errors do not add up.
    #[inline(always)]
    pub fn pulse(&self, pulse: Pulse, clock: &mut Clock, serial: &mut Serial) {
        let Pulse { output, carrier: Carrier { period, lit }, start, cycles } = pulse;
        let pin = FIRST_PIN << output;
        let end = start.plus(cycles);
        if period == 0 {
            approach(start, clock, serial);
            clock.spin_until(start);
            self.set(pin);
            if cycles > 2 * CLOSE as u32 {
                approach(end, clock, serial);
            }
            clock.spin_until(end);
            self.set(0);
            return;
        }
        // As many cycles of the carrier as put the last fall nearest to the end.
        let mut left = cycles.cast_signed() - i32::from(lit) + i32::from(period / 2);
        let mut rise = start;
        approach(start, clock, serial);
        loop {
            clock.spin_until(rise);
            self.set(pin);
            clock.spin_until(rise.plus(lit.into()));
            self.set(0);
            left -= i32::from(period);
            if left < 0 {
                return;
            }
            rise = rise.plus(period.into());
            serial.take_in();
        }
    }
}

const CLOSE: i32 = 10 * MICROSECOND as i32;

#[inline(always)]
fn approach(time: Time, clock: &mut Clock, serial: &mut Serial) {
    while time.since(clock.now()) > CLOSE {
        serial.take_in();
    }
}
