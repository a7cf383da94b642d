//! A rig's work on one job.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use async_nats::jetstream::consumer::PullConsumer;
use parking_lot::Mutex;
use tenfoot_core::{Cancel, Error, Result, catch_panic};
use tenfoot_device::Tags;
use tenfoot_device::tags::check_served;
use tenfoot_pack::results::Outcome;
use tenfoot_pack::spread::{Bench, Ending, Source, Task, dispatch};

use super::Rig;
use super::courier::Parcel;
use crate::bus::json;
use crate::new_id;
use crate::protocol::{self, JobStatus, LISTING, Report, Start};

const POLL: Duration = Duration::from_millis(20);
/// After a queue has had nothing to give, unless more is put in it.
const REST: Duration = Duration::from_secs(1);
/// A rig that could not install the pack tries again after this long.
const SULK: Duration = Duration::from_secs(600);

pub struct Shift {
    rig: Arc<Rig>,
    id: String,
    job: Mutex<JobStatus>,
    sample: String,
    has_ended: Arc<AtomicBool>,
    /// The job has ended, or the rig is stopping.
    cancel: Cancel,
}

impl Shift {
    /// `None` if the rig has no device for the job, or the job no test for the rig.
    pub fn new(rig: Arc<Rig>, job: &JobStatus, stopping: &Cancel) -> Option<Arc<Self>> {
        let devices = [rig.status.lock().candidates()];
        let mut queues = job.queues.iter().filter(|queue| queue.waiting > 0 && !job.is_cancelled);
        let needs = &queues.find(|queue| check_served(&queue.needs, &devices).is_ok())?.needs;
        let sample =
            devices[0].iter().find(|device| needs.iter().any(|need| need.fit(&device.name, &device.tags)))?;
        let (has_ended, stopping) = (Arc::new(AtomicBool::new(false)), stopping.clone());
        let ended = has_ended.clone();
        let cancel = Cancel::when(move || ended.load(Ordering::Relaxed) || stopping.check().is_err());
        Some(Arc::new(Self {
            rig,
            id: job.id.clone(),
            job: job.clone().into(),
            sample: sample.name.clone(),
            has_ended,
            cancel,
        }))
    }

    pub fn update(&self, job: &JobStatus) {
        *self.job.lock() = job.clone();
        if job.is_cancelled {
            self.end();
        }
    }

    pub fn end(&self) {
        self.has_ended.store(true, Ordering::Relaxed);
    }

    pub fn is_over(&self) -> bool {
        self.cancel.check().is_err()
    }

    pub fn work(self: Arc<Self>) {
        let (job, rig) = (self.job.lock().clone(), self.rig.status.lock().clone());
        tracing::info!(job = job.id, submitter = job.submitter, "installing a pack");
        match catch_panic(|| self.rig.premises.prepare(&self.rig.lab, &job, &self.sample, &self.cancel)) {
            Ok(prepared) => self.serve(prepared.0.as_ref(), &rig.name),
            Err(Error::Cancelled) => {}
            Err(error) => {
                tracing::warn!(job = job.id, %error, "the pack could not be installed");
                self.report(Report::Unfit {
                    rig: rig.id,
                    why: format!("{} cannot install the pack: {error}", rig.name),
                });
                let _ = self.cancel.sleep(SULK);
            }
        }
        self.end();
        tracing::info!(job = job.id, "done with a job");
    }

    fn report(&self, report: Report) {
        self.rig.courier.send(&self.id, Parcel::Report(report));
    }

    fn serve(self: &Arc<Self>, bench: &dyn Bench, rig_name: &str) {
        let queue = |index| {
            Arc::new(Queue { shift: self.clone(), index, consumer: None.into(), resting: None.into() })
        };
        let (listing, mut served, mut tidied) = (queue(LISTING), HashSet::from([LISTING]), Instant::now());
        std::thread::scope(|scope| {
            while self.cancel.sleep(POLL).is_ok() {
                if let Some(Task { claim, .. }) =
                    (listing.has_work() == Some(true)).then(|| listing.take()).flatten()
                {
                    match bench.list(&self.cancel) {
                        Ok(listing) => self.rig.courier.send(&self.id, Parcel::Listing(claim, listing)),
                        Err(Error::Cancelled) => self.report(Report::Returned { claim, why: None }),
                        Err(error) => self.report(Report::Listed { claim, failure: Some(error.to_string()) }),
                    }
                }
                let is_due = tidied.elapsed() > REST;
                if is_due {
                    bench.tidy();
                    tidied = Instant::now();
                }
                let queues = self.job.lock().queues.clone();
                if is_due || served.len() == 1 {
                    let devices = [self.rig.status.lock().candidates()];
                    for (index, status) in queues.iter().enumerate() {
                        if !served.contains(&index) && check_served(&status.needs, &devices).is_ok() {
                            served.insert(index);
                            let (needs, source): (Vec<Tags>, _) = (
                                status.needs.iter().map(|need| need.given(rig_name)).collect(),
                                queue(index),
                            );
                            scope.spawn(move || dispatch(source, bench, &needs, &self.cancel));
                        }
                    }
                }
            }
        });
    }
}

