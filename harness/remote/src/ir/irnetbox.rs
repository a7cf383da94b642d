//! `irnetbox:` is for RedRat's irNetBox and RedRat-X, by the irNetBox network control protocol.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use tenfoot_core::{Error, Key, Result};
use tenfoot_ir::Signal;

use super::redrat_signal::{self, Exported};
use super::{Infrared, Toggle, Transmitter};
use crate::net::{Address, Connection};
use crate::{Context, Fault, Remote, Uri};

const PORT: u16 = 10001;
/// It takes one connection at a time, and refuses the rest.
const BUSY_FOR: Duration = Duration::from_secs(4);
const WAKES_IN: Duration = Duration::from_millis(500);

const POWER_ON: u8 = 0x05;
const LOGIC_INSTRUCTION: u8 = 0x07;
const VERSION: u8 = 0x09;
const ALLOCATE: u8 = 0x10;
const DOWNLOAD: u8 = 0x11;
const OUTPUT: u8 = 0x12;
const OUTPUT_LATER: u8 = 0x30;
const OUTPUT_DONE: u8 = 0x31;

const MARK_1: u16 = 2;
const MARK_2: u16 = 7;
const REDRAT_X: u16 = 13;
const FULL_POWER: u8 = 100;

struct NetBox {
    address: Address,
    output: u8,
    awake: bool,
    sequence: u16,
}

/// Reads `HOST[:PORT]:OUTPUT[:FILE]`, where the file is RedRat's export or any code file.
pub fn remote(mut uri: Uri, context: &Context) -> Result<Box<dyn Remote>> {
    let written = uri.address.clone();
    let is_number = |text: &str| text.parse::<u16>().is_ok();
    let (rest, file) =
        written.rsplit_once(':').filter(|(_, last)| !is_number(last)).unwrap_or((&written, ""));
    let (place, output) = rest.rsplit_once(':').unwrap_or((rest, ""));
    uri.address = place.into();
    let given = [("output", output), ("codes", file)].into_iter().filter(|(_, value)| !value.is_empty());
    uri.options.extend(given.map(|(name, value)| (name.into(), value.into())));

    let (Some(address), Some(output)) = (Address::tcp(place, PORT), uri.ordinal("output", 16)?) else {
        return Err(uri.malformed("HOST[:PORT]:OUTPUT[:FILE]"));
    };
    uri.allow(super::OPTIONS)?;
    let netbox = NetBox { address, output, awake: false, sequence: 0 };
    let path = super::codes_file(uri.option("codes"), context).ok();
    Ok(match path.map(|path| redrat_signal::read_export(&path)).transpose()?.flatten() {
        Some(keys) => Box::new(FromExport { netbox, keys, toggle: Toggle::of(&uri, context) }),
        None => Box::new(Infrared::new(&uri, context, |_, _| Ok(Box::new(netbox)))?),
    })
}

fn receive(connection: &mut Connection, kind: u8) -> io::Result<Vec<u8>> {
    let [high, low, answered] = connection.bytes()?;
    let data = connection.counted(u16::from_be_bytes([high, low]).into())?;
    if answered == kind {
        Ok(data)
    } else {
        Err(io::Error::other(format!("the irNetBox refused request {kind:#04x}")))
    }
}

fn ask(connection: &mut Connection, kind: u8, data: &[u8]) -> io::Result<Vec<u8>> {
    connection.write_all(&[&b"#"[..], &(data.len() as u16).to_be_bytes(), &[kind], data].concat())?;
    receive(connection, kind)
}

