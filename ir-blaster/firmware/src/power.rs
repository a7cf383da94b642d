//! Sleep and the watchdog. Interrupts are on only during sleep, and do nothing but end it.

use avr_device::atmega328p::{Peripherals, USART0};
use avr_device::{asm, interrupt};

pub fn set_up(chip: &Peripherals) {
    // Should the firmware ever hang with an LED on, a reset after 2 s puts it out.
    chip.CPU.mcusr().reset();
    asm::wdr();
    chip.WDT.wdtcsr().write(|w| w.wdce().set_bit().wde().set_bit());
    chip.WDT.wdtcsr().write(|w| w.wde().set_bit().wdpl().cycles_256k());

    chip.CPU.smcr().write(|w| w.sm().idle().se().set_bit());
    chip.TC0.tccr0b().write(|w| w.cs0().prescale_64());
    chip.TC0.timsk0().write(|w| w.toie0().set_bit());
}

/// Until a byte arrives, or for at most 1,024 µs.
pub fn nap(usart: &USART0) {
    wake_on_byte(usart, true);
    // SAFETY: the handlers touch no memory, and this is in no critical section.
    unsafe { interrupt::enable() };
    asm::sleep();
    asm::nop2();
    interrupt::disable();
    wake_on_byte(usart, false);
}

fn wake_on_byte(usart: &USART0, wake: bool) {
    usart.ucsr0b().modify(|_, w| w.rxcie0().bit(wake));
}

#[avr_device::interrupt(atmega328p)]
fn TIMER0_OVF() {}

#[avr_device::interrupt(atmega328p)]
fn USART_RX() {
    // SAFETY: this interrupts only `nap`, at a point where that is not using the register.
    wake_on_byte(&unsafe { USART0::steal() }, false);
}
