//! `vnc:` types into a VNC server (RFC 6143). `rfb:` does so with the key codes of boxes that have one built in.

use std::io::{self, Write};

use des::cipher::{BlockCipherEncrypt, KeyInit};
use tenfoot_core::{Error, Key, Result};

use crate::keysyms::Keymap;
use crate::net::{Address, Connection};
use crate::{Context, Fault, Remote, Uri};

const PORT: u16 = 5900;
const NO_PASSWORD: u8 = 1;
const PASSWORD: u8 = 2;

#[rustfmt::skip]
const BOX_KEYS: &[(&str, u32)] = &[
    ("KEY_POWER", 0xE000), ("KEY_OK", 0xE001), ("KEY_SELECT", 0xE001), ("KEY_BACK", 0xE002),
    ("KEY_VOLUMEUP", 0xE003), ("KEY_VOLUMEDOWN", 0xE004), ("KEY_MUTE", 0xE005), ("KEY_CHANNELUP", 0xE006),
    ("KEY_CHANNELDOWN", 0xE007), ("KEY_INTERACT", 0xE008), ("KEY_MYTV", 0xE009), ("KEY_HELP", 0xE00A),
    ("KEY_MENU", 0xE00A), ("KEY_GUIDE", 0xE00B), ("KEY_EPG", 0xE00B), ("KEY_INFO", 0xE00E), ("KEY_TEXT", 0xE00F),
    ("KEY_INPUTSELECT", 0xE010), ("KEY_HOME", 0xE015),
    ("KEY_UP", 0xE100), ("KEY_DOWN", 0xE101), ("KEY_LEFT", 0xE102), ("KEY_RIGHT", 0xE103),
    ("KEY_RED", 0xE200), ("KEY_GREEN", 0xE201), ("KEY_YELLOW", 0xE202), ("KEY_BLUE", 0xE203),
    ("KEY_0", 0xE300), ("KEY_1", 0xE301), ("KEY_2", 0xE302), ("KEY_3", 0xE303), ("KEY_4", 0xE304),
    ("KEY_5", 0xE305), ("KEY_6", 0xE306), ("KEY_7", 0xE307), ("KEY_8", 0xE308), ("KEY_9", 0xE309),
    ("KEY_PLAY", 0xE400), ("KEY_PAUSE", 0xE401), ("KEY_STOP", 0xE402), ("KEY_RECORD", 0xE403),
    ("KEY_FASTFORWARD", 0xE405), ("KEY_REWIND", 0xE407), ("KEY_PLAYPAUSE", 0xE40A),
    ("KEY_ELPS", 0xEF00), ("KEY_PRIMAFILA", 0xEF00), ("KEY_SKY", 0xEF01), ("KEY_SEARCH", 0xEF03),
];

pub struct Vnc {
    address: Address,
    /// `None` for a box's own codes.
    keymap: Option<Keymap>,
    password: Option<String>,
    context: Context,
    /// Servers release the keys of a client that leaves, so it stays while any is down.
    holding: Option<Connection>,
    held: Vec<Vec<u32>>,
}

impl Vnc {
    pub fn new(uri: &Uri, context: &Context) -> Result<Self> {
        let on_a_box = uri.scheme == "rfb";
        uri.allow(if on_a_box { &["password"] } else { &["keymap", "password"] })?;
        let keymap = || Keymap::load(uri.option("keymap").map(|path| context.folder.join(path)).as_deref());
        Ok(Self {
            address: Address::of(uri, PORT)?,
            keymap: (!on_a_box).then(keymap).transpose()?,
            password: uri.option("password").map(str::to_owned),
            context: context.clone(),
            holding: None,
            held: Vec::new(),
        })
    }

    /// The keys to put down, in order.
    fn codes(&self, key: &Key) -> Result<Vec<u32>> {
        match (
            &self.keymap,
            key.as_str().strip_prefix("0x").and_then(|hex| u32::from_str_radix(hex, 16).ok()),
        ) {
            (_, Some(code)) => Ok(vec![code]),
            (None, _) => Ok(vec![*key.look_up(BOX_KEYS)?]),
            (Some(keymap), _) => keymap.chord(key),
        }
    }

    /// The connection, and the desktop's name.
    fn connect(&self) -> Result<(Connection, String), Fault> {
        let password = self.password.as_deref().map(|password| self.context.reveal(password)).transpose()?;
        let mut server = self.address.connect()?;
        let name = self.greet(&mut server, password).map_err(Fault::peer)?;
        Ok((server, name))
    }