impl NetBox {
    /// The connection, and the box's model.
    fn connect(&mut self) -> Result<(Connection, u16), Fault> {
        let started = Instant::now();
        let mut connection = loop {
            match self.address.connect() {
                Err(_) if started.elapsed() < BUSY_FOR => std::thread::sleep(Duration::from_millis(100)),
                Err(Fault::Peer(cause)) => {
                    return Err(Fault::Peer(format!("{cause}, and that no other program stays connected")));
                }
                connected => break connected?,
            }
        };
        let model = match ask(&mut connection, VERSION, &[]).map_err(Fault::peer)?.get(10..12) {
            Some(&[low, high]) if u16::from_le_bytes([low, high]) != MARK_1 => {
                u16::from_le_bytes([low, high])
            }
            _ => return Err(Fault::peer("this is no irNetBox of mark II or later")),
        };
        // It may have lost power since the last key, and then starts in standby.
        ask(&mut connection, POWER_ON, &[]).map_err(Fault::peer)?;
        if !std::mem::replace(&mut self.awake, true) {
            std::thread::sleep(WAKES_IN);
        }
        Ok((connection, model))
    }

    fn transmit(&mut self, signal: &[u8]) -> Result<(), Fault> {
        let (mut connection, model) = self.connect()?;
        if model == MARK_2 {
            return self.step_by_step(&mut connection, signal).map_err(Fault::in_doubt);
        }
        let mut powers = vec![0; if model == REDRAT_X { 4 } else { 16 }];
        let no_such_output = || Fault::peer("a RedRat-X has outputs 1 to 4");
        *powers.get_mut(usize::from(self.output) - 1).ok_or_else(no_such_output)? = FULL_POWER;
        self.sequence = self.sequence.wrapping_add(1);
        let request = [&self.sequence.to_be_bytes()[..], &[0, 0], &powers, signal].concat();
        match ask(&mut connection, OUTPUT_LATER, &request).map_err(Fault::in_doubt)?[..] {
            [_, _, _, 1] => receive(&mut connection, OUTPUT_DONE).map(drop).map_err(Fault::in_doubt),
            ref refusal => Err(Fault::Peer(format!(
                "the irNetBox refused the signal with error {}; check that no other program uses this output",
                refusal.get(2).unwrap_or(&0)
            ))),
        }
    }

    /// A mark II is told each step. Full power is its low and its medium driver together.
    fn step_by_step(&self, connection: &mut Connection, signal: &[u8]) -> io::Result<()> {
        let (reset, lamps_on) = ((LOGIC_INSTRUCTION, &[0x00][..]), (LOGIC_INSTRUCTION, &[0x17][..]));
        let (low, medium) = ([self.output + 1], [self.output + 31]);
        let drivers = [(LOGIC_INSTRUCTION, &low[..]), (LOGIC_INSTRUCTION, &medium[..])];
        let steps = [
            reset,
            lamps_on,
            (ALLOCATE, &[]),
            reset,
            drivers[0],
            drivers[1],
            (DOWNLOAD, signal),
            (OUTPUT, &[]),
            reset,
        ];
        steps.into_iter().try_for_each(|(kind, data)| ask(connection, kind, data).map(drop))
    }
}

impl Transmitter for NetBox {
    fn send(&mut self, signal: &Signal) -> Result<(), Fault> {
        self.transmit(&redrat_signal::encode(signal).map_err(Fault::peer)?)
    }

    fn probe(&mut self) -> Result<String, Fault> {
        self.connect().map(|_| "the irNetBox answers".into())
    }
}

struct FromExport {
    netbox: NetBox,
    keys: Exported,
    toggle: Toggle,
}

impl Remote for FromExport {
    fn press(&mut self, key: &Key) -> Result<(), Fault> {
        let signals = key.look_up(&self.keys)?;
        self.netbox.transmit(&signals[usize::from(self.toggle.flip()) % signals.len()])
    }

    fn check_key(&mut self, key: &Key) -> Result<(), Error> {
        key.look_up(&self.keys).map(drop)
    }

    fn probe(&mut self) -> Result<String, Fault> {
        Ok(format!("{}, with codes for {} keys", self.netbox.probe()?, self.keys.len()))
    }

    fn patience(&self) -> Duration {
        Duration::from_secs(15)
    }
}
