//! A code file of any format, as remotes and their keys.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenfoot_core::{Error, Key, NameKind, Result, read_foreign_text_file};

use crate::protocols::Command;
use crate::{Signal, flipper, irdb, key_list, keymap, lircd};

#[derive(Clone)]
pub(crate) enum Code {
    Fixed(Signal),
    Protocol(Command),
    Lircd(Arc<lircd::Timing>, lircd::Payload),
    /// Says why. Such a key does not spoil the rest of its file.
    Unsendable(String),
}

impl Code {
    pub fn signal(&self, toggled: bool) -> Result<Signal, String> {
        match self {
            Self::Fixed(signal) => Ok(signal.clone()),
            Self::Protocol(command) => command.signal(toggled),
            Self::Lircd(timing, payload) => timing.signal(payload, toggled),
            Self::Unsendable(cause) => Err(cause.clone()),
        }
    }
}

pub(crate) struct Entry {
    pub name: String,
    pub line: usize,
    pub code: Code,
}

pub(crate) struct Remote {
    pub name: String,
    /// The file that it is in, which another may have included.
    pub path: PathBuf,
    pub keys: Vec<Entry>,
}

impl Remote {
    /// For the formats that hold one remote and give it no name.
    pub fn whole_file(path: &Path, keys: Vec<Entry>) -> Vec<Self> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
        vec![Self { name, path: path.into(), keys }]
    }
}

type Reader = fn(&Path, &str) -> Result<Vec<Remote>>;

/// Each format's extension, and how some line of it starts. Anything else is a key list.
const FORMATS: [(&str, &[&str], Reader); 4] = [
    ("conf", &["begin ", "begin\t", "include "], lircd::read),
    ("ir", &["filetype:"], flipper::read),
    ("toml", &["[[protocols]]"], keymap::read),
    ("csv", &["functionname", "\"functionname"], irdb::read),
];

/// Whether files with this extension are taken for another format than a key list.
pub(crate) fn is_foreign(path: &Path) -> bool {
    FORMATS.iter().any(|(extension, ..)| has_extension(path, extension))
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

pub struct Codes {
    remotes: Vec<Remote>,
}

impl Codes {
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(path, &read_foreign_text_file(path)?)
    }

    /// `path` is for messages, and where included files are looked for.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let lowered = text.to_lowercase();
        let shows = |starts: &[&str]| {
            lowered.lines().any(|line| starts.iter().any(|start| line.trim_start().starts_with(start)))
        };
        let format = FORMATS.iter().find(|(_, starts, _)| shows(starts));
        let format = format.or(FORMATS.iter().find(|(extension, ..)| has_extension(path, extension)));
        let remotes = format.map_or(key_list::read as Reader, |(.., read)| *read)(path, text)?;
        if remotes.iter().all(|remote| remote.keys.is_empty()) {
            return Err(Error::config_at(path, None, "there are no keys in this file"));
        }
        Ok(Self { remotes })
    }

    /// Leaves only the remotes of that name.
    pub fn only(mut self, name: &str) -> Result<Self> {
        let unknown = Error::unknown(NameKind::Remote, name, self.remotes());
        self.remotes.retain(|remote| remote.name.eq_ignore_ascii_case(name));
        if self.remotes.is_empty() { Err(unknown) } else { Ok(self) }
    }

    pub fn remotes(&self) -> impl Iterator<Item = &str> {
        self.remotes.iter().map(|remote| remote.name.as_str())
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.remotes.iter().flat_map(|remote| &remote.keys).map(|entry| entry.name.as_str())
    }

    /// The key's first entry in each remote. Case counts only where it tells two keys apart.
    fn entries<'a>(&'a self, key: &'a Key) -> impl Iterator<Item = (&'a Remote, &'a Entry)> {
        self.remotes.iter().filter_map(move |remote| {
            let exact = remote.keys.iter().find(|entry| entry.name == key.as_str());
            Some((remote, exact.or_else(|| remote.keys.iter().find(|entry| key.is(&entry.name)))?))
        })
    }

    /// The key's signal in the first remote that has it. `toggled` should differ from one press to the next.
    pub fn signal(&self, key: &Key, toggled: bool) -> Result<Signal> {
        let (remote, entry) = self.entries(key).next().ok_or_else(|| key.unknown(self.keys()))?;
        entry.code.signal(toggled).map_err(|cause| {
            Error::config_at(
                &remote.path,
                Some(entry.line),
                format!("{} cannot be sent: {cause}", entry.name),
            )
        })
    }

    /// The remotes that disagree about this key, from the one that `signal` takes. Empty if none do.
    pub fn rivals<'a>(&'a self, key: &'a Key) -> Vec<&'a str> {
        let mut entries = self.entries(key);
        let Some((first, chosen)) = entries.next() else { return Vec::new() };
        let signal = chosen.code.signal(false).ok();
        let others = entries.filter(|(remote, entry)| {
            remote.name != first.name && entry.code.signal(false).is_ok_and(|other| Some(other) != signal)
        });
        let mut names: Vec<_> = others.map(|(remote, _)| remote.name.as_str()).collect();
        if !names.is_empty() {
            names.insert(0, &first.name);
        }
        names
    }
}
