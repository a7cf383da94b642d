//! `itach:` is for Global Caché's iTach and Flex, by their unified TCP API.

use std::io::Write;
use std::time::{Duration, Instant};

use tenfoot_core::Result;
use tenfoot_ir::{Signal, micros};

use super::Transmitter;
use crate::net::{Address, Connection};
use crate::{Context, Fault, Uri};

const PORT: u16 = 4998;
/// The limits that all models meet.
const MOST_PAIRS: usize = 259;
const MOST_REPEATS: u32 = 20;
const LAST_OFFSET: usize = 383;
const MOST_CYCLES: u64 = 50_000;
const BUSY_FOR: Duration = Duration::from_secs(3);
/// How long a key goes on repeating if this process dies.
const HOLD_AHEAD_MICROS: u64 = 1_500_000;

struct Itach {
    address: Address,
    /// `module:port`.
    connector: String,
    id: u16,
    held: Option<Held>,
}

/// The same command, sent while it is still running, only restarts its count of repeats.
struct Held {
    connection: Connection,
    command: String,
    sent: Instant,
    lasts: Duration,
    /// When the shortest press will have been sent.
    not_before: Instant,
}

pub fn transmitter(uri: &Uri, _: &Context) -> Result<Box<dyn Transmitter>> {
    let connector = format!("1:{}", uri.ordinal("output", 3)?.unwrap_or(1));
    Ok(Box::new(Itach { address: Address::of(uri, PORT)?, connector, id: 0, held: None }))
}

impl Itach {
    fn command(&mut self, signal: &Signal, repeats: u32) -> Result<String, Fault> {
        let (start, looped, count) = match repeats {
            0 => (&[][..], &signal.first, 1),
            _ if signal.first == signal.repeat => (&[][..], &signal.repeat, repeats + 1),
            _ => (&signal.first[..], &signal.repeat, repeats),
        };
        if !(15_000..=500_000).contains(&signal.carrier_hz) {
            return Err(Fault::peer("an iTach's carrier is 15 to 500 kHz, and this code's is not"));
        }
        if start.len() + looped.len() > 2 * MOST_PAIRS || start.len() >= LAST_OFFSET || count > MOST_REPEATS {
            return Err(Fault::Peer(format!(
                "an iTach takes {MOST_PAIRS} pulses and {MOST_REPEATS} repeats; this code has more"
            )));
        }
        let cycles = |&micros: &u32| {
            ((u64::from(micros) * u64::from(signal.carrier_hz) + 500_000) / 1_000_000)
                .clamp(4, MOST_CYCLES)
                .to_string()
        };
        let durations: Vec<_> = start.iter().chain(looped).map(cycles).collect();
        self.id = self.id.wrapping_add(1);
        let Self { connector, id, .. } = self;
        Ok(format!(
            "sendir,{connector},{id},{},{count},{},{}\r",
            signal.carrier_hz,
            start.len() + 1,
            durations.join(",")
        ))
    }

    /// Sends the command until the output is free, and returns once an answer starts with `done`.
    fn start(&self, command: &str, done: &str) -> Result<Connection, Fault> {
        let started = Instant::now();
        loop {
            let mut connection = self.address.connect()?;
            connection.write_all(command.as_bytes()).map_err(Fault::in_doubt)?;
            if await_line(&mut connection, done)?.is_some() {
                return Ok(connection);
            }
            if started.elapsed() > BUSY_FOR {
                return Err(Fault::peer(
                    "the output is busy with another program's key; give each box an output of its own",
                ));
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

/// `None` if the output was busy, and so nothing was sent.
fn await_line(connection: &mut Connection, start: &str) -> Result<Option<String>, Fault> {
    loop {
        match connection.line(b'\r').map_err(Fault::in_doubt)?.trim() {
            line if line.starts_with(start) => return Ok(Some(line.into())),
            // Models differ in its case.
            line if line.to_lowercase().starts_with("busyir") => return Ok(None),
            line if line.starts_with("ERR") || line.starts_with("unknowncommand") => {
                return Err(Fault::Peer(format!(
                    "the iTach answered {line:.60}; check that this output is set to infrared"
                )));
            }
            _ => {}
        }
    }
}

impl Transmitter for Itach {
    fn send(&mut self, signal: &Signal) -> Result<(), Fault> {
        let command = self.command(signal, signal.least_repeats)?;
        self.start(&command, "completeir").map(drop)
    }

    fn hold(&mut self, signal: &Signal) -> Result<(), Fault> {
        let repeats = (HOLD_AHEAD_MICROS / micros(&signal.repeat)).clamp(3, (MOST_REPEATS - 1).into()) as u32;
        let command = self.command(signal, repeats.max(signal.least_repeats))?;
        // `sendir` answers only when it ends or fails, so a question after it shows that it has begun.
        let connection = self.start(&format!("{command}get_IR,{}\r", self.connector), "IR,")?;
        let (sent, repeat) = (Instant::now(), Duration::from_micros(micros(&signal.repeat)));
        let not_before = sent + Duration::from_micros(micros(&signal.first)) + repeat * signal.least_repeats;
        self.held = Some(Held { connection, command, sent, lasts: repeat * repeats, not_before });
        Ok(())
    }

    fn release(&mut self) -> Result<(), Fault> {
        let Some(Held { mut connection, not_before, .. }) = self.held.take() else { return Ok(()) };
        std::thread::sleep(not_before.saturating_duration_since(Instant::now()));
        connection.renew();
        connection.write_all(format!("stopir,{}\r", self.connector).as_bytes()).map_err(Fault::in_doubt)?;
        while await_line(&mut connection, "stopir")?.is_none() {}
        Ok(())
    }

    fn next_repeat(&self) -> Option<Instant> {
        self.held.as_ref().map(|held| held.sent + held.lasts / 4)
    }

    fn repeat(&mut self) -> Result<(), Fault> {
        let Some(mut held) = self.held.take() else { return Ok(()) };
        // Once it has run out, the command would be a second press.
        if held.sent.elapsed() > held.lasts * 3 / 4 {
            return Err(Fault::peer("this machine stalled, and the held key came up early"));
        }
        held.connection.write_all(held.command.as_bytes()).map_err(Fault::peer)?;
        self.held = Some(Held { sent: Instant::now(), ..held });
        Ok(())
    }

    fn probe(&mut self) -> Result<String, Fault> {
        let mut connection = self.address.request(format!("get_IR,{}\r", self.connector).as_bytes())?;
        Ok(format!("the iTach answers {}", await_line(&mut connection, "IR,")?.unwrap_or_default()))
    }
}
