//! The files that a model writes. They stay inside one folder, and replace only their own earlier versions.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags, mkdirat, open, openat};
use schemars::JsonSchema;
use serde::Deserialize;
use tenfoot_core::{Error, Result};

/// The first line of each. Tenfoot imports no file by itself that has it.
pub const UNREAD: &str = "# A model wrote this file. Read it before you run it, and then delete this line.";
const MOST_FILES: usize = 50;
const MOST_BYTES: usize = 200_000;
const DEEPEST: usize = 4;
/// Python or pytest would run these by itself, or in place of Tenfoot.
const RESERVED: [&str; 8] =
    ["conftest", "sitecustomize", "usercustomize", "__main__", "tenfoot", "stbt", "stbt_core", "pytest"];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewFile {
    /// Relative, such as "test_search.py".
    pub path: String,
    pub content: String,
}

pub struct Folder {
    pub path: PathBuf,
    handle: OwnedFd,
    pub written: BTreeMap<String, String>,
}

fn check(NewFile { path, content }: &NewFile) -> Result<()> {
    let is_plain = |name: &str| {
        (1..=80).contains(&name.len())
            && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_')
            && !RESERVED.contains(&name)
    };
    let is_sound = |stem: &str| stem.split('/').all(is_plain) && stem.split('/').count() <= DEEPEST;
    if !path.strip_suffix(".py").is_some_and(is_sound) {
        return Err(Error::invalid(format!(
            "{:?} is refused: a path is relative, ends in .py, and its names are letters, digits and _, but none of {RESERVED:?}",
            format!("{path:.100}")
        )));
    }
    (content.len() <= MOST_BYTES).ok_or_else(|| Error::invalid(format!("{path} is over {MOST_BYTES} bytes")))
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        let opened = std::fs::create_dir_all(path)
            .and_then(|()| Ok(open(path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?));
        Ok(Self {
            path: path.into(),
            handle: opened.map_err(|cause| Error::file(path, cause))?,
            written: BTreeMap::new(),
        })
    }

    /// Every path is checked before any file is written.
    pub fn write(&mut self, files: Vec<NewFile>) -> Result<()> {
        files.iter().try_for_each(check)?;
        let is_new = |file: &&NewFile| !self.written.contains_key(&file.path);
        if self.written.len() + files.iter().filter(is_new).count() > MOST_FILES {
            return Err(Error::invalid(format!("there may be at most {MOST_FILES} files")));
        } else if let Some(file) =
            files.iter().filter(is_new).find(|file| self.path.join(&file.path).symlink_metadata().is_ok())
        {
            return Err(Error::invalid(format!("{} is the user's; pick another name", file.path)));
        }
        for NewFile { path, content } in files {
            let content =
                format!("{UNREAD}\n{}", content.trim_start_matches(UNREAD).trim_start_matches('\n'));
            self.replace(&path, &content)
                .map_err(|cause| Error::invalid(format!("{path} cannot be written: {cause}")))?;
            self.written.insert(path, content);
        }
        Ok(())
    }

    /// Goes from folder to folder by their handles, so that no link is followed even if one is put there meanwhile.
    fn replace(&self, path: &str, content: &str) -> std::io::Result<()> {
        let (mut folder, mut names) = (self.handle.try_clone()?, path.split('/'));
        let (name, safely) = (names.next_back().unwrap_or(path), OFlags::NOFOLLOW | OFlags::CLOEXEC);
        for name in names {
            let _ = mkdirat(&folder, name, Mode::from(0o777));
            folder = openat(&folder, name, safely | OFlags::DIRECTORY, Mode::empty())?;
        }
        let ours = self.written.get(path);
        let flags = if ours.is_some() { OFlags::empty() } else { OFlags::CREATE | OFlags::EXCL };
        let mut file = File::from(openat(
            &folder,
            name,
            safely | OFlags::RDWR | OFlags::APPEND | flags,
            Mode::from(0o666),
        )?);
        let mut old = String::new();
        file.read_to_string(&mut old)?;
        if ours.is_some_and(|ours| *ours != old) {
            return Err(std::io::Error::other("the user has changed it"));
        }
        file.set_len(0)?;
        file.write_all(content.as_bytes())
    }
}
