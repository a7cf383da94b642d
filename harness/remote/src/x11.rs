//! `x11:` types into an X display, through the XTEST extension.

use std::path::Path;

use tenfoot_core::{Error, Key};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt, KEY_PRESS_EVENT, KEY_RELEASE_EVENT};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;

use crate::keysyms::Keymap;
use crate::{Fault, Remote};

pub struct X11 {
    /// `None` stands for `$DISPLAY`.
    display: Option<String>,
    keymap: Keymap,
    /// Kept open, because a server whose last client leaves forgets a held key.
    connection: Option<RustConnection>,
}

impl X11 {
    /// Reads `[DISPLAY][,KEYMAP]`.
    pub fn new(uri: &str, folder: &Path) -> Result<Self, Error> {
        let (display, keymap) = uri.split_once(',').unwrap_or((uri, ""));
        let keymap = Keymap::load((!keymap.is_empty()).then(|| folder.join(keymap)).as_deref())?;
        Ok(Self {
            display: Some(display.to_owned()).filter(|display| !display.is_empty()),
            keymap,
            connection: None,
        })
    }

    /// A connection that has just answered.
    fn connect(&mut self) -> Result<&RustConnection, Fault> {
        let alive = |old: &RustConnection| old.get_input_focus().is_ok_and(|cookie| cookie.reply().is_ok());
        let connection = match self.connection.take().filter(alive) {
            Some(connection) => connection,
            None => {
                let failed = |cause| {
                    Fault::Peer(format!(
                        "cannot open the X display: {cause}. Check that its server is running"
                    ))
                };
                x11rb::connect(self.display.as_deref()).map_err(failed)?.0
            }
        };
        Ok(self.connection.insert(connection))
    }

    fn send(&mut self, key: &Key, events: &[u8]) -> Result<(), Fault> {
        let keysyms = self.keymap.chord(key)?;
        let connection = self.connect()?;
        let missing = || Fault::Peer(format!("no key of the X keyboard gives {key}"));
        let codes = keycodes(connection, &keysyms)?.ok_or_else(missing)?;
        for &event in events {
            let mut codes = codes.clone();
            if event == KEY_RELEASE_EVENT {
                codes.reverse();
            }
            for code in codes {
                let sent =
                    connection.xtest_fake_input(event, code, x11rb::CURRENT_TIME, x11rb::NONE, 0, 0, 0);
                sent.map_err(Fault::peer)?.check().map_err(Fault::peer)?;
            }
        }
        Ok(())
    }
}

/// The keys to put down, in order, for a keysym or a chord. XTEST knows only keycodes.
fn keycodes(connection: &RustConnection, chord: &[u32]) -> Result<Option<Vec<u8>>, Fault> {
    let (first, last) = (connection.setup().min_keycode, connection.setup().max_keycode);
    let request = connection.get_keyboard_mapping(first, last - first + 1).map_err(Fault::peer)?;
    let mapping = request.reply().map_err(Fault::peer)?;
    let find = |wanted: u32, column: usize| {
        let mut keys = mapping.keysyms.chunks(usize::from(mapping.keysyms_per_keycode).max(1));
        Some(first + keys.position(|keysyms| keysyms.get(column) == Some(&wanted))? as u8)
    };
    let part = |&keysym: &u32| {
        let shifted = || Some(vec![find(xkeysym::key::Shift_L, 0)?, find(keysym, 1)?]);
        find(keysym, 0).map(|code| vec![code]).or_else(shifted)
    };
    Ok(chord.iter().map(part).collect::<Option<Vec<_>>>().map(|parts| parts.concat()))
}

impl Remote for X11 {
    fn press(&mut self, key: &Key) -> Result<(), Fault> {
        self.send(key, &[KEY_PRESS_EVENT, KEY_RELEASE_EVENT])
    }

    fn key_down(&mut self, key: &Key) -> Result<(), Fault> {
        self.send(key, &[KEY_PRESS_EVENT])
    }

    fn key_up(&mut self, key: &Key) -> Result<(), Fault> {
        self.send(key, &[KEY_RELEASE_EVENT])
    }

    fn check_key(&mut self, key: &Key) -> Result<(), Error> {
        self.keymap.chord(key).map(drop)
    }

    fn probe(&mut self) -> Result<String, Fault> {
        let version =
            self.connect()?.xtest_get_version(2, 2).map_err(Fault::peer)?.reply().map_err(Fault::peer)?;
        Ok(format!("the X display has XTEST {}.{}", version.major_version, version.minor_version))
    }
}
