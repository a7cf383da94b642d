//! `hdmi-cec:` sends keys along the HDMI cable, through the kernel's CEC API.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use cec_linux::{
    Capabilities, CecDevice, CecLogAddrType, CecLogAddrs, CecLogicalAddress, CecOpcode, CecPhysicalAddress,
    CecPrimDevType, VendorID, Version,
};
use tenfoot_core::{Key, Result};

use crate::{Context, Fault, Remote, Uri};

const USUAL_DEVICE: &str = "/dev/cec0";
/// The standard asks for 200 to 450 ms.
const REPEAT_INTERVAL: Duration = Duration::from_millis(300);
/// Playback devices, tuners and recorders come before an amplifier or a TV.
const LIKELY_DESTINATIONS: [u8; 12] = [4, 8, 11, 3, 6, 7, 10, 1, 2, 9, 5, 0];

/// The standard's user control codes. The names are Linux's, and stb-tester's where Linux has none.
#[rustfmt::skip]
pub const KEYS: &[(&str, u8)] = &[
    ("KEY_OK", 0x00), ("KEY_UP", 0x01), ("KEY_DOWN", 0x02), ("KEY_LEFT", 0x03), ("KEY_RIGHT", 0x04),
    ("KEY_RIGHT_UP", 0x05), ("KEY_RIGHT_DOWN", 0x06), ("KEY_LEFT_UP", 0x07), ("KEY_LEFT_DOWN", 0x08),
    ("KEY_HOME", 0x09), ("KEY_MENU", 0x09), ("KEY_ROOT_MENU", 0x09), ("KEY_SETUP", 0x0A),
    ("KEY_CONTENTS_MENU", 0x0B), ("KEY_OPTIONS", 0x0B), ("KEY_FAVORITE_MENU", 0x0C), ("KEY_BACK", 0x0D),
    ("KEY_EXIT", 0x0D), ("KEY_TV", 0x10), ("KEY_CONTEXT_MENU", 0x11),
    ("KEY_0", 0x20), ("KEY_1", 0x21), ("KEY_2", 0x22), ("KEY_3", 0x23), ("KEY_4", 0x24), ("KEY_5", 0x25),
    ("KEY_6", 0x26), ("KEY_7", 0x27), ("KEY_8", 0x28), ("KEY_9", 0x29), ("KEY_DOT", 0x2A), ("KEY_ENTER", 0x2B),
    ("KEY_CLEAR", 0x2C), ("KEY_NEXT_FAVORITE", 0x2F), ("KEY_CHANNELUP", 0x30), ("KEY_CHANNELDOWN", 0x31),
    ("KEY_PREVIOUS", 0x32), ("KEY_SOUND_SELECT", 0x33), ("KEY_INPUT_SELECT", 0x34), ("KEY_INFO", 0x35),
    ("KEY_HELP", 0x36), ("KEY_PAGEUP", 0x37), ("KEY_PAGEDOWN", 0x38), ("KEY_POWER", 0x40),
    ("KEY_VOLUMEUP", 0x41), ("KEY_VOLUMEDOWN", 0x42), ("KEY_MUTE", 0x43), ("KEY_PLAY", 0x44), ("KEY_STOP", 0x45),
    ("KEY_PAUSE", 0x46), ("KEY_RECORD", 0x47), ("KEY_REWIND", 0x48), ("KEY_FASTFORWARD", 0x49),
    ("KEY_EJECT", 0x4A), ("KEY_FORWARD", 0x4B), ("KEY_BACKWARD", 0x4C), ("KEY_STOP_RECORD", 0x4D),
    ("KEY_PAUSE_RECORD", 0x4E), ("KEY_ANGLE", 0x50), ("KEY_SUB_PICTURE", 0x51), ("KEY_VOD", 0x52),
    ("KEY_EPG", 0x53), ("KEY_GUIDE", 0x53), ("KEY_TIMER_PROGRAMMING", 0x54), ("KEY_CONFIG", 0x55),
    ("KEY_PLAY_FUNCTION", 0x60), ("KEY_PLAYPAUSE", 0x61), ("KEY_PAUSE_PLAY_FUNCTION", 0x61),
    ("KEY_RECORD_FUNCTION", 0x62), ("KEY_PAUSE_RECORD_FUNCTION", 0x63), ("KEY_STOP_FUNCTION", 0x64),
    ("KEY_MUTE_FUNCTION", 0x65), ("KEY_RESTORE_VOLUME_FUNCTION", 0x66), ("KEY_TUNE_FUNCTION", 0x67),
    ("KEY_SELECT_MEDIA_FUNCTION", 0x68), ("KEY_SELECT_AV_INPUT_FUNCTION", 0x69),
    ("KEY_SELECT_AUDIO_INPUT_FUNCTION", 0x6A), ("KEY_POWER_TOGGLE_FUNCTION", 0x6B),
    ("KEY_POWER_OFF_FUNCTION", 0x6C), ("KEY_POWEROFF", 0x6C), ("KEY_POWER_ON_FUNCTION", 0x6D), ("KEY_POWERON", 0x6D),
    ("KEY_BLUE", 0x71), ("KEY_RED", 0x72), ("KEY_GREEN", 0x73), ("KEY_YELLOW", 0x74),
    ("KEY_F1", 0x71), ("KEY_F2", 0x72), ("KEY_F3", 0x73), ("KEY_F4", 0x74), ("KEY_F5", 0x75), ("KEY_DATA", 0x76),
];

