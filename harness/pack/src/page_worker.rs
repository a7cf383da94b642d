//! Users' Page Objects run in a Python process of their own, which is replaced if one hangs or crashes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tenfoot_core::{Cancel, Error, Frame, Result};
use tenfoot_device::Selection;
use tenfoot_vision::{files, pixels};

use crate::process::Process;

/// For Python to start, and to read the pack's source.
const STARTING: Duration = Duration::from_secs(60);
/// For a method that presses keys.
const ACTING: Duration = Duration::from_secs(180);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Page {
    /// Such as `tests.menu.Menu`.
    pub name: String,
    /// Relative to the pack's root.
    pub file: String,
    pub line: u32,
    pub properties: Vec<String>,
    pub methods: Vec<String>,
}

/// A file or a Page Object that raised, hung or crashed.
#[derive(Debug, Clone, Serialize)]
pub struct Problem {
    pub name: String,
    pub cause: String,
}

/// What a pack's Page Objects make of one frame.
#[derive(Debug, Default, Serialize)]
pub struct Sighting {
    /// The values of those that are visible.
    pub pages: BTreeMap<String, BTreeMap<String, Value>>,
    pub problems: Vec<Problem>,
}

pub struct PageWorker {
    python: PathBuf,
    selection: Selection,
    /// For each import, and for each Page Object on each frame.
    limit: Duration,
    /// The `TENFOOT_URL` of the device that methods act on.
    url: Option<String>,
    process: Option<Process>,
    /// Page Objects that hung are not waited for again.
    hung: BTreeMap<String, String>,
}

/// Calls `look` with the path of a file that has a frame's pixels.
pub fn with_screenshot<T>(frame: &Frame, look: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let file = tempfile::Builder::new().suffix(".bmp").tempfile().map_err(Error::internal)?;
    files::save(pixels(frame)?.view(), file.path())?;
    look(file.path())
}

impl PageWorker {
    /// For each of the user's Page Objects and checks, where the user has not said.
    pub const USUAL_LIMIT: Duration = Duration::from_secs(20);

    pub fn new(python: &Path, selection: Selection, limit: Duration) -> Self {
        Self { python: python.into(), selection, limit, url: None, process: None, hung: BTreeMap::new() }
    }

    pub fn acting_on(self, url: String) -> Self {
        Self { url: Some(url), ..self }
    }

    /// Imports each file that defines a Page Object.
    pub fn pages(&mut self, cancel: &Cancel) -> Result<(Vec<Page>, Vec<Problem>)> {
        let files: Vec<String> =
            self.ask(json!({"do": "files"}), STARTING, cancel)?.map_err(Error::config)?;
        let (mut pages, mut problems) = (Vec::new(), Vec::new());
        for file in files {
            match self.ask::<Vec<Page>>(json!({"do": "load", "file": file}), self.limit, cancel)? {
                Ok(found) => pages.extend(found),
                Err(cause) => problems.push(Problem { name: file, cause }),
            }
        }
        Ok((pages, problems))
    }

    pub fn look(&mut self, pages: &[Page], screenshot: &Path, cancel: &Cancel) -> Result<Sighting> {
        #[derive(Deserialize)]
        struct Seen {
            values: BTreeMap<String, Value>,
            /// The properties that raised.
            errors: BTreeMap<String, String>,
        }
        let mut sighting = Sighting::default();
        for Page { name, file, .. } in pages {
            let request =
                json!({"do": "look", "file": file, "page": name, "screenshot": screenshot.to_string_lossy()});
            let reply = match self.hung.get(name) {
                Some(cause) => Err(cause.clone()),
                None => self.ask::<Option<Seen>>(request, self.limit, cancel)?,
            };
            match reply {
                Ok(None) => {}
                Ok(Some(Seen { values, errors })) => {
                    sighting.pages.insert(name.clone(), values);
                    let problem = |(property, cause)| Problem { name: format!("{name}.{property}"), cause };
                    sighting.problems.extend(errors.into_iter().map(problem));
                }
                Err(cause) => {
                    if self.process.is_none() {
                        self.hung.insert(name.clone(), cause.clone());
                    }
                    sighting.problems.push(Problem { name: name.clone(), cause });
                }
            }
        }
        Ok(sighting)
    }

    /// Calls a method on the live screen. Returns what it returned, or else what it raised.
    pub fn call(
        &mut self,
        Page { name, file, .. }: &Page,
        method: &str,
        arguments: &[Value],
        cancel: &Cancel,
    ) -> Result<Result<Value, String>> {
        self.ask(
            json!({"do": "call", "file": file, "page": name, "method": method, "arguments": arguments}),
            ACTING,
            cancel,
        )
    }

    /// Calls a file's `check_` functions on a screenshot. Returns the name and the message of the first to fail.
    pub fn check(
        &mut self,
        file: &Path,
        screenshot: &Path,
        cancel: &Cancel,
    ) -> Result<Option<(String, String)>> {
        let request = json!({"do": "check", "file": file.to_string_lossy(), "screenshot": screenshot.to_string_lossy()});
        self.ask(request, self.limit, cancel)?.map_err(|cause| Error::config_at(file, None, cause))
    }

    /// The inner error is the fault of the user's code.
    fn ask<T: DeserializeOwned>(
        &mut self,
        request: Value,
        limit: Duration,
        cancel: &Cancel,
    ) -> Result<Result<T, String>> {
        let mut process = self.process.take().map_or_else(|| self.start(cancel), Ok)?;
        process.send(&request);
        let reply = match process.receive(limit, cancel)? {
            Ok(reply) => reply,
            Err(lost) => return Ok(Err(lost)),
        };
        self.process = Some(process);
        serde_json::from_slice(&reply).map_err(Error::internal)
    }

    fn start(&self, cancel: &Cancel) -> Result<Process> {
        let failed = |cause: &dyn std::fmt::Display| {
            Error::config(format!("cannot run {}: {cause}", self.python.display()))
        };
        let mut process = Process::start(
            Command::new(&self.python)
                .args(["-m", "tenfoot._page_worker"])
                .envs(self.url.iter().map(|url| ("TENFOOT_URL", url)))
                .stdout(std::io::stderr()),
        )?;
        process.send(&json!({"do": "start", "selection": self.selection}));
        let reply = process.receive(STARTING, cancel)?;
        let started: Result<(), String> =
            serde_json::from_slice(&reply.map_err(|cause| failed(&cause))?).map_err(Error::internal)?;
        started.map(|()| process).map_err(Error::config)
    }
}
