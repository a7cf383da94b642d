//! Power switches.

mod aviosys;
mod file;
mod shelly;
mod snmp;
mod tasmota;

use std::time::Duration;

use tenfoot_core::{Cancel, Error, NameKind, Result};

use crate::net::Address;
use crate::subprocess::Subprocess;
use crate::worker::{Driven, Worker};
use crate::{Context, Fault, Uri};

const SCHEMES: [&str; 10] =
    ["apc", "aten", "aviosys-8800-pro", "exec", "file", "kasa", "none", "rittal", "shelly", "tasmota"];
/// ATEN's outlets take up to 8 s.
const SWITCHES_WITHIN: Duration = Duration::from_secs(15);
const PATIENCE: Duration = Duration::from_secs(20);
/// In `HOST:N`, a number below this is an outlet, and any other a port.
const LOWEST_PORT: u16 = 80;

/// One outlet. Drivers connect when they are used.
pub trait Power: Send {
    fn switch(&mut self, on: bool) -> Result<(), Fault>;

    /// `None` while it is changing.
    fn state(&mut self) -> Result<Option<bool>, Fault>;
}

impl Driven for Box<dyn Power> {}

fn locked_out(has_password: bool) -> Fault {
    Fault::peer(if has_password {
        "it refuses the password"
    } else {
        "it wants a password; add ,password=secret:NAME"
    })
}

fn driver(uri: &Uri, context: &Context) -> Result<Option<Box<dyn Power>>> {
    Ok(Some(match uri.scheme.as_str() {
        "none" => return Ok(None),
        "apc" | "aten" | "rittal" => Box::new(snmp::Snmp::new(uri, context)?),
        "aviosys-8800-pro" => Box::new(aviosys::Aviosys::new(uri, context)?),
        "exec" => Box::new(Subprocess::of_the_user(&uri.allow(&[])?.address, context)?),
        "file" => Box::new(file::Flag::new(uri, context)?),
        "kasa" => {
            Address::of(uri.allow(&["outlet", "password", "username"])?, 0)?;
            Box::new(Subprocess::on_a_library(uri.clone(), context))
        }
        "shelly" => Box::new(shelly::Shelly::new(uri, context)?),
        "tasmota" => Box::new(tasmota::Tasmota::new(uri, context)?),
        other => {
            let unknown = Error::unknown(NameKind::Value, other, SCHEMES);
            return Err(Error::config(format!(
                "an outlet is a URI, or the name of a [power_outlet NAME] section: {unknown}"
            )));
        }
    }))
}

/// Turns `HOST[:PORT][:OUTLET[:COMMUNITY]]` into an address and options.
fn spelled_out(uri: &Uri) -> Result<Uri> {
    let host_ends = uri.address.rfind(']').filter(|_| uri.address.starts_with('[')).unwrap_or(0);
    let Some((host, rest)) =
        uri.address[host_ends..].find(':').map(|colon| uri.address.split_at(host_ends + colon))
    else {
        return Ok(uri.clone());
    };
    let mut parts = rest[1..].split(':').peekable();
    let port = parts.next_if(|part| part.parse::<u16>().is_ok_and(|number| number >= LOWEST_PORT));
    let mut spelled =
        Uri { address: port.map_or(host.into(), |port| format!("{host}:{port}")), ..uri.clone() };
    if let Some(outlet) = parts.next() {
        // It is not quoted, since it may be a community in the wrong place.
        outlet.parse::<u8>().map_err(|_| uri.malformed("HOST[:PORT]:OUTLET"))?;
        spelled.options.insert("outlet".into(), outlet.into());
    }
    if parts.peek().is_some() {
        spelled.options.insert("community".into(), parts.collect::<Vec<_>>().join(":"));
    }
    Ok(spelled)
}

/// A driver that is run within deadlines, and is not believed until it has been read back.
pub struct Outlet {
    name: String,
    /// `None` for a box that has no switch.
    worker: Option<Worker<Box<dyn Power>>>,
}

impl Outlet {
    pub fn new(name: &str, driver: Option<Box<dyn Power>>) -> Result<Self> {
        Ok(Self {
            name: name.into(),
            worker: driver.map(|driver| Worker::spawn(driver, PATIENCE)).transpose()?,
        })
    }

    pub fn from_uri(uri: &Uri, context: &Context) -> Result<Self> {
        let uri = match uri.scheme.as_str() {
            "apc" | "aten" | "kasa" | "rittal" | "shelly" | "tasmota" => spelled_out(uri)?,
            _ => uri.clone(),
        };
        let outlet = uri.option("outlet").map_or_default(|outlet| format!(":{outlet}"));
        Self::new(
            &crate::without_secrets(&format!("{}:{}{outlet}", uri.scheme, uri.address)),
            driver(&uri, context)?,
        )
    }

    /// Switches it if `on` is given, and returns whether it is on once it has settled. `None` if there is no switch.
    pub fn power(&self, on: Option<bool>, cancel: &Cancel) -> Result<Option<bool>> {
        let failed = |fault| match fault {
            Fault::Caller(error) => error,
            Fault::Peer(cause) => Error::Power { switch: self.name.clone(), cause },
            Fault::Unable => {
                Error::Power { switch: self.name.clone(), cause: "it cannot switch power".into() }
            }
        };
        match &self.worker {
            Some(worker) => Self::settle(worker, on, cancel).map(Some).map_err(failed),
            None if on == Some(false) => {
                Err(Error::config("there is no power switch: set `power` in tenfoot.yaml"))
            }
            None => Ok(None),
        }
    }

    fn settle(worker: &Worker<Box<dyn Power>>, wanted: Option<bool>, cancel: &Cancel) -> Result<bool, Fault> {
        wanted.map(|on| worker.call(false, cancel, move |driver| driver.switch(on))).transpose()?;
        let deadline = cancel.within(SWITCHES_WITHIN);
        loop {
            let word = |on| if on { "on" } else { "off" };
            match worker.call(false, cancel, |driver| driver.state())? {
                Some(on) if wanted.is_none_or(|wanted| wanted == on) => return Ok(on),
                _ if deadline.remaining().is_some() => cancel.sleep(Duration::from_millis(200))?,
                state => {
                    return Err(Fault::Peer(format!(
                        "after {} s it is still {}; check that the outlet is not locked or delayed",
                        SWITCHES_WITHIN.as_secs(),
                        state.map_or("changing", word)
                    )));
                }
            }
        }
    }
}
