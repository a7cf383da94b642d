//! Keeps the results of a spread run, and tells the user of each.

use std::collections::BTreeMap;
use std::path::PathBuf;

use parking_lot::Mutex;
use tenfoot_core::{Error, Result};
use tenfoot_device::config::Retention;

use crate::results::{Fault, Outcome, Record, Results, word};

pub struct Tally {
    pub results: Mutex<Results>,
    pub tags: BTreeMap<String, String>,
    counts: Mutex<BTreeMap<Outcome, usize>>,
    print: fn(&str),
}

impl Tally {
    pub fn new(results: Results, tags: &[(String, String)], print: fn(&str)) -> Self {
        Self {
            results: results.into(),
            tags: tags.iter().cloned().collect(),
            counts: Mutex::default(),
            print,
        }
    }

    /// Text from tests and from other machines must not command the terminal.
    pub fn say(&self, text: &str) {
        (self.print)(&text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', " "));
    }

    pub fn failures(&self) -> usize {
        self.counts.lock().range(Outcome::Failed..).map(|(_, count)| count).sum()
    }

    pub fn finish(&self, mut record: Record, evidence: Option<PathBuf>) {
        record.tags.extend(self.tags.clone());
        let Record { test, outcome, rig, devices, duration_secs, .. } = &record;
        let rig = rig.as_ref().map_or_default(|rig| format!("{rig}/"));
        let place =
            if devices.is_empty() { String::new() } else { format!(" on {rig}{}", devices.join(" and ")) };
        let mut lines = vec![format!("{:<8}{test}{place}, {duration_secs:.1} s", word(outcome))];
        let why =
            if *outcome == Outcome::Skipped { record.message.as_ref() } else { record.details.as_ref() };
        let headline = record.message.iter().filter(|message| {
            !why.is_some_and(|why| why.contains(message.lines().last().unwrap_or_default()))
        });
        let notes = headline.chain(why).chain(&record.problems).flat_map(|note| note.lines());
        lines.extend(notes.map(|line| format!("        {line}")));
        *self.counts.lock().entry(*outcome).or_default() += 1;
        let kept = self.results.lock().finish(record, evidence);
        lines.extend(kept.err().map(|cause| format!("        the result could not be kept: {cause}")));
        self.say(&lines.join("\n"));
    }

    /// For a test that belongs only in the totals and in JUnit.
    pub fn count(&self, record: Record) {
        *self.counts.lock().entry(record.outcome).or_default() += 1;
        let _ = self.results.lock().finish(record, None);
    }

    /// For a test that did not run, but belongs in the report.
    pub fn settle(&self, record: Record) {
        let folder = self.results.lock().begin(&record).ok();
        self.finish(record, folder);
    }

    /// Writes the JUnit file and the report, however the run has ended, and returns its exit code.
    pub fn conclude(&self, target: &str, ending: Result<()>, retention: Option<Retention>) -> Result<i32> {
        let counts = self.counts.lock();
        let counted: Vec<_> =
            counts.iter().map(|(outcome, count)| format!("{count} {}", word(outcome))).collect();
        if !counted.is_empty() {
            self.say(&format!("\n{}", counted.join(", ")));
        }
        let results = &mut *self.results.lock();
        if let Err(error) = &ending {
            let fault = if matches!(error, Error::Invalid { .. } | Error::Cancelled) {
                Fault::Test
            } else {
                Fault::Rig
            };
            results.finish(Record::broken(target, fault, error), None)?;
        }
        let junit = results.write_junit();
        match results.conclude(retention) {
            Ok(None) => {}
            Ok(Some(page)) => {
                let here = std::env::current_dir().unwrap_or_default();
                self.say(&format!("Report: {}", page.trim_prefix(here).display()));
            }
            Err(cause) => self.say(&format!("The report could not be written: {cause}")),
        }
        ending.and(junit).map(|()| results.exit_code())
    }
}
