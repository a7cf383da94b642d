//! The evidence of one run: a folder for each test, a row in the store, and reports. See `docs/results.md`.

pub mod export;
mod misses;
mod queries;
mod record;
pub mod report;
mod store;

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use tenfoot_core::clock::{self, Time};
use tenfoot_core::{Error, Result, replace_file};
use tenfoot_device::config::Retention;

pub use queries::{Build, Cause, Choices, Filter, Row};
use record::word;
pub use record::{Miss, Outcome, Record};
pub use store::Store;

const LONGEST_NAME: usize = 100;

pub struct Results {
    /// Where the store is, and where the run's own folder is made unless it was named.
    root: PathBuf,
    folder: Option<PathBuf>,
    began: Time,
    records: Vec<(Record, Option<PathBuf>)>,
    store: Option<Store>,
    /// The store's ids of the tests that are running.
    ids: HashMap<PathBuf, i64>,
}

impl Results {
    /// Without a `folder`, evidence goes to a dated one under `results` in `pack`.
    pub fn new(folder: Option<PathBuf>, pack: &Path) -> Self {
        let root = folder.clone().unwrap_or(pack.join("results"));
        Self { root, folder, began: clock::now(), records: Vec::new(), store: None, ids: HashMap::new() }
    }

    /// `None` until there is evidence to keep.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// Makes a folder for a test's evidence. An earlier one is never used again.
    pub fn begin(&mut self, record: &Record) -> Result<PathBuf> {
        let run = match &mut self.folder {
            Some(folder) => folder,
            unset => {
                let now = jiff::ZonedDateTime::now().strftime("%Y-%m-%d_%H.%M.%S").to_string();
                unset.insert(new_folder(&self.root, &now)?)
            }
        };
        let folder = new_folder(run, &folder_name(&record.test))?;
        // This stands if the test is killed. If it cannot be written, `finish` will say so.
        let _ = self.keep(record, &folder);
        Ok(folder)
    }

    /// The result counts even if it cannot be stored.
    pub fn finish(&mut self, record: Record, evidence: Option<PathBuf>) -> Result<()> {
        self.records.push((record.clone(), evidence.clone()));
        evidence.map_or(Ok(()), |folder| self.keep(&record, &folder))
    }

    fn keep(&mut self, record: &Record, folder: &Path) -> Result<()> {
        let is_running = record.outcome == Outcome::Unfinished;
        let written = record
            .save(folder)
            .and_then(|()| if is_running { Ok(()) } else { report::write_for_test(folder) });
        let store = match &mut self.store {
            Some(store) => store,
            unset => unset.insert(Store::open(&self.root)?),
        };
        let id = store.put(self.ids.remove(folder), record, folder)?;
        self.ids.extend(is_running.then(|| (folder.into(), id)));
        written
    }

    /// Applies the limits to earlier runs, and writes this one's report. `None` if it has no evidence.
    pub fn conclude(&mut self, retention: Option<Retention>) -> Result<Option<PathBuf>> {
        let pruned = self
            .store
            .take()
            .zip(retention)
            .map(|(store, retention)| store.prune(retention, clock::now(), self.began));
        let has_evidence = self.records.iter().any(|(_, evidence)| evidence.is_some());
        let report =
            self.folder.as_deref().filter(|_| has_evidence).map(report::write_for_run).transpose()?;
        pruned.transpose().map(|_| report.map(|(page, _)| page))
    }

    /// As `stbt run` gives it. A run with no test at all is broken.
    pub fn exit_code(&self) -> i32 {
        match self.records.iter().map(|(record, _)| record.outcome).max() {
            Some(Outcome::Passed | Outcome::Skipped) => 0,
            Some(Outcome::Failed) => 1,
            Some(Outcome::Error | Outcome::Unfinished) | None => 2,
        }
    }

    pub fn write_junit(&self, path: &Path) -> Result<()> {
        replace_file(path, export::junit(&self.records)?)
    }
}

/// The file's stem and the test's name, without anything that a shell or an archive would trip on.
fn folder_name(test: &str) -> String {
    let (file, name) = test.split_once("::").unwrap_or((test, ""));
    let stem = Path::new(file).file_stem().unwrap_or_default().to_string_lossy();
    let plain = |text: &str| {
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
        let joined = words.collect::<Vec<_>>().join("-");
        joined[..joined.floor_char_boundary(LONGEST_NAME)].to_owned()
    };
    let parts: Vec<_> = [plain(&stem), plain(name)].into_iter().filter(|part| !part.is_empty()).collect();
    if parts.is_empty() { "test".into() } else { parts.join(".") }
}

fn new_folder(parent: &Path, name: &str) -> Result<PathBuf> {
    fs::create_dir_all(parent).map_err(|cause| Error::file(parent, cause))?;
    let (mut folder, mut copy) = (parent.join(name), 1);
    loop {
        match fs::create_dir(&folder) {
            Ok(()) => return Ok(folder),
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => copy += 1,
            Err(cause) => return Err(Error::file(&folder, cause)),
        }
        folder = parent.join(format!("{name}.{copy}"));
    }
}
