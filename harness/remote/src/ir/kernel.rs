//! `lirc-device:` uses a transmitter or receiver of the kernel's, with no lircd. The interface is lirc(4).

use std::ffi::c_void;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::ioctl::{Getter, Ioctl, IoctlOutput, Opcode, ioctl, opcode};
use tenfoot_core::{Error, Result};
use tenfoot_ir::Signal;

use super::{Receiver, Transmitter};
use crate::{Context, Fault, Uri};

const USUAL_DEVICE: &str = "/dev/lirc0";

const GET_FEATURES: Opcode = opcode::read::<u32>(b'i', 0x00);
const SET_SEND_CARRIER: Opcode = opcode::write::<u32>(b'i', 0x13);
const SET_SEND_DUTY_CYCLE: Opcode = opcode::write::<u32>(b'i', 0x15);
const SET_TRANSMITTER_MASK: Opcode = opcode::write::<u32>(b'i', 0x17);
const CAN_SEND: u32 = 0x2;
const CAN_SET_CARRIER: u32 = 0x100;
const CAN_SET_DUTY_CYCLE: u32 = 0x200;
const CAN_SET_TRANSMITTERS: u32 = 0x400;
const CAN_RECEIVE_PULSES: u32 = 0x4_0000;

/// What one write may hold.
const MOST_DURATIONS: usize = 1023;
const LONGEST_WRITE_MICROS: u64 = 500_000;
/// Only a space this long is timed here, between two writes.
const LEAST_GAP_MICROS: u32 = 10_000;

const QUIET: Duration = Duration::from_millis(200);
const LONGEST_RECORDING: Duration = Duration::from_millis(1500);

#[allow(unsafe_code)]
fn features(device: &File) -> io::Result<u32> {
    // SAFETY: this request writes one u32.
    Ok(unsafe { ioctl(device, Getter::<GET_FEATURES, u32>::new()) }?)
}

/// A request and its value. Unlike rustix's `Setter`, it keeps the number that the kernel returns.
struct Setting(Opcode, u32);

#[allow(unsafe_code)]
// SAFETY: the pointer is to the one u32 that each of the requests above reads.
unsafe impl Ioctl for Setting {
    type Output = IoctlOutput;
    const IS_MUTATING: bool = false;

    fn opcode(&self) -> Opcode {
        self.0
    }

    fn as_ptr(&mut self) -> *mut c_void {
        (&raw mut self.1).cast()
    }

    unsafe fn output_from_ptr(returned: IoctlOutput, _: *mut c_void) -> rustix::io::Result<IoctlOutput> {
        Ok(returned)
    }
}

#[allow(unsafe_code)]
fn set(device: &File, request: Opcode, value: u32) -> io::Result<IoctlOutput> {
    // SAFETY: each of the requests above reads one u32.
    Ok(unsafe { ioctl(device, Setting(request, value)) }?)
}

fn path(uri: &Uri) -> &str {
    if uri.address.is_empty() { USUAL_DEVICE } else { &uri.address }
}

/// Returns the device and its features, if it has the `needed` one.
fn open(path: &Path, needed: u32, ability: &str) -> Result<(File, u32), String> {
    let failed = |cause| {
        format!("{}: {cause}. It must be a /dev/lirc device that you may open (group video)", path.display())
    };
    let device = File::options().read(true).write(true).open(path).map_err(failed)?;
    match features(&device).map_err(failed)? {
        features if features & needed != 0 => Ok((device, features)),
        _ => Err(format!(
            "{} cannot {ability}; `ir-ctl --features -d DEVICE` tells which one can",
            path.display()
        )),
    }
}

struct Kernel {
    path: PathBuf,
    output: Option<u8>,
    /// When the last gap ends.
    dark_until: Instant,
    held: Option<Signal>,
}

pub fn transmitter(uri: &Uri, context: &Context) -> Result<Box<dyn Transmitter>> {
    let (path, output) = (context.folder.join(path(uri)), uri.ordinal("output", 32)?);
    Ok(Box::new(Kernel { path, output, dark_until: Instant::now(), held: None }))
}

impl Kernel {
    /// Opening for each signal survives a replug.
    fn prepared(&self, signal: &Signal) -> Result<File, Fault> {
        let (device, features) = open(&self.path, CAN_SEND, "send").map_err(Fault::Peer)?;
        let refused =
            |what: &'static str| move |cause| Fault::Peer(format!("the transmitter refuses {what}: {cause}"));
        // The settings belong to the device, which other boxes' outputs share.
        device.lock().map_err(Fault::peer)?;
        if features & CAN_SET_CARRIER != 0 {
            set(&device, SET_SEND_CARRIER, signal.carrier_hz).map_err(refused("this carrier"))?;
        }
        if features & CAN_SET_DUTY_CYCLE != 0 {
            set(&device, SET_SEND_DUTY_CYCLE, signal.duty_percent.min(99).into())
                .map_err(refused("this duty cycle"))?;
        }
        match self.output {
            Some(output) if features & CAN_SET_TRANSMITTERS != 0 => {
                // A driver that lacks the output returns how many it has, and goes on using the last one set.
                let answer = set(&device, SET_TRANSMITTER_MASK, 1 << (output - 1));
                if let count @ 1.. = answer.map_err(refused("this output"))? {
                    return Err(Fault::Peer(format!("this transmitter has only {count} outputs")));
                }
            }
            Some(2..) => return Err(Fault::peer("this transmitter has only one output")),
            _ => {}
        }
        Ok(device)
    }

