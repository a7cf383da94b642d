//! Stores a lab's results, with the evidence that their rigs have uploaded.

use std::path::{Path, PathBuf};
use std::sync::mpsc::Receiver;

use parking_lot::Mutex;
use tenfoot_core::Cancel;
use tenfoot_pack::results::{Outcome, Record, Results};
use tenfoot_pack::spread::Tally;

use crate::bus::json;
use crate::objects::EVIDENCE;
use crate::protocol::{Announced, VERDICTS, Verdict};
use crate::{Lab, host_name};

pub fn place(results: &Path) -> String {
    format!("{}:{}", host_name(), results.canonicalize().unwrap_or(results.into()).display())
}

/// Evidence that cannot be had changes no verdict.
pub fn fetch(
    lab: &Lab,
    verdict: &Verdict,
    results: &Mutex<Results>,
    cancel: &Cancel,
) -> (Record, Option<PathBuf>) {
    let mut record = verdict.record.clone();
    let folder = results.lock().begin(&record);
    let unpack = |folder: &PathBuf| {
        verdict.evidence.iter().try_for_each(|name| lab.unpack(EVIDENCE, name, folder, cancel))
    };
    if let Err(cause) = folder.as_ref().map_err(Clone::clone).and_then(unpack) {
        record.problems.push(format!("the evidence could not be fetched: {cause}"));
    }
    (record, folder.ok())
}

/// Keeps a job's verdicts until there are no more, and passes them on to the lab's pages.
pub fn keep(lab: &Lab, job: &str, verdicts: Receiver<Verdict>, tally: &Tally, cancel: &Cancel) {
    // Once the job is cancelled, what is there is still fetched, but a server that is away is not waited for.
    let (cancel, client) = (cancel.clone(), lab.client.clone());
    let cancel = &Cancel::when(move || {
        cancel.check().is_err() && client.connection_state() != async_nats::connection::State::Connected
    });
    for mut verdict in verdicts {
        verdict.record.tags.extend(tally.tags.clone());
        // There may be thousands that never started, and nothing is to be said of each.
        if verdict.record.outcome == Outcome::Skipped
            && verdict.record.message.as_deref() == Some(crate::job::CANCELLED)
        {
            tally.count(verdict.record);
            continue;
        }
        let (record, folder) = fetch(lab, &verdict, &tally.results, cancel);
        tally.finish(record, folder);
        let announced =
            json(&Announced { job: job.into(), stored_in: place(tally.results.lock().root()), verdict });
        if let Err(error) = lab.persist(cancel, || lab.publish([(VERDICTS.into(), announced.clone())])) {
            tally.say(&format!("        the lab's pages will lack this result: {error}"));
        }
    }
}
