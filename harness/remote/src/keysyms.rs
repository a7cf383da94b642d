//! Keys as X names them, for the remotes that type on a keyboard.

use std::path::Path;

use tenfoot_core::{Error, Key};
use xkeysym::Keysym;

pub const KEYS: &[(&str, &str)] = &[
    ("KEY_UP", "Up"),
    ("KEY_DOWN", "Down"),
    ("KEY_LEFT", "Left"),
    ("KEY_RIGHT", "Right"),
    ("KEY_OK", "Return"),
    ("KEY_ENTER", "Return"),
    ("KEY_BACK", "BackSpace"),
    ("KEY_BACKSPACE", "BackSpace"),
    ("KEY_EXIT", "Escape"),
    ("KEY_ESC", "Escape"),
    ("KEY_HOME", "Home"),
    ("KEY_END", "End"),
    ("KEY_MENU", "Menu"),
    ("KEY_TAB", "Tab"),
    ("KEY_SPACE", "space"),
    ("KEY_DELETE", "Delete"),
    ("KEY_PAGEUP", "Prior"),
    ("KEY_PAGEDOWN", "Next"),
    ("KEY_CHANNELUP", "Prior"),
    ("KEY_CHANNELDOWN", "Next"),
    ("KEY_PLAY", "XF86AudioPlay"),
    ("KEY_PLAYPAUSE", "XF86AudioPlay"),
    ("KEY_PAUSE", "XF86AudioPause"),
    ("KEY_STOP", "XF86AudioStop"),
    ("KEY_REWIND", "XF86AudioRewind"),
    ("KEY_FASTFORWARD", "XF86AudioForward"),
    ("KEY_VOLUMEUP", "XF86AudioRaiseVolume"),
    ("KEY_VOLUMEDOWN", "XF86AudioLowerVolume"),
    ("KEY_MUTE", "XF86AudioMute"),
];

/// The short names of modifiers in chords such as `ctrl+l`.
const MODIFIERS: [(&str, &str); 4] =
    [("ctrl", "Control_L"), ("alt", "Alt_L"), ("shift", "Shift_L"), ("super", "Super_L")];

/// Key names and their keysyms; the user's come first.
pub struct Keymap(Vec<(String, String)>);

impl Keymap {
    pub fn load(path: Option<&Path>) -> Result<Self, Error> {
        let mut keys = path.map(read_keymap).transpose()?.unwrap_or_default();
        keys.extend(KEYS.iter().map(|(key, keysym)| (key.to_string(), keysym.to_string())));
        keys.extend(
            ('a'..='z').chain('0'..='9').map(|c| (format!("KEY_{}", c.to_ascii_uppercase()), c.into())),
        );
        keys.extend((1..=12).map(|n| (format!("KEY_F{n}"), format!("F{n}"))));
        Ok(Self(keys))
    }

    /// The keysyms to put down, in order. A name that is not in the map may be a keysym or a chord, as xdotool
    /// takes them.
    pub fn chord(&self, key: &Key) -> Result<Vec<u32>, Error> {
        let mapped = key.look_up(&self.0);
        let part = |name: &str| {
            keysym(
                MODIFIERS
                    .iter()
                    .find(|(short, _)| short.eq_ignore_ascii_case(name))
                    .map_or(name, |found| found.1),
            )
        };
        let chord =
            mapped.as_ref().map_or(key.as_str(), |chord| chord).split('+').map(part).collect::<Option<_>>();
        chord.ok_or_else(|| match mapped {
            Ok(chord) => Error::config(format!("the keymap gives {key} as {chord}, which is no keysym")),
            Err(unknown) => unknown,
        })
    }
}

/// The number of the keysym with this name.
fn keysym(name: &str) -> Option<u32> {
    let named = |&number: &u32| {
        let split = Keysym::new(number).name().and_then(|known| known.split_once("XK_"));
        split.is_some_and(|(vendor, rest)| name.strip_prefix(vendor) == Some(rest))
    };
    // The standard ones, and XFree86's media keys.
    (0x20..=0xFFFF).chain(0x1008_FE00..=0x1008_FFFF).find(named)
}

/// Each line has a key's name and a keysym; `#` starts a comment.
fn read_keymap(path: &Path) -> Result<Vec<(String, String)>, Error> {
    let text = tenfoot_core::read_text_file(path)?;
    let lines = text.lines().enumerate().filter_map(|(index, line)| {
        match line.split('#').next()?.split_whitespace().collect::<Vec<_>>()[..] {
            [] => None,
            [key, keysym] => Some(Ok((key.to_owned(), keysym.to_owned()))),
            _ => {
                let problem = "expected a key's name and a keysym, such as `KEY_EXIT Escape`";
                Some(Err(Error::config_at(path, Some(index + 1), problem)))
            }
        }
    });
    lines.collect()
}
