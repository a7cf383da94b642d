//! `samsung:` is for Samsung's TVs up to 2013, on port 55000. Later ones are `samsungtv:`.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use tenfoot_core::{Key, Result};

use crate::net::{Address, Connection};
use crate::{Fault, Remote, Uri};

const PORT: u16 = 55000;
/// The TV answers only those who claim to be its phone app.
const APP: &[u8] = b"iphone.iapp.samsung";

/// Any other name goes to the TV as it is.
const RENAMED: &[(&str, &str)] = &[
    ("KEY_OK", "KEY_ENTER"),
    ("KEY_BACK", "KEY_RETURN"),
    ("KEY_EPG", "KEY_GUIDE"),
    ("KEY_FASTFORWARD", "KEY_FF"),
    ("KEY_RECORD", "KEY_REC"),
    ("KEY_VOLUMEUP", "KEY_VOLUP"),
    ("KEY_VOLUMEDOWN", "KEY_VOLDOWN"),
    ("KEY_CHANNELUP", "KEY_CHUP"),
    ("KEY_CHANNELDOWN", "KEY_CHDOWN"),
    ("KEY_BLUE", "KEY_CYAN"),
];

pub struct Samsung {
    address: Address,
}

fn sized(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u16).to_le_bytes()[..], bytes].concat()
}

fn text(text: &str) -> Vec<u8> {
    sized(BASE64_STANDARD.encode(text).as_bytes())
}

fn send(tv: &mut Connection, payload: &[u8]) -> io::Result<()> {
    tv.write_all(&[&[0][..], &sized(APP), &sized(payload)].concat())
}

/// The payload of the next message, which follows a byte and the sender's name.
fn receive(tv: &mut Connection) -> io::Result<Vec<u8>> {
    tv.bytes::<1>()?;
    let mut field = || {
        let length = u16::from_le_bytes(tv.bytes()?);
        tv.counted(length.into())
    };
    field().and_then(|_| field())
}

impl Samsung {
    pub fn new(uri: &Uri) -> Result<Self> {
        Ok(Self { address: Address::of(uri.allow(&[])?, PORT)? })
    }

    fn connect(&self) -> Result<Connection, Fault> {
        let mut tv = self.address.connect()?;
        let hello = [vec![0x64, 0], text(&tv.own_address()), text("tenfoot"), text("Tenfoot")].concat();
        let failed = |cause| {
            Fault::Peer(format!(
                "{cause}. If the TV is asking, allow Tenfoot; TVs since 2014 need samsungtv:"
            ))
        };
        send(&mut tv, &hello).map_err(failed)?;
        loop {
            match receive(&mut tv).map_err(failed)?[..] {
                [0x64, 0, 1, 0] => return Ok(tv),
                [0x64 | 0x65, ..] => {
                    return Err(Fault::peer("the TV refuses Tenfoot; allow it in the TV's network settings"));
                }
                // It is asking its viewer, or telling of a menu.
                _ => {}
            }
        }
    }
}

impl Remote for Samsung {
    fn press(&mut self, key: &Key) -> Result<(), Fault> {
        let name = key.look_up(RENAMED).map_or(key.as_str().to_uppercase(), |name| name.to_string());
        let mut tv = self.connect()?;
        send(&mut tv, &[vec![0; 3], text(&name)].concat())
            .and_then(|()| receive(&mut tv))
            .map(drop)
            .map_err(Fault::in_doubt)
    }

    fn probe(&mut self) -> Result<String, Fault> {
        self.connect().map(|_| "the TV allows control".into())
    }
}
