//! `roku:` speaks Roku's External Control Protocol.

use std::collections::BTreeSet;
use std::net::UdpSocket;
use std::time::{Duration, Instant};

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use reqwest::StatusCode;
use tenfoot_core::{Error, Key};

use crate::http::{Answer, Http, escaped};
use crate::net::Address;
use crate::{App, Fault, Remote, Uri};

const PORT: u16 = 8060;

pub const KEYS: &[(&str, &str)] = &[
    ("KEY_UP", "Up"),
    ("KEY_DOWN", "Down"),
    ("KEY_LEFT", "Left"),
    ("KEY_RIGHT", "Right"),
    ("KEY_OK", "Select"),
    ("KEY_BACK", "Back"),
    ("KEY_HOME", "Home"),
    ("KEY_INFO", "Info"),
    ("KEY_OPTION", "Info"),
    ("KEY_SEARCH", "Search"),
    ("KEY_PLAY", "Play"),
    ("KEY_PAUSE", "Play"),
    ("KEY_PLAYPAUSE", "Play"),
    ("KEY_REWIND", "Rev"),
    ("KEY_FASTFORWARD", "Fwd"),
    ("KEY_AGAIN", "InstantReplay"),
    ("KEY_BACKSPACE", "Backspace"),
    ("KEY_ENTER", "Enter"),
    ("KEY_SPACE", "Lit_%20"),
    ("KEY_VOLUMEUP", "VolumeUp"),
    ("KEY_VOLUMEDOWN", "VolumeDown"),
    ("KEY_MUTE", "VolumeMute"),
    ("KEY_CHANNELUP", "ChannelUp"),
    ("KEY_CHANNELDOWN", "ChannelDown"),
    ("KEY_POWER", "Power"),
    ("KEY_POWEROFF", "PowerOff"),
    ("KEY_POWERON", "PowerOn"),
    ("KEY_TUNER", "InputTuner"),
];

/// Roku's own names that have no `KEY_` name.
const NATIVE: [&str; 6] = ["FindRemote", "InputHDMI1", "InputHDMI2", "InputHDMI3", "InputHDMI4", "InputAV1"];

pub struct Roku(Http);

/// Asks the local network by SSDP, and returns a URI for each Roku that answers.
pub fn find_rokus() -> std::io::Result<BTreeSet<String>> {
    const GROUP: &str = "239.255.255.250:1900";
    let search = format!(
        "M-SEARCH * HTTP/1.1\r\nHost: {GROUP}\r\nMan: \"ssdp:discover\"\r\nMX: 1\r\nST: roku:ecp\r\n\r\n"
    );
    let socket = UdpSocket::bind("0.0.0.0:0")?;
    socket.set_read_timeout(Some(Duration::from_millis(100)))?;
    socket.send_to(search.as_bytes(), GROUP)?;

    let (started, mut found, mut reply) = (Instant::now(), BTreeSet::new(), [0; 2048]);
    while started.elapsed() < Duration::from_secs(3) {
        let Ok(length) = socket.recv(&mut reply) else { continue };
        let reply = String::from_utf8_lossy(&reply[..length]).to_lowercase();
        let location =
            reply.lines().find_map(|line| line.strip_prefix("location:")?.trim().strip_prefix("http://"));
        let address = location.and_then(|url| Address::tcp(url.trim_end_matches('/'), PORT));
        found.extend(address.filter(|_| reply.contains("roku:ecp")).map(|address| format!("roku:{address}")));
    }
    Ok(found)
}

/// A Roku answers 200 to keys that do not exist, so names are checked here.
fn ecp_name(key: &Key) -> Result<String, Error> {
    let literal = |text: &str| format!("Lit_{}", utf8_percent_encode(text, NON_ALPHANUMERIC));
    let after = |prefix: &str| {
        let (start, rest) = key.as_str().split_at_checked(prefix.len())?;
        start.eq_ignore_ascii_case(prefix).then_some(rest)
    };
    if let Some(text) = after("Lit_").filter(|text| !text.is_empty()) {
        return Ok(literal(&percent_decode_str(text).decode_utf8_lossy()));
    }
    if let Some(letter) = after("KEY_").filter(|rest| rest.len() == 1) {
        return Ok(literal(&letter.to_lowercase()));
    }
    match KEYS.iter().map(|(_, native)| native).chain(&NATIVE).find(|native| key.is(native)) {
        Some(native) => Ok(native.to_string()),
        None => Ok(key.look_up(KEYS)?.to_string()),
    }
}

impl Roku {
    pub fn new(uri: &Uri) -> Result<Self, Error> {
        Ok(Self(Http::new(Address::of(uri.allow(&[])?, PORT)?)))
    }

    fn post(&mut self, verb: &str, name: &str) -> Result<(), Fault> {
        accepted(self.0.post(&format!("/{verb}/{name}"), String::new())?).map(drop)
    }

    fn send(&mut self, verb: &str, key: &Key) -> Result<(), Fault> {
        self.post(verb, &ecp_name(key)?)
    }
}

fn accepted(answer: Answer) -> Result<String, Fault> {
    match answer.status {
        status if status.is_success() => Ok(answer.body),
        StatusCode::FORBIDDEN => Err(Fault::peer(
            "the Roku refuses control (403). On it, set Settings > System > Advanced system settings > \
             Control by mobile apps to Enabled",
        )),
        status => Err(Fault::Peer(format!("the Roku answered {status}"))),
    }
}

impl Remote for Roku {
    fn press(&mut self, key: &Key) -> Result<(), Fault> {
        self.send("keypress", key)
    }

    fn key_down(&mut self, key: &Key) -> Result<(), Fault> {
        self.send("keydown", key)
    }

    fn key_up(&mut self, key: &Key) -> Result<(), Fault> {
        self.send("keyup", key)
    }

    fn check_key(&mut self, key: &Key) -> Result<(), Error> {
        ecp_name(key).map(drop)
    }

    fn apps(&mut self) -> Result<Vec<App>, Fault> {
        let listed = accepted(self.0.get("/query/apps")?)?;
        let unreadable = |cause| Fault::Peer(format!("the Roku's list of apps is not XML: {cause}"));
        let document = roxmltree::Document::parse(listed.trim()).map_err(unreadable)?;
        let app = |node: roxmltree::Node| {
            Some(App { id: node.attribute("id")?.into(), name: node.text()?.trim().into() })
        };
        Ok(document.descendants().filter(|node| node.has_tag_name("app")).filter_map(app).collect())
    }

    fn launch(&mut self, id: &str) -> Result<(), Fault> {
        self.post("launch", &escaped(id))
    }

    fn probe(&mut self) -> Result<String, Fault> {
        accepted(self.0.get("/query/device-info")?)?;
        Ok("the Roku answers; only a press shows whether it allows control".into())
    }
}
