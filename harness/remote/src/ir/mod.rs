//! Infrared: the codes from a file, sent by any transmitter.

pub mod blaster;
pub mod irnetbox;
pub mod itach;
pub mod kernel;
mod redrat_signal;

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use tenfoot_core::{Error, Key, NameKind, Result};
use tenfoot_ir::{Codes, Signal};

use crate::{Context, Fault, Remote, Uri};

const OPTIONS: &[&str] = &["codes", "output", "remote"];
/// The order in which a pack's files are tried for a remote's name.
const EXTENSIONS: [&str; 5] = ["lircd.conf", "codes", "ir", "toml", "csv"];

pub trait Transmitter: Send {
    /// Returns when the last pulse has gone. The gap after it passes before the next signal.
    fn send(&mut self, signal: &Signal) -> Result<(), Fault>;

    fn probe(&mut self) -> Result<String, Fault>;

    fn hold(&mut self, _: &Signal) -> Result<(), Fault> {
        Err(Fault::Unable)
    }

    /// Goes with `hold`. Does nothing if no key is held.
    fn release(&mut self) -> Result<(), Fault> {
        Err(Fault::Unable)
    }

    fn next_repeat(&self) -> Option<Instant> {
        None
    }

    fn repeat(&mut self) -> Result<(), Fault> {
        Ok(())
    }
}

pub trait Receiver {
    /// Waits up to `wait` for light, and then for it to end. Returns its pulses and spaces, or nothing.
    fn receive(&mut self, wait: Duration) -> Result<Vec<u32>>;
}

pub fn receiver(uri: &str) -> Result<Box<dyn Receiver>> {
    let uri: Uri = uri.parse()?;
    match uri.scheme.as_str() {
        "blaster" => blaster::receiver(&uri),
        "lirc-device" => kernel::receiver(&uri),
        other => Err(Error::unknown(NameKind::Value, other, ["blaster", "lirc-device"])),
    }
}

/// The file that `name` means, or else the one that the pack's `default_remote_control` does.
pub fn codes_file(name: Option<&str>, context: &Context) -> Result<PathBuf> {
    let folder = &context.pack.codes_folder;
    let Some(name) = name.or(context.pack.codes.as_deref()) else {
        return Err(Error::config(
            "this remote has no infrared codes: add ,codes=FILE to its URI, or set default_remote_control under test_pack",
        ));
    };
    let in_the_pack = EXTENSIONS.iter().map(|extension| folder.join(format!("{name}.{extension}")));
    let mut candidates = in_the_pack.chain([context.folder.join(name), folder.join(name)]);
    candidates.find(|path| path.is_file()).ok_or_else(|| {
        let files = folder.read_dir().into_iter().flatten().flatten().map(|file| file.file_name());
        let mut files: Vec<_> = files.map(|name| name.to_string_lossy().into_owned()).collect();
        files.sort();
        let there = if files.is_empty() { "nothing".into() } else { files.join(", ") };
        Error::config(format!(
            "there is no file {}, and no {name}.lircd.conf in {}, which has {there}. \
             Copy one there from config/remote-control in Tenfoot's source, or record one with `tenfoot ir learn`",
            context.folder.join(name).display(),
            folder.display()
        ))
    })
}

/// Flips with every press. It outlasts the process, since some boxes ignore a key whose toggle has not changed.
pub struct Toggle {
    file: Option<PathBuf>,
    state: bool,
}

impl Toggle {
    pub fn of(uri: &Uri, context: &Context) -> Self {
        let name = format!("{}:{}:{}.toggle", uri.scheme, uri.address, uri.option("output").unwrap_or("1"));
        Self { file: (context.scratch_file)(&name).ok(), state: true }
    }

    pub fn flip(&mut self) -> bool {
        let stored = self.file.as_ref().and_then(|file| std::fs::read(file).ok());
        self.state = !stored.map_or(self.state, |stored| stored == b"1");
        let _ = self.file.as_ref().map(|file| std::fs::write(file, if self.state { "1" } else { "0" }));
        self.state
    }
}

pub struct Infrared {
    transmitter: Box<dyn Transmitter>,
    uri: Uri,
    context: Context,
    /// Read at the first key, and again whenever the file has changed.
    codes: Option<((PathBuf, Option<SystemTime>), Codes)>,
    toggle: Toggle,
}

impl Infrared {
    pub fn new(
        uri: &Uri,
        context: &Context,
        transmitter: impl FnOnce(&Uri, &Context) -> Result<Box<dyn Transmitter>>,
    ) -> Result<Self> {
        Ok(Self {
            transmitter: transmitter(uri.allow(OPTIONS)?, context)?,
            uri: uri.clone(),
            context: context.clone(),
            codes: None,
            toggle: Toggle::of(uri, context),
        })
    }

    fn codes(&mut self) -> Result<&Codes> {
        let path = codes_file(self.uri.option("codes"), &self.context)?;
        let version = (path.clone(), path.metadata().and_then(|about| about.modified()).ok());
        let codes = match self.codes.take().filter(|(loaded, _)| *loaded == version) {
            Some((_, codes)) => codes,
            None => self.uri.option("remote").into_iter().try_fold(Codes::load(&path)?, |codes, name| {
                codes.only(name).map_err(|unknown| Error::config_at(&path, None, unknown))
            })?,
        };
        Ok(&self.codes.insert((version, codes)).1)
    }

    /// A real remote, too, drops one key for the next.
    fn next_signal(&mut self, key: &Key, to_hold: bool) -> Result<Signal, Fault> {
        self.check_key(key)?;
        match self.transmitter.release() {
            Err(Fault::Unable) if !to_hold => {}
            released => released?,
        }
        let toggled = self.toggle.flip();
        Ok(self.codes()?.signal(key, toggled)?)
    }
}

impl Remote for Infrared {
    fn press(&mut self, key: &Key) -> Result<(), Fault> {
        let signal = self.next_signal(key, false)?;
        self.transmitter.send(&signal)
    }

    fn key_down(&mut self, key: &Key) -> Result<(), Fault> {
        let signal = self.next_signal(key, true)?;
        self.transmitter.hold(&signal)
    }

    fn key_up(&mut self, key: &Key) -> Result<(), Fault> {
        // Only a key that it never had stops the release: the file may have broken meanwhile.
        match self.check_key(key) {
            Err(unknown @ Error::Unknown(_)) => Err(unknown.into()),
            _ => self.transmitter.release(),
        }
    }

    fn next_repeat(&self) -> Option<Instant> {
        self.transmitter.next_repeat()
    }

    fn repeat(&mut self) -> Result<(), Fault> {
        self.transmitter.repeat()
    }

    fn check_key(&mut self, key: &Key) -> Result<()> {
        let codes = self.codes()?;
        match &codes.rivals(key)[..] {
            [] => codes.signal(key, false).map(drop),
            rivals => Err(Error::config(format!(
                "the code file has {key} for several remotes; add ,remote=NAME to the URI: {}",
                rivals.join(", ")
            ))),
        }
    }

    fn probe(&mut self) -> Result<String, Fault> {
        let keys = self.codes()?.keys().count();
        Ok(format!("{}, with codes for {keys} keys", self.transmitter.probe()?))
    }

    fn patience(&self) -> Duration {
        Duration::from_secs(15)
    }
}