pub struct Cec {
    path: PathBuf,
    source: Option<CecLogicalAddress>,
    destination: Option<CecLogicalAddress>,
    /// Where the box was last found, which is tried first.
    found: Option<CecLogicalAddress>,
    /// Open only while a key is down: an adapter that is replugged while open comes back under another name.
    link: Option<Link>,
    /// The code, and when to send it again.
    held: Option<(u8, Instant)>,
}

struct Link {
    adapter: CecDevice,
    from: CecLogicalAddress,
    to: CecLogicalAddress,
}

/// A key's name, or its code as a number.
fn code(key: &Key) -> Result<u8> {
    let name = key.as_str().to_lowercase();
    let number = name.strip_prefix("0x").map_or(name.parse(), |hex| u8::from_str_radix(hex, 16));
    number.or_else(|_| key.look_up(KEYS).copied())
}

/// What to claim to be, so as to get an address like this one.
fn role(address: CecLogicalAddress) -> (CecPrimDevType, CecLogAddrType) {
    match u8::from(address) {
        0 => (CecPrimDevType::TV, CecLogAddrType::TV),
        3 | 6 | 7 | 10 => (CecPrimDevType::TUNER, CecLogAddrType::TUNER),
        4 | 8 | 11 => (CecPrimDevType::PLAYBACK, CecLogAddrType::PLAYBACK),
        5 => (CecPrimDevType::AUDIOSYSTEM, CecLogAddrType::AUDIOSYSTEM),
        _ => (CecPrimDevType::RECORD, CecLogAddrType::RECORD),
    }
}

impl Cec {
    pub fn new(uri: &Uri, context: &Context) -> Result<Self> {
        let malformed =
            || uri.malformed("[DEVICE][:SOURCE[:DESTINATION]], where each address is a hex digit");
        let mut parts =
            uri.allow(&[])?.address.splitn(3, ':').map(|part| Some(part).filter(|part| !part.is_empty()));
        let path = context.folder.join(parts.next().flatten().unwrap_or(USUAL_DEVICE));
        let mut address = || {
            let parse = |digit| u8::from_str_radix(digit, 16).ok()?.try_into().ok();
            parts.next().flatten().map(|digit| parse(digit).ok_or_else(malformed)).transpose()
        };
        Ok(Self { path, source: address()?, destination: address()?, found: None, link: None, held: None })
    }

