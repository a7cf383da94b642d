//! Aviosys's USB Net Power 8800 Pro, which has a prompt on a serial port.

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;

use tenfoot_core::Result;

use crate::{Context, Fault, Power, TIMEOUT, Uri};

const USUAL_PORT: &str = "/dev/ttyACM0";
const BAUD: u32 = 19_200;
const LONGEST_ANSWER: u64 = 4096;

pub struct Aviosys(PathBuf);

impl Aviosys {
    pub fn new(uri: &Uri, context: &Context) -> Result<Self> {
        let port = Some(uri.allow(&[])?.address.as_str()).filter(|port| !port.is_empty());
        Ok(Self(context.folder.join(port.unwrap_or(USUAL_PORT))))
    }

    /// Returns the first line that has `awaited` in it. It echoes each command after its prompt.
    fn ask(&self, command: &str, awaited: &str) -> Result<String, Fault> {
        let closed = |cause| {
            Fault::Peer(format!(
                "{}: {cause}. Check the cable, and that you are in group dialout",
                self.0.display()
            ))
        };
        let mut port =
            serialport::new(self.0.to_string_lossy(), BAUD).timeout(TIMEOUT).open().map_err(closed)?;
        port.clear(serialport::ClearBuffer::Input).map_err(closed)?;
        port.write_all(format!("{command}\n").as_bytes()).map_err(Fault::peer)?;
        let lines = BufReader::new(port.take(LONGEST_ANSWER)).split(b'\n').map_while(Result::ok);
        let found = lines.map(String::from_utf8_lossy_owned).find(|line| line.contains(awaited));
        found.ok_or_else(|| Fault::peer("no answer; check that this port is the switch's"))
    }
}

impl Power for Aviosys {
    fn switch(&mut self, on: bool) -> Result<(), Fault> {
        let command = format!("p1={}", u8::from(on));
        self.ask(&command, &command).map(drop)
    }

    fn state(&mut self) -> Result<Option<bool>, Fault> {
        match self.ask("readio", "IO:")?.trim().rsplit(':').next() {
            Some("5") => Ok(Some(true)),
            Some("0") => Ok(Some(false)),
            other => Err(Fault::Peer(format!("it reports the state {:.20}", other.unwrap_or_default()))),
        }
    }
}
