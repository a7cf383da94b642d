//! A pytest session that has loaded a suite, and runs whichever of its tests it is told to.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::fs::{MemfdFlags, OFlags, fcntl_setfl, memfd_create};
use serde::Deserialize;
use serde_json::json;
use tenfoot_core::{Cancel, Error, Result};
use tenfoot_device::{Booked, Selection};

use super::{Listing, Task};
use crate::results::Record;
use crate::{Process, Suite};

const LOADING: Duration = Duration::from_secs(600);
/// The worker has a watchdog of its own.
const RUNNING: Duration = Duration::from_secs(10 * 365 * 86400);
/// For fixtures to be torn down.
const ENDING: Duration = Duration::from_secs(10);
const MOST_OUTPUT: u64 = 8000;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Message {
    Loaded(Listing),
    Refused(String),
    /// The test is all but over, and has passed or not.
    WhatNext {
        has_passed: bool,
    },
    Finished(Box<Record>),
}

pub struct Worker {
    process: Process,
    /// What it has printed since the last test began. It is in memory, so that a full disk does not stop it.
    output: File,
    is_loaded: bool,
    /// False once a test has ended its session.
    pub is_usable: bool,
    pub used: Instant,
}

impl Worker {
    /// It loads the suite with the settings of `selection`'s device.
    pub fn start(python: &Path, selection: &Selection, suite: &Suite) -> Result<Self> {
        let output =
            File::from(memfd_create("tenfoot-worker", MemfdFlags::CLOEXEC).map_err(Error::internal)?);
        fcntl_setfl(&output, OFlags::APPEND).map_err(Error::internal)?;
        let copy = || output.try_clone().map_err(Error::internal);
        let mut command = Command::new(python);
        command.args(["-m", "tenfoot._test_worker"]).current_dir(selection.working_folder()?);
        // It gets its devices from us, and has no business with the lab.
        for variable in ["TENFOOT_CONFIG", "TENFOOT_DEVICE", "TENFOOT_LAB"] {
            command.env_remove(variable);
        }
        let process = Process::start(command.stdout(copy()?).stderr(copy()?))?;
        process.send(&json!({"selection": selection, "suite": suite}));
        Ok(Self { process, output, is_loaded: false, is_usable: true, used: Instant::now() })
    }

    /// `None` if that has been done already.
    pub fn load(&mut self, cancel: &Cancel) -> Result<Option<Listing>> {
        if std::mem::replace(&mut self.is_loaded, true) {
            return Ok(None);
        }
        match self.receive(LOADING, cancel)? {
            Ok(Message::Loaded(listing)) => Ok(Some(listing)),
            Ok(Message::Refused(why)) => Err(Error::invalid(format!("{why}\n{}", self.output()).trim_end())),
            Ok(_) => Err(Error::internal("a worker spoke out of turn")),
            Err(lost) => {
                Err(Error::invalid(format!("the tests could not be loaded: {lost}\n{}", self.output())))
            }
        }
    }

    /// The inner error says how the test ended the worker.
    pub fn run(
        &mut self,
        (task, folder): (&Task, Option<&Path>),
        devices: &[Booked],
        next: &mut dyn FnMut() -> Option<String>,
        cancel: &Cancel,
    ) -> Result<Result<Record, String>> {
        self.load(cancel)?;
        cancel.check()?;
        self.output.set_len(0).map_err(Error::internal)?;
        let folder = folder.map(Path::to_string_lossy);
        self.process.send(&json!({"id": task.id, "name": task.name, "folder": folder, "devices": devices}));
        let (mut limit, mut cancel) = (RUNNING, cancel.clone());
        self.is_usable = false;
        loop {
            match self.receive(limit, &cancel) {
                Err(Error::Cancelled) => {
                    // That interrupts the test, which still has a result to give.
                    self.process.hang_up();
                    (limit, cancel) = (ENDING, Cancel::never());
                }
                Ok(Ok(Message::WhatNext { has_passed })) => {
                    self.process.send(&json!({"next": has_passed.then(&mut *next).flatten()}));
                    self.is_usable = true;
                }
                Ok(Ok(Message::Finished(record))) => {
                    (self.is_usable, self.used) = (self.is_usable && limit == RUNNING, Instant::now());
                    return Ok(Ok(*record));
                }
                other => {
                    self.is_usable = false;
                    return other.map(|message| Err(message.err().unwrap_or_default()));
                }
            }
        }
    }

    fn receive(&mut self, limit: Duration, cancel: &Cancel) -> Result<Result<Message, String>> {
        let line = self.process.receive(limit, cancel)?;
        Ok(line.and_then(|line| serde_json::from_slice(&line).map_err(|cause| cause.to_string())))
    }

    pub fn has_ended(&self) -> bool {
        self.process.has_ended()
    }

    /// The end of it.
    pub fn output(&self) -> String {
        let (length, mut end) =
            (self.output.metadata().map_or(0, |about| about.len()), vec![0; MOST_OUTPUT as usize]);
        let read = self.output.read_at(&mut end, length.saturating_sub(MOST_OUTPUT)).unwrap_or(0);
        let is_pytests = |line: &&str| line.contains("/_pytest/") || line.contains("/pluggy/");
        let text = String::from_utf8_lossy(&end[..read]);
        text.trim().lines().filter(|line| !is_pytests(line)).collect::<Vec<_>>().join("\n")
    }

    pub fn dismiss(&self) {
        self.process.hang_up();
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.dismiss();
        let until = Instant::now() + ENDING;
        while self.is_loaded && !self.has_ended() && Instant::now() < until {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}
