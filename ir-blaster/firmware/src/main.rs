//! Tenfoot's infrared blaster, for an ATmega328P at 16 MHz. One loop sends the pulses, and does everything
//! else in short steps between them.
#![no_std]
#![no_main]
#![feature(abi_avr_interrupt)]

mod clock;
mod leds;
mod player;
mod power;
mod receiver;
mod serial;
mod session;

use avr_device::atmega328p::Peripherals;
use tenfoot_blaster_protocol::{Decoder, MEMORY_BYTES};

use crate::clock::{Clock, MICROSECOND};
use crate::leds::Leds;
use crate::player::{Memory, Player};
use crate::receiver::Receiver;
use crate::serial::{Queue, Serial};
use crate::session::Session;

/// More than any one turn of the loop takes.
const STEP: i32 = 300 * MICROSECOND as i32;
const NAP: i32 = 1100 * MICROSECOND as i32;

#[allow(static_mut_refs, reason = "`entry` makes the one reference to each")]
#[avr_device::entry]
fn main() -> ! {
    static mut MEMORY: Memory = [0; MEMORY_BYTES as usize];
    static mut INCOMING: Queue<128> = Queue::EMPTY;
    static mut OUTGOING: Queue<64> = Queue::EMPTY;

    // SAFETY: nothing else has the peripherals yet.
    let chip = unsafe { Peripherals::steal() };
    let leds = Leds::dark(&chip.PORTD);
    power::set_up(&chip);
    let mut clock = Clock::new(&chip.TC1);
    let mut serial = Serial::new(&chip.USART0, INCOMING, OUTGOING);
    let mut receiver = Receiver::new(&chip.PORTB, &chip.TC1);
    let mut player = Player::new(MEMORY);
    let mut decoder = Decoder::default();
    let mut session = Session::default();

    loop {
        avr_device::asm::wdr();
        serial.take_in();
        let now = clock.now();
        let is_free_for = |cycles| player.next().is_none_or(|pulse| pulse.start.since(now) > cycles);
        if let Some(&pulse) = player.next().filter(|_| !is_free_for(STEP)) {
            leds.pulse(pulse, &mut clock, &mut serial);
            player.advance(&mut clock);
            continue;
        }
        let may_nap = is_free_for(NAP + STEP);

        serial.give_out();
        if receiver.listening {
            receiver.watch(&mut clock);
        }
        if let Some(byte) = serial.incoming.pop() {
            if let Some(frame) = decoder.push(byte) {
                serial.send(frame.sequence, session.answer(frame, &mut player, &mut receiver, &mut clock));
            }
        } else if session.host_has_been_silent(now) {
            player.release_all(&mut clock);
        } else {
            player.forget_old_gaps(now);
            if receiver.listening {
                receiver.report(&mut serial);
            } else if may_nap && serial.outgoing.is_empty() {
                power::nap(&chip.USART0);
            }
        }
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: their owner never runs again.
    Leds::dark(&unsafe { Peripherals::steal() }.PORTD);
    loop {}
}
