//! `kodi:` presses the buttons of Kodi's own remote, through JSON-RPC over TCP.

use std::io::BufReader;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tenfoot_core::{Error, Key};

use crate::net::Address;
use crate::{App, Fault, Remote, Uri};

const PORT: u16 = 9090;
const REPEAT_DELAY: Duration = Duration::from_millis(400);
const REPEAT_INTERVAL: Duration = Duration::from_millis(100);

/// The remote has no such button, but JSON-RPC has a method.
const HOME: &str = "home";

/// The buttons in Kodi's `keymaps/remote.xml`, so that each does what it does on a real remote.
pub const KEYS: &[(&str, &str)] = &[
    ("KEY_UP", "up"),
    ("KEY_DOWN", "down"),
    ("KEY_LEFT", "left"),
    ("KEY_RIGHT", "right"),
    ("KEY_OK", "select"),
    ("KEY_ENTER", "select"),
    ("KEY_BACK", "back"),
    ("KEY_EXIT", "start"),
    ("KEY_HOME", HOME),
    ("KEY_MENU", "menu"),
    ("KEY_CONTEXT_MENU", "title"),
    ("KEY_INFO", "info"),
    ("KEY_EPG", "guide"),
    ("KEY_PLAY", "play"),
    ("KEY_PAUSE", "pause"),
    ("KEY_PLAYPAUSE", "play"),
    ("KEY_STOP", "stop"),
    ("KEY_REWIND", "reverse"),
    ("KEY_FASTFORWARD", "forward"),
    ("KEY_NEXT", "skipplus"),
    ("KEY_PREVIOUS", "skipminus"),
    ("KEY_RECORD", "record"),
    ("KEY_SUBTITLE", "subtitle"),
    ("KEY_CHANNELUP", "pageplus"),
    ("KEY_CHANNELDOWN", "pageminus"),
    ("KEY_PAGEUP", "pageplus"),
    ("KEY_PAGEDOWN", "pageminus"),
    ("KEY_VOLUMEUP", "volumeplus"),
    ("KEY_VOLUMEDOWN", "volumeminus"),
    ("KEY_MUTE", "mute"),
    ("KEY_POWER", "power"),
    ("KEY_CLEAR", "clear"),
    ("KEY_RED", "red"),
    ("KEY_GREEN", "green"),
    ("KEY_YELLOW", "yellow"),
    ("KEY_BLUE", "blue"),
    ("KEY_0", "zero"),
    ("KEY_1", "one"),
    ("KEY_2", "two"),
    ("KEY_3", "three"),
    ("KEY_4", "four"),
    ("KEY_5", "five"),
    ("KEY_6", "six"),
    ("KEY_7", "seven"),
    ("KEY_8", "eight"),
    ("KEY_9", "nine"),
];

pub struct Kodi {
    address: Address,
    hold: Option<Hold>,
}

/// JSON-RPC has no key-down, so the button is pressed again and again.
struct Hold {
    button: &'static str,
    since: Instant,
    due: Instant,
}

impl Kodi {
    pub fn new(uri: &Uri) -> Result<Self, Error> {
        Ok(Self { address: Address::of(uri.allow(&[])?, PORT)?, hold: None })
    }
}

fn call(address: &Address, method: &str, params: Value) -> Result<Value, Fault> {
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    let replies = BufReader::new(address.request(request.to_string().as_bytes())?);
    // Messages follow each other with no separator, and notifications have no id.
    for message in serde_json::Deserializer::from_reader(replies).into_iter::<Value>() {
        let message =
            message.map_err(|cause| Fault::in_doubt(format!("no JSON-RPC reply from {address}: {cause}")))?;
        match (message.get("id"), message.get("error")) {
            (None, _) => {}
            (_, Some(error)) => return Err(Fault::Peer(format!("Kodi refused {method}: {error}"))),
            (_, None) => return Ok(message["result"].clone()),
        }
    }
    Err(Fault::in_doubt("Kodi closed the connection without answering"))
}

fn button(address: &Address, name: &str, held: Duration) -> Result<(), Fault> {
    if name == HOME {
        return call(address, "Input.Home", json!({})).map(drop);
    }
    let params = json!({"button": name, "keymap": "R1", "holdtime": held.as_millis() as u64});
    call(address, "Input.ButtonEvent", params).map(drop)
}

impl Remote for Kodi {
    fn press(&mut self, key: &Key) -> Result<(), Fault> {
        button(&self.address, key.look_up(KEYS)?, Duration::ZERO)
    }

    fn key_down(&mut self, key: &Key) -> Result<(), Fault> {
        self.press(key)?;
        let since = Instant::now();
        self.hold = Some(Hold { button: key.look_up(KEYS)?, since, due: since + REPEAT_DELAY });
        Ok(())
    }

    fn key_up(&mut self, key: &Key) -> Result<(), Fault> {
        self.check_key(key)?;
        self.hold = None;
        Ok(())
    }

    fn next_repeat(&self) -> Option<Instant> {
        self.hold.as_ref().map(|hold| hold.due)
    }

    fn repeat(&mut self) -> Result<(), Fault> {
        let Some(hold) = self.hold.take() else { return Ok(()) };
        button(&self.address, hold.button, hold.since.elapsed())?;
        self.hold = Some(Hold { due: Instant::now() + REPEAT_INTERVAL, ..hold });
        Ok(())
    }

    fn check_key(&mut self, key: &Key) -> Result<(), Error> {
        key.look_up(KEYS).map(drop)
    }

    fn apps(&mut self) -> Result<Vec<App>, Fault> {
        let listed =
            call(&self.address, "Addons.GetAddons", json!({"enabled": true, "properties": ["name"]}))?;
        let app = |addon: &Value| {
            let runs = ["xbmc.python.pluginsource", "xbmc.python.script"].contains(&addon["type"].as_str()?);
            Some(App {
                id: addon["addonid"].as_str().filter(|_| runs)?.into(),
                name: addon["name"].as_str()?.into(),
            })
        };
        Ok(listed["addons"].as_array().into_iter().flatten().filter_map(app).collect())
    }

    fn launch(&mut self, id: &str) -> Result<(), Fault> {
        call(&self.address, "Addons.ExecuteAddon", json!({"addonid": id})).map(drop)
    }

    fn probe(&mut self) -> Result<String, Fault> {
        let about = call(&self.address, "Application.GetProperties", json!({"properties": ["version"]}))?;
        Ok(format!("Kodi {}.{} answers", about["version"]["major"], about["version"]["minor"]))
    }
}
