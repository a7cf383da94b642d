//! The evidence of one run: a folder for each test, a row in the store, and reports. See `docs/results.md`.

pub mod export;
mod measurements;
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

pub use measurements::Distribution;
pub use queries::{Build, Cause, Choices, Filter, Row};
pub use record::{Fault, Miss, Outcome, Record, word};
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
    /// How many folders each name has had, since a soak repeats it thousands of times.
    copies: HashMap<String, u64>,
    junit: Option<PathBuf>,
}

impl Results {
    /// Without a `folder`, evidence goes to a dated one under `results` in `pack`.
    pub fn new(folder: Option<PathBuf>, pack: &Path) -> Self {
        let root = folder.clone().unwrap_or(pack.join("results"));
        let (records, ids, copies) = Default::default();
        Self { root, folder, began: clock::now(), records, store: None, ids, copies, junit: None }
    }

    /// Puts the run in this folder of its root, which other processes may be using too.
    pub fn in_run(self, name: &str) -> Self {
        Self { folder: Some(self.root.join(name)), ..self }
    }

    pub fn with_junit(self, junit: Option<PathBuf>) -> Self {
        Self { junit, ..self }
    }

    pub fn root(&self) -> &Path {
        &self.root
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
                unset.insert(new_folder(&self.root, &now, &mut 0)?)
            }
        };
        let name = folder_name(&record.test);
        let folder = new_folder(run, &name, self.copies.entry(name.clone()).or_default())?;
        // This stands if the test is killed. If it cannot be written, `finish` will say so.
        let _ = self.keep(&Record { outcome: Outcome::Unfinished, ..record.clone() }, &folder);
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

    /// If a file was named for it.
    pub fn write_junit(&self) -> Result<()> {
        self.junit.iter().try_for_each(|path| replace_file(path, export::junit(&self.records)?))
    }

    /// Ends the run in the middle of a test, which is an error for this reason.
    pub fn abandon(&mut self, why: &str) -> Result<()> {
        for folder in self.ids.keys().cloned().collect::<Vec<_>>() {
            let begun = Record::load(&folder)?;
            let (duration_secs, message) = (clock::now() - begun.start_time, Some(why.into()));
            let record =
                Record { outcome: Outcome::Error, fault: Some(Fault::Test), duration_secs, message, ..begun };
            self.finish(record, Some(folder))?;
        }
        self.write_junit().and(self.conclude(None).map(drop))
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

fn new_folder(parent: &Path, name: &str, copy: &mut u64) -> Result<PathBuf> {
    fs::create_dir_all(parent).map_err(|cause| Error::file(parent, cause))?;
    loop {
        *copy += 1;
        let folder = parent.join(if *copy == 1 { name.into() } else { format!("{name}.{copy}") });
        match fs::create_dir(&folder) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
            made => return made.map(|()| folder.clone()).map_err(|cause| Error::file(&folder, cause)),
        }
    }
}
