//! Plugs that run Tasmota, by its web commands.

use reqwest::StatusCode;
use tenfoot_core::Result;

use crate::http::{Http, escaped};
use crate::net::Address;
use crate::{Context, Fault, Power, Uri};

pub struct Tasmota {
    http: Http,
    outlet: u8,
    password: Option<String>,
    context: Context,
}

impl Tasmota {
    pub fn new(uri: &Uri, context: &Context) -> Result<Self> {
        Ok(Self {
            http: Http::new(Address::of(uri.allow(&["outlet", "password"])?, 80)?),
            outlet: uri.ordinal("outlet", 32)?.unwrap_or(1),
            password: uri.option("password").map(str::to_owned),
            context: context.clone(),
        })
    }

    fn power(&mut self, argument: &str) -> Result<Option<bool>, Fault> {
        let password = self.password.as_deref().map(|password| self.context.reveal(password)).transpose()?;
        let login =
            password.map_or_default(|password| format!("user=admin&password={}&", escaped(&password)));
        let answer = self.http.get(&format!("/cm?{login}cmnd=Power{}{}", self.outlet, escaped(argument)))?;
        let body = answer.json();
        // A plug with one relay does not number it.
        let state =
            body.get(format!("POWER{}", self.outlet)).or(body.get("POWER").filter(|_| self.outlet == 1));
        match state.and_then(|state| state.as_str()) {
            Some("ON") => Ok(Some(true)),
            Some("OFF") => Ok(Some(false)),
            Some(other) => Err(Fault::Peer(format!(
                "it calls its state {other:.20}; set StateText1 to OFF and StateText2 to ON"
            ))),
            None if answer.status == StatusCode::UNAUTHORIZED || body.get("WARNING").is_some() => {
                Err(super::locked_out(self.password.is_some()))
            }
            None => Err(Fault::Peer(format!(
                "it answered {} and no state; check that it has outlet {}, and its HTTP API on",
                answer.status, self.outlet
            ))),
        }
    }
}

impl Power for Tasmota {
    fn switch(&mut self, on: bool) -> Result<(), Fault> {
        self.power(if on { " On" } else { " Off" }).map(drop)
    }

    fn state(&mut self) -> Result<Option<bool>, Fault> {
        self.power("")
    }
}
