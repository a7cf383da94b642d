//! One test's result, which is a stored format: see `docs/results.md`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use tenfoot_core::{Error, Match, Region, Result, clock, read_long_text_file, replace_file};
use utoipa::ToSchema;

pub const FILE: &str = "result.json";
const FORMAT: &str = "tenfoot-result";
const VERSION: u32 = 1;
const MOST_MEGABYTES: u64 = 64;

/// Ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Skipped,
    Passed,
    /// The device failed the test.
    Failed,
    /// The test or the rig is broken.
    Error,
    /// It is running, or was killed.
    Unfinished,
}

/// What is to be mended.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Fault {
    Device,
    Test,
    Rig,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Record {
    pub test: String,
    pub outcome: Outcome,
    pub fault: Option<Fault>,
    pub start_time: f64,
    pub duration_secs: f64,
    pub devices: Vec<String>,
    /// The one that it ran on, in a lab.
    pub rig: Option<String>,
    pub tags: BTreeMap<String, String>,
    /// The exception and its message, or why it was skipped.
    pub message: Option<String>,
    /// The traceback, and what the trace says.
    pub details: Option<String>,
    /// The images that a failed test had last looked for in vain.
    #[serde(default)]
    pub misses: Vec<Miss>,
    /// The figures that it stored under each name, in order.
    #[serde(default)]
    pub measurements: BTreeMap<String, Vec<f64>>,
    /// What went wrong around it: evidence that is missing, or an attempt that was lost with its rig.
    #[serde(default)]
    pub problems: Vec<String>,
}

/// Its pictures are `miss-N-reference.png`, `-frame.png`, `-nearest.png`, `-difference.png` and `-new.png`.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Miss {
    pub number: usize,
    /// From the pack's root, if it is a file of the pack.
    pub image: String,
    pub nearest: Match,
    /// Where its outline fits best, and how well, from 0 to 1.
    pub new_region: Region,
    pub likeness: f64,
}

#[derive(Serialize, Deserialize)]
struct Stored<R> {
    format: String,
    version: u32,
    #[serde(flatten)]
    record: R,
}

impl Record {
    /// For a test that has not run, or not to its end.
    pub fn new(test: &str, outcome: Outcome, message: impl ToString) -> Self {
        Self {
            test: test.into(),
            outcome,
            fault: None,
            start_time: clock::now(),
            duration_secs: 0.0,
            devices: Vec::new(),
            rig: None,
            tags: BTreeMap::new(),
            message: Some(message.to_string()),
            details: None,
            misses: Vec::new(),
            measurements: BTreeMap::new(),
            problems: Vec::new(),
        }
    }

    pub fn broken(test: &str, fault: Fault, message: impl ToString) -> Self {
        Self { fault: Some(fault), ..Self::new(test, Outcome::Error, message) }
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        let stored = Stored { format: FORMAT.into(), version: VERSION, record: self };
        replace_file(
            &folder.join(FILE),
            serde_json::to_string_pretty(&stored).map_err(Error::internal)? + "\n",
        )
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let text = read_long_text_file(&path, MOST_MEGABYTES)?;
        let damaged = |cause| Error::file(&path, cause);
        let Stored { format, version, record } =
            serde_json::from_str::<Stored<serde_json::Value>>(&text).map_err(damaged)?;
        if (format.as_str(), version) != (FORMAT, VERSION) {
            return Err(Error::file(&path, format!("this Tenfoot reads version {VERSION} of {FORMAT}")));
        }
        serde_json::from_value(record).map_err(damaged)
    }

    /// What failures have in common when they have one cause: the message's first line, less its numbers.
    pub fn cause(&self) -> Option<String> {
        let line = self.message.as_ref().filter(|_| self.outcome >= Outcome::Failed)?.lines().next()?;
        let line = self
            .devices
            .iter()
            .fold(line.to_owned(), |line, device| line.replace(&format!(" on {device}"), ""));
        // Quoted text names an image or a label, where a number matters.
        let blur = |(index, part): (usize, &str)| {
            let runs = part.chars().collect::<Vec<_>>();
            let runs = runs.chunk_by(|one, next| {
                one.is_ascii_digit() && (next.is_ascii_digit() || *next == '.')
                    || *one == '.' && next.is_ascii_digit()
            });
            runs.map(|run| {
                if index % 2 == 0 && run[0].is_ascii_digit() { "N".into() } else { String::from_iter(run) }
            })
            .collect::<String>()
        };
        Some(line.split('"').enumerate().map(blur).collect::<Vec<_>>().join("\"").chars().take(200).collect())
    }
}

/// A value's name in JSON.
pub fn word(value: &impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}
