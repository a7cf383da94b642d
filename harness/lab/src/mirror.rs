//! Copies the results of every job into one store, for the pages of the whole lab.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tenfoot_core::{Cancel, Result, replace_file};
use tenfoot_device::config::Retention;
use tenfoot_pack::results::Results;

use crate::protocol::{Announced, VERDICTS, is_an_id};
use crate::{Lab, verdicts};

/// Says how far it has got, so that a restart neither misses nor repeats a result.
const CURSOR: &str = "lab-cursor";
const POLL: Duration = Duration::from_millis(500);
/// A job's report is written, and old evidence deleted, this often.
const CONCLUDING: Duration = Duration::from_secs(300);

/// Goes on until it is cancelled.
pub fn mirror(lab: &Lab, root: &Path, retention: Retention, cancel: &Cancel) {
    let saved = std::fs::read_to_string(root.join(CURSOR)).ok().and_then(|text| text.parse().ok());
    let (mut cursor, mut jobs) = (saved.unwrap_or(0), HashMap::new());
    let mut catch_up = |jobs: &mut HashMap<String, (Instant, Mutex<Results>)>| -> Result<()> {
        cursor = cursor.min(lab.last_report()?);
        while let Some(Announced { job, stored_in, verdict }) = lab.next_report(VERDICTS, &mut cursor)? {
            if is_an_id(&job) && stored_in != verdicts::place(root) {
                let new = || {
                    (
                        Instant::now(),
                        Results::new(Some(root.into()), root).in_run(&format!("lab-{job}")).into(),
                    )
                };
                let (_, results) = jobs.entry(job.clone()).or_insert_with(new);
                let (record, folder) = verdicts::fetch(lab, &verdict, results, cancel);
                cancel.check()?;
                results.lock().finish(record, folder)?;
            }
            replace_file(&root.join(CURSOR), cursor.to_string())?;
        }
        Ok(())
    };
    let mut trouble = None;
    while cancel.sleep(POLL).is_ok() {
        let error = catch_up(&mut jobs).err();
        if let Some(error) = error.as_ref().filter(|_| error != trouble) {
            tracing::warn!(%error, "the lab's results are not being copied");
        }
        trouble = error;
        for (_, (_, results)) in jobs.extract_if(|_, (began, _)| began.elapsed() > CONCLUDING) {
            let _ = results.into_inner().conclude(Some(retention));
        }
    }
}