    fn greet(&self, server: &mut Connection, password: Option<String>) -> io::Result<String> {
        let version: [u8; 12] = server.bytes()?;
        if !version.starts_with(b"RFB ") {
            return Err(io::Error::other("this is no VNC server; check the port"));
        }
        // In version 3.3, which is all that boxes are known to take, the server picks the kind of security.
        let negotiates = self.keymap.is_some() && version >= *b"RFB 003.008\n";
        server.write_all(if negotiates { b"RFB 003.008\n" } else { b"RFB 003.003\n" })?;
        let offered = match negotiates {
            true => server.bytes().and_then(|[count]| server.counted(count.into()))?,
            false => server.bytes::<4>()?.into_iter().skip(3).filter(|&kind| kind != 0).collect(),
        };
        let security = match [NO_PASSWORD, PASSWORD].into_iter().find(|kind| offered.contains(kind)) {
            Some(security) => security,
            None if offered.is_empty() => {
                return Err(io::Error::other(format!("the server refuses: {}", text(server)?)));
            }
            None => {
                return Err(io::Error::other(
                    "the server wants encryption; let it accept VncAuth, and tunnel it",
                ));
            }
        };
        if negotiates {
            server.write_all(&[security])?;
        }
        if security == PASSWORD {
            let password = password
                .ok_or_else(|| io::Error::other("the server wants a password; add ,password=secret:NAME"))?;
            let challenge = server.bytes()?;
            server.write_all(&response(challenge, &password))?;
        }
        if (negotiates || security == PASSWORD) && server.bytes()? != [0; 4] {
            return Err(io::Error::other("the server refuses the password"));
        }
        // Sharing leaves any viewer connected.
        server.write_all(&[1])?;
        server.bytes::<20>()?;
        text(server)
    }

    fn send(&mut self, key: &Key, events: &[bool]) -> Result<(), Fault> {
        let codes = self.codes(key)?;
        let mut message = Vec::new();
        for &down in events {
            let in_order: Vec<_> = if down { codes.clone() } else { codes.iter().rev().copied().collect() };
            message.extend(
                in_order.into_iter().flat_map(|code| [[4, down.into(), 0, 0], code.to_be_bytes()].concat()),
            );
        }
        let mut server = match self.holding.take() {
            Some(server) => server,
            None => {
                self.held.clear();
                self.connect()?.0
            }
        };
        self.held.retain(|held| *held != codes);
        self.held.extend((events == [true]).then_some(codes));
        server.renew();
        server.write_all(&message).map_err(Fault::in_doubt)?;
        if !self.held.is_empty() {
            self.holding = Some(server);
        } else if self.keymap.is_some() {
            // Keys have no answer, but a request for one pixel has, and is served after them.
            server
                .write_all(&[3, 0, 0, 0, 0, 0, 0, 1, 0, 1])
                .and_then(|()| server.bytes::<1>())
                .map_err(Fault::in_doubt)?;
        }
        Ok(())
    }
}

fn text(server: &mut Connection) -> io::Result<String> {
    let length = u32::from_be_bytes(server.bytes()?).min(4096);
    Ok(String::from_utf8_lossy_owned(server.counted(length as usize)?))
}

/// DES under the password's first 8 bytes, each with its bits reversed.
fn response(mut challenge: [u8; 16], password: &str) -> [u8; 16] {
    let key: [u8; 8] =
        std::array::from_fn(|index| password.as_bytes().get(index).map_or(0, |byte| byte.reverse_bits()));
    let cipher = des::Des::new(&key.into());
    challenge.as_chunks_mut::<8>().0.iter_mut().for_each(|block| cipher.encrypt_block(block.into()));
    challenge
}

impl Remote for Vnc {
    fn press(&mut self, key: &Key) -> Result<(), Fault> {
        self.send(key, &[true, false])
    }

    fn key_down(&mut self, key: &Key) -> Result<(), Fault> {
        self.send(key, &[true])
    }

    fn key_up(&mut self, key: &Key) -> Result<(), Fault> {
        self.send(key, &[false])
    }

    fn check_key(&mut self, key: &Key) -> Result<(), Error> {
        self.codes(key).map(drop)
    }

    fn probe(&mut self) -> Result<String, Fault> {
        Ok(format!("the VNC server of {:?} answers", self.connect()?.1))
    }
}
