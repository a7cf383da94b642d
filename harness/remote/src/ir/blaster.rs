//! `blaster:` is Tenfoot's own transmitter, which `hardware/` describes.

use std::path::Path;
use std::time::Duration;

use tenfoot_blaster::{Blaster, OUTPUTS};
use tenfoot_core::{Error, Result};
use tenfoot_ir::Signal;

use super::{Receiver, Transmitter};
use crate::{Context, Fault, Uri};

struct Output {
    blaster: Blaster,
    number: u8,
    name: String,
}

fn output(uri: &Uri, folder: &Path) -> Result<Output> {
    if uri.address.is_empty() {
        return Err(uri.malformed("SERIAL-PORT[,output=N][,codes=FILE]"));
    }
    let number = uri.ordinal("output", OUTPUTS)?.unwrap_or(1);
    Ok(Output {
        blaster: Blaster::new(&folder.join(&uri.address)),
        number,
        name: format!("blaster:{}", uri.address),
    })
}

pub fn transmitter(uri: &Uri, context: &Context) -> Result<Box<dyn Transmitter>> {
    Ok(Box::new(output(uri, &context.folder)?))
}

pub fn receiver(uri: &Uri) -> Result<Box<dyn Receiver>> {
    Ok(Box::new(output(uri, Path::new(""))?))
}

impl Transmitter for Output {
    fn send(&mut self, signal: &Signal) -> Result<(), Fault> {
        self.blaster.send(self.number, signal).map_err(Fault::peer)
    }

    fn hold(&mut self, signal: &Signal) -> Result<(), Fault> {
        self.blaster.hold(self.number, signal).map_err(Fault::peer)
    }

    fn release(&mut self) -> Result<(), Fault> {
        self.blaster.release(self.number).map_err(Fault::peer)
    }

    fn probe(&mut self) -> Result<String, Fault> {
        self.blaster.probe().map_err(Fault::peer)
    }
}

impl Receiver for Output {
    fn receive(&mut self, wait: Duration) -> Result<Vec<u32>> {
        match self.blaster.receive(wait) {
            // A key that is held sends its code again.
            Err(tenfoot_blaster::Error::Garbled) => Ok(Vec::new()),
            heard => {
                heard.map_err(|cause| Error::Remote { remote: self.name.clone(), cause: cause.to_string() })
            }
        }
    }
}