/// One of the job's queues.
struct Queue {
    shift: Arc<Shift>,
    index: usize,
    consumer: Mutex<Option<PullConsumer>>,
    /// Since when, and how many tasks had been put in it then.
    resting: Mutex<Option<(Instant, u64)>>,
}

impl Queue {
    fn draw(&self) -> Result<Option<Task>> {
        let (Shift { rig, id, .. }, known) = (&*self.shift, self.consumer.lock().clone());
        let consumer = known.map_or_else(|| rig.lab.queue(id, self.index), Ok)?;
        *self.consumer.lock() = Some(consumer.clone());
        while let Some(message) = rig.lab.draw(&consumer)? {
            let task = serde_json::from_slice(&message.payload).ok();
            let granted = task.map(|task| self.claim(task)).transpose()?.flatten();
            // If this is lost, the task comes again and is refused.
            let _ = rig.lab.wait(message.ack());
            if granted.is_some() {
                return Ok(granted);
            }
        }
        Ok(None)
    }

    /// `None` if the submitter refuses, as it does a task that is running, done or withdrawn.
    fn claim(&self, task: Task) -> Result<Option<Task>> {
        let (Shift { rig, id, .. }, claim) = (&*self.shift, new_id()? + &new_id()?);
        let start = Start { number: task.number, claim: claim.clone(), rig: rig.status.lock().name.clone() };
        let answer = rig.lab.ask(protocol::submitter(id, "start"), json(&start));
        // It may have been granted, and only the answer lost.
        let answer = answer
            .inspect_err(|_| self.shift.report(Report::Returned { claim: claim.clone(), why: None }))?;
        let is_granted = answer.ok_or_else(|| Error::lab("the submitter is away"))? == b"true";
        rig.claims.lock().extend(is_granted.then(|| claim.clone()));
        Ok(is_granted.then_some(Task { claim, ..task }))
    }

    fn sent(&self) -> u64 {
        self.shift.job.lock().queues.get(self.index).map_or(0, |queue| queue.sent)
    }
}

impl Source for Queue {
    fn has_work(&self) -> Option<bool> {
        let (Shift { rig, job, .. }, resting) = (&*self.shift, *self.resting.lock());
        let is_resting = resting.is_some_and(|(since, sent)| since.elapsed() < REST && sent == self.sent());
        let has_tasks = job.lock().queues.get(self.index).is_some_and(|queue| queue.waiting > 0);
        let is_fit = rig.status.lock().problem.is_none() && rig.lab.is_connected();
        (!self.shift.is_over()).then_some(has_tasks && is_fit && !is_resting)
    }

    fn take(&self) -> Option<Task> {
        let sent = self.has_work().filter(|has_work| *has_work).map(|_| self.sent())?;
        let task = self.draw().ok().flatten();
        *self.resting.lock() = task.is_none().then(|| (Instant::now(), sent));
        task
    }

    fn finish(&self, Task { claim, .. }: Task, ending: Ending) {
        let (shift, (record, _)) = (&self.shift, &ending);
        tracing::info!(job = shift.id, test = record.test, devices = record.devices.join(","), outcome = ?record.outcome, "ran a test");
        let was_interrupted =
            shift.is_over() && record.outcome == Outcome::Error && !shift.job.lock().is_cancelled;
        if was_interrupted {
            let why = if shift.has_ended.load(Ordering::Relaxed) {
                "it heard nothing from the submitter"
            } else {
                "it was stopped"
            };
            shift.report(Report::Returned { claim, why: Some(why.into()) });
            ending.1.iter().for_each(|folder| drop(std::fs::remove_dir_all(folder)));
        } else {
            shift.rig.courier.send(&shift.id, Parcel::Result(claim, Box::new(ending)));
        }
    }

    /// The tasks stay in the queue, for other rigs.
    fn refuse(&self, _: Error) {
        *self.resting.lock() = Some((Instant::now(), self.sent()));
    }
}
