//! A daemon's devices, and a worker for each that one suite has used.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;
use tenfoot_core::{Cancel, Error, Result, clock};
use tenfoot_device::{Booking, Pool, Selection, Tags};

use super::worker::Worker;
use super::{Bench, Ending, Listing, Seat, Task};
use crate::Suite;
use crate::results::{Fault, Outcome, Record};

const LONGEST_IDLE: Duration = Duration::from_secs(60);

pub struct Workshop {
    pub python: PathBuf,
    /// Where the pack is.
    pub selection: Selection,
    pub suite: Suite,
    /// What others are told while the suite has a device.
    pub holder: String,
    /// The device whose settings the tests are listed with.
    pub sample: String,
    pub pool: Box<dyn Fn() -> Result<Pool> + Send + Sync>,
    /// Makes the folder for a test's evidence.
    pub begin: Box<Begin>,
    pub idle: Workers,
}

type Begin = dyn Fn(&Record) -> Result<PathBuf> + Send + Sync;

/// By device. Each has its own, since Page Objects read a device's settings as they are imported.
#[derive(Default)]
pub struct Workers(Mutex<HashMap<String, Worker>>);

impl Drop for Workers {
    /// They end side by side.
    fn drop(&mut self) {
        self.0.get_mut().values().for_each(Worker::dismiss);
    }
}

impl Workshop {
    fn worker(&self, device: &str) -> Result<Worker> {
        let idle = self.idle.0.lock().remove(device);
        let selection = Selection { device: Some(device.into()), ..self.selection.clone() };
        idle.filter(|worker| !worker.has_ended())
            .map_or_else(|| Worker::start(&self.python, &selection, &self.suite), Ok)
    }

    fn rest(&self, device: &str, worker: Worker) {
        let _other = worker.is_usable.then(|| self.idle.0.lock().insert(device.into(), worker));
    }

    /// Has a device's worker load the suite before it is needed.
    pub fn warm(&self, device: &str) -> Result<()> {
        self.worker(device).map(|worker| self.rest(device, worker))
    }
}

impl Bench for Workshop {
    fn list(&self, cancel: &Cancel) -> Result<Listing> {
        loop {
            let mut worker = self.worker(&self.sample)?;
            if let Some(listing) = worker.load(cancel)? {
                self.rest(&self.sample, worker);
                return Ok(listing);
            }
        }
    }

    fn book(&self, needs: &[Tags], cancel: &Cancel) -> Result<Box<dyn Seat + '_>> {
        Ok(Box::new(Booth { booking: (self.pool)()?.book(needs, &self.holder, cancel)?, workshop: self }))
    }

    fn tidy(&self) {
        let _ended: Vec<_> =
            self.idle.0.lock().extract_if(|_, worker| worker.used.elapsed() > LONGEST_IDLE).collect();
    }
}

struct Booth<'a> {
    workshop: &'a Workshop,
    booking: Booking,
}

impl Seat for Booth<'_> {
    fn run(&self, task: &Task, next: &mut dyn FnMut() -> Option<String>, cancel: &Cancel) -> Ending {
        let (Self { workshop, booking }, mut problems) = (self, Vec::new());
        let begun = Record {
            devices: booking.devices.iter().map(|booked| booked.lease.device.clone()).collect(),
            tags: workshop.suite.tags.iter().cloned().collect(),
            ..Record::new(&task.name, Outcome::Unfinished, "It is still running, or was killed.")
        };
        let folder = (workshop.begin)(&begun);
        let folder =
            folder.map_err(|cause| problems.push(format!("the evidence could not be kept: {cause}"))).ok();
        let broken = |fault, message: String, details| Record {
            outcome: Outcome::Error,
            fault: Some(fault),
            message: Some(message),
            details,
            duration_secs: clock::now() - begun.start_time,
            ..begun.clone()
        };
        let mut attempt = || {
            let mut worker = workshop.worker(&begun.devices[0])?;
            let mut next = || booking.is_worth_keeping().then(&mut *next).flatten();
            let outcome = worker.run((task, folder.as_deref()), &booking.devices, &mut next, cancel)?;
            let record = outcome.unwrap_or_else(|lost| {
                let output = worker.output();
                let last_words = output.lines().rev().find_map(|line| line.strip_prefix("tenfoot: "));
                broken(
                    Fault::Test,
                    last_words.map_or(format!("the test broke off: {lost}"), str::to_owned),
                    Some(output),
                )
            });
            workshop.rest(&begun.devices[0], worker);
            Ok(record)
        };
        let mut record = attempt().unwrap_or_else(|error: Error| {
            let fault = if matches!(error, Error::Invalid { .. } | Error::Cancelled) {
                Fault::Test
            } else {
                Fault::Rig
            };
            broken(fault, error.to_string(), None)
        });
        record.problems.extend(problems);
        (record, folder)
    }
}