    /// Claims a logical address, unless the adapter has one of the right kind. `None` if it cannot.
    fn join(&self, adapter: &CecDevice) -> io::Result<Option<CecLogicalAddress>> {
        let root = CecPhysicalAddress::from_num(0);
        let claimed = || -> io::Result<_> {
            let mask = adapter.get_log()?.mask().bits();
            Ok((0..15u8)
                .filter(|address| mask >> address & 1 == 1)
                .filter_map(|address| address.try_into().ok())
                .find(|&address| self.source.is_none_or(|source| role(source) == role(address))))
        };
        if let Some(address) = claimed()? {
            return Ok(Some(address));
        }
        // A USB adapter cannot learn its place from the cable. With no TV on the bus, it takes the TV's.
        let settable = adapter.get_capas()?.capabilities().contains(Capabilities::PHYS_ADDR);
        if settable && adapter.get_phys()? == CecPhysicalAddress::INVALID {
            let as_tv = self.source.is_none_or(|source| source == CecLogicalAddress::Tv);
            adapter.set_phys(if as_tv { root } else { CecPhysicalAddress::from_num(0x2000) })?;
        }
        let usual =
            if adapter.get_phys()? == root { CecLogicalAddress::Tv } else { CecLogicalAddress::Record1 };
        let (kind, address) = role(self.source.unwrap_or(usual));
        let name = "Tenfoot".to_owned().try_into().map_err(|_| io::ErrorKind::InvalidInput)?;
        adapter.set_log(CecLogAddrs::default())?;
        adapter.set_log(CecLogAddrs::new(VendorID::NONE, Version::V1_4, name, &[kind], &[address]))?;
        claimed()
    }

    fn connect(&mut self) -> Result<Link, Fault> {
        let failed = |cause| {
            Fault::Peer(format!(
                "{}: {cause}. It must be a CEC device that you may open (group video); \
                 `inputattach --pulse8-cec` makes one of a Pulse-Eight adapter",
                self.path.display()
            ))
        };
        let adapter = CecDevice::open(&self.path).map_err(failed)?;
        let from = self.join(&adapter).map_err(failed)?;
        let from =
            from.ok_or_else(|| Fault::peer("the adapter could get no CEC address; check its HDMI cable"))?;
        let likely = LIKELY_DESTINATIONS.into_iter().filter_map(|address| address.try_into().ok());
        let likely = self.found.into_iter().chain(likely).collect();
        let candidates: Vec<_> = self.destination.map_or(likely, |destination| vec![destination]);
        self.found = candidates.into_iter().find(|&to| to != from && adapter.transmit_poll(from, to).is_ok());
        let silent =
            || Fault::peer("no device answers on the CEC bus; switch the box on, and CEC on in its settings");
        Ok(Link { to: self.found.ok_or_else(silent)?, from, adapter })
    }

    /// `None` releases the key.
    fn send(&mut self, code: Option<u8>) -> Result<(), Fault> {
        let link = self.link.take().map_or_else(|| self.connect(), Ok)?;
        let opcode =
            if code.is_some() { CecOpcode::UserControlPressed } else { CecOpcode::UserControlReleased };
        if let Err(cause) = link.adapter.transmit_data(link.from, link.to, opcode, code.as_slice()) {
            // Some boxes act on a key without acknowledging it, so only one that has gone is an error.
            link.adapter
                .transmit_poll(link.from, link.to)
                .map_err(|_| Fault::in_doubt("the box has left the CEC bus"))?;
            tracing::warn!("a CEC key was not acknowledged: {cause}");
        }
        self.link = code.map(|_| link);
        Ok(())
    }
}

impl Remote for Cec {
    fn press(&mut self, key: &Key) -> Result<(), Fault> {
        self.key_down(key)?;
        self.key_up(key)
    }

    fn key_down(&mut self, key: &Key) -> Result<(), Fault> {
        let code = code(key)?;
        self.link = Some(self.connect()?);
        self.held = Some((code, Instant::now()));
        self.repeat()
    }

    fn key_up(&mut self, key: &Key) -> Result<(), Fault> {
        code(key)?;
        self.held = None;
        self.send(None)
    }

    fn next_repeat(&self) -> Option<Instant> {
        self.held.map(|(_, due)| due)
    }

    fn repeat(&mut self) -> Result<(), Fault> {
        let Some((code, _)) = self.held.take() else { return Ok(()) };
        let due = Instant::now() + REPEAT_INTERVAL;
        self.send(Some(code)).map(|()| self.held = Some((code, due)))
    }

    fn check_key(&mut self, key: &Key) -> Result<()> {
        code(key).map(drop)
    }

    fn probe(&mut self) -> Result<String, Fault> {
        let Link { from, to, .. } = self.connect()?;
        Ok(format!("CEC from {from:?} ({:X}) reaches {to:?} ({:X})", u8::from(from), u8::from(to)))
    }
}
