//! Takes results to the server, however long that is away, while the devices go on to their next tests.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::fs::{MemfdFlags, memfd_create};
use tenfoot_core::{Cancel, Error, Result};
use tenfoot_pack::spread::{Ending, Listing};

use crate::bus::json;
use crate::objects::EVIDENCE;
use crate::protocol::{self, Report, Verdict};
use crate::{Lab, archive};

const LAST_CHANCE: Duration = Duration::from_secs(15);
/// A server takes messages of up to 1 MB.
const LONGEST_TEXT: usize = 32_000;

pub enum Parcel {
    Report(Report),
    /// Each of these follows its claim.
    Listing(String, Listing),
    Result(String, Box<Ending>),
}

type Addressed = Option<(String, Parcel)>;

pub struct Courier(Sender<Addressed>);

pub struct Round {
    parcels: Sender<Addressed>,
    closed: Arc<OnceLock<Instant>>,
    thread: JoinHandle<()>,
}

impl Courier {
    /// A claim is taken out of `claims` once its report has been stored.
    pub fn new(lab: Arc<Lab>, claims: Arc<Mutex<BTreeSet<String>>>) -> (Self, Round) {
        let ((parcels, waiting), closed) =
            (mpsc::channel::<Addressed>(), Arc::<OnceLock<Instant>>::default());
        let closing = closed.clone();
        let too_late = Cancel::when(move || closing.get().is_some_and(|since| since.elapsed() > LAST_CHANCE));
        let thread = std::thread::spawn(move || {
            for (job, parcel) in waiting.iter().map_while(|parcel| parcel) {
                let mut report = wrap(&lab, parcel, &too_late);
                shorten(&mut report);
                let send = || lab.publish([(protocol::reports(&job), json(&report))]);
                while send().is_err() && too_late.sleep(Duration::from_millis(500)).is_ok() {}
                if let Report::Finished { claim, .. }
                | Report::Listed { claim, .. }
                | Report::Returned { claim, .. } = &report
                {
                    claims.lock().remove(claim);
                }
            }
        });
        (Self(parcels.clone()), Round { parcels, closed, thread })
    }

    pub fn send(&self, job: &str, parcel: Parcel) {
        let _ = self.0.send(Some((job.into(), parcel)));
    }
}

impl Round {
    /// Delivers what is left, if that can be done soon.
    pub fn finish(self) {
        let _ = (self.closed.set(Instant::now()), self.parcels.send(None), self.thread.join());
    }
}

/// Uploads what is too large for a message.
fn wrap(lab: &Lab, parcel: Parcel, cancel: &Cancel) -> Report {
    match parcel {
        Parcel::Report(report) => report,
        Parcel::Listing(claim, listing) => {
            let upload = || {
                let mut file = std::fs::File::from(
                    memfd_create("listing", MemfdFlags::CLOEXEC).map_err(Error::internal)?,
                );
                file.write_all(&json(&listing)).map_err(Error::internal)?;
                lab.upload(EVIDENCE, &claim, &file, cancel)
            };
            Report::Listed { failure: upload().err().map(|error| error.to_string()), claim }
        }
        Parcel::Result(claim, ending) => {
            let (mut record, folder) = *ending;
            // The files will be beside the result, wherever that is kept.
            if let (Some(details), Some(folder)) = (&mut record.details, &folder) {
                *details = details.replace(&format!("{}/", folder.display()), "");
            }
            let uploaded = folder.map(|folder| upload_evidence(lab, &claim, &folder, cancel)).transpose();
            let noted = |cause| record.problems.push(format!("the evidence could not be sent: {cause}"));
            let evidence = uploaded.map_err(noted).ok().flatten().map(|()| claim.clone());
            Report::Finished { claim, verdict: Verdict { record, evidence }.into() }
        }
    }
}

fn upload_evidence(lab: &Lab, name: &str, folder: &Path, cancel: &Cancel) -> Result<()> {
    let packed = archive::pack(&archive::contents(folder), EVIDENCE.limits, &folder.with_file_name(""));
    let _ = std::fs::remove_dir_all(folder);
    lab.upload(EVIDENCE, name, &packed?, cancel)
}

fn shorten(report: &mut Report) {
    let cut = |text: &mut String, longest: usize| {
        if text.len() > longest {
            let middle =
                text.floor_char_boundary(longest / 2)..text.floor_char_boundary(text.len() - longest / 2);
            text.replace_range(middle, "\n[...]\n");
        }
    };
    match report {
        Report::Finished { verdict, .. } => {
            let record = &mut verdict.record;
            record.message.iter_mut().chain(&mut record.details).for_each(|text| cut(text, LONGEST_TEXT));
            record.problems.truncate(20);
            let names = record.misses.iter_mut().map(|miss| &mut miss.image).chain([&mut record.test]);
            record.problems.iter_mut().chain(names).for_each(|text| cut(text, 1000));
            record.devices.truncate(100);
            // The submitter has them.
            record.tags.clear();
        }
        Report::Listed { failure: Some(text), .. } | Report::Unfit { why: text, .. } => {
            cut(text, LONGEST_TEXT)
        }
        _ => {}
    }
}