    fn transmit(&mut self, signal: &Signal, durations: &[u32]) -> Result<(), Fault> {
        let (mut rest, mut writes) = (durations, Vec::new());
        while !rest.is_empty() {
            let fitting = (2..=rest.len().min(MOST_DURATIONS + 1))
                .step_by(2)
                .take_while(|&length| tenfoot_ir::micros(&rest[..length - 1]) <= LONGEST_WRITE_MICROS);
            let length =
                fitting.filter(|&length| length == rest.len() || rest[length - 1] >= LEAST_GAP_MICROS).last();
            let too_long =
                || Fault::peer("the kernel sends at most 500 ms, or 1023 pulses and spaces, without a gap");
            let (write, after) = rest.split_at(length.ok_or_else(too_long)?);
            writes.extend(write.split_last());
            rest = after;
        }
        self.wait_for_the_gap();
        let mut device = self.prepared(signal)?;
        for (gap, lit) in writes {
            self.wait_for_the_gap();
            // The write lasts as long as the signal.
            let bytes: Vec<u8> = lit.iter().flat_map(|micros| micros.to_ne_bytes()).collect();
            device.write_all(&bytes).map_err(Fault::in_doubt)?;
            self.dark_until = Instant::now() + Duration::from_micros((*gap).into());
        }
        Ok(())
    }

    fn wait_for_the_gap(&self) {
        std::thread::sleep(self.dark_until.saturating_duration_since(Instant::now()));
    }
}

impl Transmitter for Kernel {
    fn send(&mut self, signal: &Signal) -> Result<(), Fault> {
        self.transmit(signal, &signal.with_repeats(signal.least_repeats).collect::<Vec<_>>())
    }

    fn hold(&mut self, signal: &Signal) -> Result<(), Fault> {
        self.send(signal).map(|()| self.held = Some(signal.clone()))
    }

    fn release(&mut self) -> Result<(), Fault> {
        self.held = None;
        Ok(())
    }

    fn next_repeat(&self) -> Option<Instant> {
        self.held.as_ref().map(|_| self.dark_until)
    }

    fn repeat(&mut self) -> Result<(), Fault> {
        let Some(signal) = self.held.take() else { return Ok(()) };
        self.transmit(&signal, &signal.repeat).map(|()| self.held = Some(signal))
    }

    fn probe(&mut self) -> Result<String, Fault> {
        open(&self.path, CAN_SEND, "send")
            .map(|_| format!("{} can send", self.path.display()))
            .map_err(Fault::Peer)
    }
}

struct Listening(File, String);

pub fn receiver(uri: &Uri) -> Result<Box<dyn Receiver>> {
    let remote = format!("lirc-device:{}", path(uri));
    match open(Path::new(path(uri)), CAN_RECEIVE_PULSES, "receive pulses") {
        Ok((device, _)) => Ok(Box::new(Listening(device, remote))),
        Err(cause) => Err(Error::Remote { remote, cause }),
    }
}

impl Listening {
    fn record(&mut self, wait: Duration) -> io::Result<Vec<u32>> {
        let (mut durations, mut until, mut started) = (Vec::<u32>::new(), Instant::now() + wait, None);
        while let Some(left) = until.checked_duration_since(Instant::now()) {
            match poll(&mut [PollFd::new(&self.0, PollFlags::IN)], left.try_into().ok().as_ref()) {
                Ok(0) | Err(rustix::io::Errno::INTR) => break,
                polled => polled?,
            };
            let mut sample = [0; 4];
            self.0.read_exact(&mut sample)?;
            let (kind, micros) = (u32::from_ne_bytes(sample) >> 24, u32::from_ne_bytes(sample) & 0xFF_FFFF);
            // A space is 0, a pulse 1, and 3 the start of a long space.
            let (lit, ends_lit) = (kind == 1, durations.len() % 2 == 1);
            match durations.last_mut() {
                _ if ![0, 1, 3].contains(&kind) => {}
                None if !lit => {}
                Some(last) if lit == ends_lit => *last = last.saturating_add(micros),
                _ => durations.push(micros),
            }
            if lit {
                until = (Instant::now() + QUIET)
                    .min(*started.get_or_insert_with(Instant::now) + LONGEST_RECORDING);
            }
        }
        durations.truncate(durations.len().saturating_sub(1) | 1);
        Ok(durations)
    }
}

impl Receiver for Listening {
    fn receive(&mut self, wait: Duration) -> Result<Vec<u32>> {
        self.record(wait).map_err(|cause| Error::Remote { remote: self.1.clone(), cause: cause.to_string() })
    }
}
