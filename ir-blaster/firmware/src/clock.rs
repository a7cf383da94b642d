//! Time, in cycles of the processor's clock.

use avr_device::atmega328p::TC1;
use tenfoot_blaster_protocol::CLOCK_HZ;

pub const MICROSECOND: u32 = CLOCK_HZ / 1_000_000;
pub const MILLISECOND: u32 = CLOCK_HZ / 1000;

/// Wraps every 268 s, so only times within half of that can be compared.
#[derive(Clone, Copy, Default)]
pub struct Time(u32);

impl Time {
    pub fn plus(self, cycles: u32) -> Self {
        Self(self.0.wrapping_add(cycles))
    }

    pub fn since(self, earlier: Self) -> i32 {
        self.0.wrapping_sub(earlier.0).cast_signed()
    }

    pub fn is_before(self, other: Self) -> bool {
        self.since(other) < 0
    }

    pub fn or_later(self, other: Self) -> Self {
        if self.is_before(other) { other } else { self }
    }

    /// The latest time, up to this one, at which the timer had this count.
    pub fn back_to(self, count: u16) -> Self {
        Self(self.0.wrapping_sub((self.0 as u16).wrapping_sub(count).into()))
    }
}

/// Timer 1 has 16 bits, so this must be used at least every 4 ms.
pub struct Clock<'a> {
    timer: &'a TC1,
    latest: Time,
}

impl<'a> Clock<'a> {
    pub fn new(timer: &'a TC1) -> Self {
        timer.tccr1b().write(|w| w.cs1().direct());
        Self { timer, latest: Time::default() }
    }

    #[inline(always)]
    pub fn now(&mut self) -> Time {
        let count = self.timer.tcnt1().read().bits();
        self.latest = self.latest.plus(count.wrapping_sub(self.latest.0 as u16).into());
        self.latest
    }

    /// Exact to half a microsecond, for a time that is within 2 ms.
    #[inline(always)]
    pub fn spin_until(&mut self, time: Time) {
        while self.timer.tcnt1().read().bits().wrapping_sub(time.0 as u16).cast_signed() < 0 {}
        self.latest = time;
    }
}
