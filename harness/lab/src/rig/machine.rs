//! A real rig: its daemon, and a folder for packs and evidence.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tempfile::TempDir;
use tenfoot_core::{Cancel, Error, Result};
use tenfoot_device::{Pool, Selection};
use tenfoot_pack::Process;
use tenfoot_pack::spread::Workshop;

use super::{Premises, Prepared, Survey};
use crate::Lab;
use crate::objects::PACKS;
use crate::protocol::JobStatus;

const PREFIX: &str = "rig-";
const LEAST_FREE_MEGABYTES: u64 = 100;
const INSTALLING: Duration = Duration::from_secs(1800);
const MOST_LINES_SHOWN: usize = 15;

type Find = dyn Fn() -> Result<Pool> + Send + Sync;

pub struct ThisMachine {
    python: PathBuf,
    /// A daemon that is restarted has another address.
    find: Box<Find>,
    pool: Arc<Mutex<Pool>>,
    folder: TempDir,
    /// It tells the folder of a live rig from that of one that was killed.
    _lock: File,
}

impl ThisMachine {
    pub fn new(python: &Path, work: &Path, find: Box<Find>) -> Result<Self> {
        let claim = || {
            std::fs::create_dir_all(work)?;
            let turn = File::open(work)?;
            turn.lock()?;
            let is_ours = |path: &PathBuf| {
                path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(PREFIX))
            };
            for stale in work.read_dir()?.flatten().map(|entry| entry.path()).filter(is_ours) {
                if File::open(stale.join("tenfoot.lock")).is_ok_and(|lock| lock.try_lock().is_ok()) {
                    std::fs::remove_dir_all(stale)?;
                }
            }
            let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(work.canonicalize()?)?;
            let lock = File::create(folder.path().join("tenfoot.lock"))?;
            lock.lock().map(|()| (folder, lock))
        };
        let (folder, _lock) = claim().map_err(|cause| Error::file(work, cause))?;
        Ok(Self { python: python.into(), pool: Arc::new(find()?.into()), find, folder, _lock })
    }

    /// Returns the Python that has the pack's requirements.
    fn install(&self, pack: &Path, environment: &Path, cancel: &Cancel) -> Result<PathBuf> {
        if !["requirements.txt", "pyproject.toml"].iter().any(|name| pack.join(name).exists()) {
            return Ok(self.python.clone());
        }
        let failed = |cause| Error::file(self.folder.path(), cause);
        let mut output = tempfile::tempfile_in(self.folder.path()).map_err(failed)?;
        let mut command = Command::new(&self.python);
        command
            .args(["-m", "tenfoot._requirements"])
            .args([pack, environment])
            .current_dir(self.folder.path())
            .env_remove("TENFOOT_LAB");
        command.stdout(output.try_clone().map_err(failed)?).stderr(output.try_clone().map_err(failed)?);
        let (process, deadline) = (Process::start(&mut command)?, cancel.within(INSTALLING));
        while !process.has_ended() {
            std::thread::sleep(
                deadline.next_slice()?.ok_or_else(|| Error::config("pip did not finish in time"))?,
            );
        }
        if process.has_succeeded() == Some(true) {
            return Ok(Some(environment.join("bin/python"))
                .filter(|python| python.exists())
                .unwrap_or(self.python.clone()));
        }
        let mut said = Vec::new();
        output.rewind().and_then(|()| output.read_to_end(&mut said)).map_err(failed)?;
        let said = String::from_utf8_lossy(&said);
        let lines: Vec<_> = said.lines().collect();
        Err(Error::config(lines[lines.len().saturating_sub(MOST_LINES_SHOWN)..].join("\n")))
    }
}

impl Premises for ThisMachine {
    fn survey(&self) -> Survey {
        let (pool, never) = (self.pool.lock().clone(), &Cancel::never());
        let devices = pool.devices(never).or_else(|lost| {
            let found = (self.find)().map_err(|_| lost)?;
            *self.pool.lock() = found.clone();
            found.devices(never)
        });
        let free = rustix::fs::statvfs(self.folder.path())
            .map_or(0, |disk| disk.f_bavail * disk.f_frsize / 1_000_000);
        let is_full = (free < LEAST_FREE_MEGABYTES)
            .then(|| format!("its disk has less than {LEAST_FREE_MEGABYTES} MB free"));
        let problem = devices.as_ref().err().map(Error::to_string).or(is_full);
        Survey { daemon: pool.url(), devices: devices.unwrap_or_default(), problem }
    }

    fn picture(&self, device: &str) -> Result<Vec<u8>> {
        let pool = self.pool.lock().clone();
        pool.thumbnail(device)
    }

    fn prepare(&self, lab: &Lab, job: &JobStatus, sample: &str, cancel: &Cancel) -> Result<Prepared> {
        let (scratch, pool) = (self.folder.path().to_owned(), self.pool.clone());
        let new_folder = move |prefix: &str| {
            tempfile::Builder::new()
                .prefix(prefix)
                .tempdir_in(&scratch)
                .map_err(|cause| Error::file(&scratch, cause))
        };
        let folder = new_folder("job-")?;
        let pack = folder.path().join("pack");
        // The search for tenfoot.yaml stops at a repository's root, and so never finds one of the rig's.
        std::fs::create_dir_all(pack.join(".git")).map_err(|cause| Error::file(&pack, cause))?;
        lab.unpack(PACKS, &job.id, &pack, cancel)?;
        let workshop = Workshop {
            python: self.install(&pack, &folder.path().join("environment"), cancel)?,
            selection: Selection { folder: Some(pack), ..Selection::default() },
            suite: job.suite.clone(),
            holder: format!("job {} of {}", job.id, job.submitter),
            sample: sample.into(),
            pool: Box::new(move || Ok(pool.lock().clone())),
            begin: Box::new(move |_| new_folder("evidence-").map(TempDir::keep)),
            idle: Default::default(),
        };
        Ok((Box::new(workshop), Some(folder)))
    }
}
