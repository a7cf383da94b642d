//! How the processes of one user on one host find each other: a private folder of sockets and locks.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use tenfoot_core::{Error, Result};

use crate::config::DeviceConfig;

pub fn folder() -> Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    // After `su`, the variable still names the previous user's folder.
    let ours = |path: &PathBuf| path.metadata().is_ok_and(|about| about.uid() == user);
    let runtime = crate::open::variable("XDG_RUNTIME_DIR").map(PathBuf::from).filter(ours);
    let folder =
        runtime.map_or_else(|| format!("/tmp/tenfoot-{user}").into(), |runtime| runtime.join("tenfoot"));
    let about = DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&folder)
        .and_then(|()| folder.symlink_metadata());
    let about = about.map_err(|cause| Error::file(&folder, cause))?;
    if !about.is_dir() || about.uid() != user || about.mode() & 0o077 != 0 {
        return Err(Error::file(
            &folder,
            "other users could reach this folder; remove it, or set XDG_RUNTIME_DIR",
        ));
    }
    Ok(folder)
}

/// A file of this user's, under any name, that lasts until the machine restarts.
pub(crate) fn scratch_file(name: &str) -> Result<PathBuf> {
    let name = utf8_percent_encode(name, NON_ALPHANUMERIC).to_string();
    Ok(folder()?.join(&name[name.len().saturating_sub(250)..]))
}

/// Locks a remote against other processes until the file is closed, as it is when this one dies.
pub(crate) fn claim(device: &str, uri: &str, holder: &str) -> Result<File> {
    let path = scratch_file(&format!("{:x}-lock", xxhash_rust::xxh3::xxh3_128(uri.as_bytes())))?;
    let failed = |cause| Error::file(&path, cause);
    let mut file = File::options().create(true).append(true).open(&path).map_err(failed)?;
    if file.try_lock().is_err() {
        return Err(Error::Busy {
            device: device.into(),
            holder: fs::read_to_string(&path).map_err(failed)?,
        });
    }
    file.set_len(0).and_then(|()| file.write_all(holder.as_bytes())).map_err(failed)?;
    Ok(file)
}

/// What a daemon says about itself.
#[derive(Serialize, Deserialize)]
pub struct Announcement {
    pub socket: PathBuf,
    pub config: Option<PathBuf>,
    pub devices: BTreeMap<String, DeviceConfig>,
}

/// A daemon's socket, and what lets clients find it, until this is dropped.
pub struct Registration {
    path: PathBuf,
    /// The lock on it tells a live daemon from one that was killed.
    announcement: Option<File>,
}

impl Registration {
    pub fn new() -> Result<(Self, UnixListener)> {
        let path = folder()?.join(format!("{}.daemon", &crate::random_token()?[..8]));
        let registration = Self { path, announcement: None };
        let socket = registration.socket();
        Ok((registration, UnixListener::bind(&socket).map_err(|cause| Error::file(&socket, cause))?))
    }

    pub fn socket(&self) -> PathBuf {
        self.path.with_extension("sock")
    }

    pub fn announce(
        &mut self,
        config: Option<PathBuf>,
        devices: BTreeMap<String, DeviceConfig>,
    ) -> Result<()> {
        let announcement = Announcement { socket: self.socket(), config, devices };
        let publish = || {
            let mut draft = tempfile::NamedTempFile::new_in(self.path.with_file_name(""))?;
            draft.write_all(&serde_json::to_vec(&announcement)?)?;
            draft.as_file().lock()?;
            std::io::Result::Ok(draft.persist(&self.path)?)
        };
        self.announcement = Some(publish().map_err(|cause| Error::file(&self.path, cause))?);
        Ok(())
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        forget(&self.path);
    }
}

fn forget(registration: &Path) {
    for path in [registration, &registration.with_extension("sock")] {
        let _ = fs::remove_file(path);
    }
}

/// The daemons that this user is running on this host.
pub fn daemons() -> Result<Vec<Announcement>> {
    let folder = folder()?;
    let entries = folder.read_dir().map_err(|cause| Error::file(&folder, cause))?.flatten();
    let mut paths: Vec<_> = entries
        .map(|entry| entry.path())
        .filter(|path| path.extension() == Some("daemon".as_ref()))
        .collect();
    paths.sort();
    let alive = |path: PathBuf| {
        let file = File::open(&path).ok()?;
        if file.try_lock_shared().is_ok() {
            // A live daemon has let go of a file that it has replaced.
            if file.metadata().ok()?.nlink() == 0 {
                return serde_json::from_slice(&fs::read(&path).ok()?).ok();
            }
            forget(&path);
            return None;
        }
        serde_json::from_reader(std::io::BufReader::new(file)).ok()
    };
    Ok(paths.into_iter().filter_map(alive).collect())
}
