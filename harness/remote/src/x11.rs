//! `x11:` types and clicks on an X display, through the XTEST extension.

use std::path::Path;

use tenfoot_core::{Error, Key};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, ConnectionExt, KEY_PRESS_EVENT, KEY_RELEASE_EVENT,
    MOTION_NOTIFY_EVENT,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;

use crate::keysyms::Keymap;
use crate::{Fault, Gesture, Remote};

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
        strike(connection, &codes, events)
    }

    fn type_text(&mut self, text: &str) -> Result<(), Fault> {
        let connection = self.connect()?;
        let keys = |character: char| {
            let missing =
                || Error::invalid("the X keyboard lacks a character of the text, so none was typed");
            keycodes(connection, &[xkeysym::Keysym::from_char(character).raw()])?
                .ok_or_else(|| missing().into())
        };
        let chords = text.chars().map(keys).collect::<Result<Vec<_>, Fault>>()?;
        chords.iter().try_for_each(|codes| strike(connection, codes, &[KEY_PRESS_EVENT, KEY_RELEASE_EVENT]))
    }

    fn click(&mut self, across: f64, down: f64) -> Result<(), Fault> {
        let connection = self.connect()?;
        let screen = &connection.setup().roots[0];
        let place = (across * f64::from(screen.width_in_pixels), down * f64::from(screen.height_in_pixels));
        fake(connection, MOTION_NOTIFY_EVENT, 0, (place.0 as i16, place.1 as i16))?;
        [BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT]
            .into_iter()
            .try_for_each(|event| fake(connection, event, 1, (0, 0)))
    }
}

fn fake(connection: &RustConnection, event: u8, detail: u8, (x, y): (i16, i16)) -> Result<(), Fault> {
    let sent = connection.xtest_fake_input(event, detail, x11rb::CURRENT_TIME, x11rb::NONE, x, y, 0);
    sent.map_err(Fault::peer)?.check().map_err(Fault::peer)
}

/// Keys come up in the opposite order to that in which they went down.
fn strike(connection: &RustConnection, codes: &[u8], events: &[u8]) -> Result<(), Fault> {
    events.iter().try_for_each(|&event| {
        let send = |&code: &u8| fake(connection, event, code, (0, 0));
        if event == KEY_RELEASE_EVENT {
            codes.iter().rev().try_for_each(send)
        } else {
            codes.iter().try_for_each(send)
        }
    })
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

    fn gesture(&mut self, gesture: &Gesture) -> Result<(), Fault> {
        match gesture {
            Gesture::Click { across, down } => self.click(*across, *down),
            Gesture::Type(text) => self.type_text(text),
        }
    }

    fn probe(&mut self) -> Result<String, Fault> {
        let version =
            self.connect()?.xtest_get_version(2, 2).map_err(Fault::peer)?.reply().map_err(Fault::peer)?;
        Ok(format!("the X display has XTEST {}.{}", version.major_version, version.minor_version))
    }
}
