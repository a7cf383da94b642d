//! `redrat-ir:`, `redrat-bt:` and `bluerat:` ask a RedRat Hub, which has the codes, to send a key.

use tenfoot_core::{Key, Result};

use crate::http::{Http, escaped};
use crate::net::Address;
use crate::{Fault, Remote, Uri};

const PORT: u16 = 4254;

pub struct Hub {
    http: Http,
    path: String,
}

impl Hub {
    pub fn new(uri: &Uri) -> Result<Self> {
        let last = if uri.scheme == "redrat-ir" { "OUTPUT" } else { "BLUETOOTH-ADDRESS" };
        let malformed = || uri.malformed(&format!("HOST:[PORT]:SERIAL:{last}"));
        let [target, serial, place] = uri.allow(&[])?.address.rsplitn(3, ':').collect::<Vec<_>>()[..] else {
            return Err(malformed());
        };
        let address = Address::tcp(place.trim_end_matches(':'), PORT)
            .filter(|_| !serial.is_empty() && !target.is_empty());
        let (serial, target) = (escaped(serial), escaped(target));
        let path = match uri.scheme.as_str() {
            "redrat-ir" => format!("/api/redrats/{serial}/{target}"),
            "redrat-bt" => format!("/api/bt/modules/{serial}/targets/{target}/send"),
            _ => format!("/api/bluetoothdevices/{serial}/targets/{target}/send"),
        };
        Ok(Self { http: Http::new(address.ok_or_else(malformed)?), path })
    }
}

impl Remote for Hub {
    fn press(&mut self, key: &Key) -> Result<(), Fault> {
        let answer = self.http.post(&self.path, format!("Command={}", escaped(key.as_str())))?;
        match answer.json()["error"].as_str() {
            _ if answer.status.is_success() => Ok(()),
            Some(error) if error.starts_with("Command ") && error.ends_with("is not known.") => {
                Err(key.unknown([""; 0]).into())
            }
            Some(error) => Err(Fault::Peer(format!("the Hub says: {error:.300}"))),
            None => Err(Fault::Peer(format!("the Hub answered {}", answer.status))),
        }
    }

    fn probe(&mut self) -> Result<String, Fault> {
        self.http
            .get("/")
            .map(|_| "the Hub's web server answers; only a press shows whether it knows the device".into())
    }
}
