//! The line to the host. It is polled, since an interrupt would bend the carrier.

use avr_device::atmega328p::USART0;
use tenfoot_blaster_protocol::{BAUD, CLOCK_HZ, Reply};

/// Drops what does not fit. The frame then fails its checksum, and the host asks again.
pub struct Queue<const SIZE: usize> {
    bytes: [u8; SIZE],
    written: u8,
    read: u8,
}

impl<const SIZE: usize> Queue<SIZE> {
    pub const EMPTY: Self = Self { bytes: [0; SIZE], written: 0, read: 0 };

    #[inline(always)]
    fn push(&mut self, byte: u8) {
        if self.written.wrapping_sub(self.read) < SIZE as u8 {
            self.bytes[usize::from(self.written) % SIZE] = byte;
            self.written = self.written.wrapping_add(1);
        }
    }

    pub fn pop(&mut self) -> Option<u8> {
        if self.is_empty() {
            return None;
        }
        let byte = self.bytes[usize::from(self.read) % SIZE];
        self.read = self.read.wrapping_add(1);
        Some(byte)
    }

    pub fn is_empty(&self) -> bool {
        self.read == self.written
    }
}

pub struct Serial<'a> {
    usart: &'a USART0,
    pub incoming: &'a mut Queue<128>,
    pub outgoing: &'a mut Queue<64>,
}

impl<'a> Serial<'a> {
    pub fn new(usart: &'a USART0, incoming: &'a mut Queue<128>, outgoing: &'a mut Queue<64>) -> Self {
        usart.ucsr0a().write(|w| w.u2x0().set_bit());
        usart.ubrr0().write(|w| w.set(((CLOCK_HZ + 4 * BAUD) / (8 * BAUD) - 1) as u16));
        usart.ucsr0b().write(|w| w.rxen0().set_bit().txen0().set_bit());
        Self { usart, incoming, outgoing }
    }

    /// The hardware keeps two bytes, which is 170 µs of the line.
    #[inline(always)]
    pub fn take_in(&mut self) {
        if self.usart.ucsr0a().read().rxc0().bit() {
            self.incoming.push(self.usart.udr0().read().bits());
        }
    }

    pub fn give_out(&mut self) {
        if self.usart.ucsr0a().read().udre0().bit()
            && let Some(byte) = self.outgoing.pop()
        {
            self.usart.udr0().write(|w| w.set(byte));
        }
    }

    #[inline(never)]
    pub fn send(&mut self, sequence: u16, reply: Reply) {
        self.take_in();
        reply.write(sequence, |byte| self.outgoing.push(byte));
        self.take_in();
    }
}
