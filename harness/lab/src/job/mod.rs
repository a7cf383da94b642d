//! The submitter's side: it fills the queues, hears the rigs, and sees that each test gets one result.

mod ledger;

use std::collections::{BTreeMap, HashMap};
use std::io::BufReader;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tenfoot_core::{Cancel, Error, Result};
use tenfoot_device::tags::check_served;
use tenfoot_device::{Candidate, variable};
use tenfoot_pack::Suite;
use tenfoot_pack::results::{Fault, Outcome, Record};
use tenfoot_pack::spread::{Group, Listing, Spread, Task};

use crate::bus::{Answering, json};
use crate::objects::{EVIDENCE, PACKS};
use crate::protocol::{self, JobStatus, LISTING, Report, RigStatus, Verdict};
use crate::{Lab, Snapshot, host_name, new_id};
use ledger::Ledger;

const TICK: Duration = Duration::from_millis(50);
const AUDIT: Duration = Duration::from_secs(1);
/// In audits: how long tests wait for a rig to come back, when no other can serve them.
const MOST_UNSERVED: u32 = 120;
/// In audits: how long a queue may be empty on the server while tasks are waiting in it.
const MOST_EMPTY: u32 = 10;
const BATCH: usize = 1000;
const SOAK_BACKLOG: usize = 500;
/// For rigs to interrupt their tests and to report them.
const WINDING_UP: Duration = Duration::from_secs(20);
pub const CANCELLED: &str = "the job was cancelled";

pub struct Job {
    lab: Arc<Lab>,
    pub status: JobStatus,
    spread: Spread,
    ledger: Arc<Mutex<Ledger>>,
    /// For each queue but the first, once the tests have been listed.
    groups: Option<Vec<Group>>,
    most_failures: usize,
    /// Why each rig, by its id, cannot install the pack.
    unfit: BTreeMap<String, String>,
    /// For each queue, in how many audits in a row no rig could serve it, and the server had nothing in it.
    troubles: HashMap<usize, (u32, u32)>,
    cursor: u64,
    _answering: [Answering; 2],
}

impl Job {
    /// Fails at once if no device can serve it.
    pub fn new(lab: Arc<Lab>, suite: Suite, spread: Spread) -> Result<Self> {
        let rigs: Vec<RigStatus> = lab.all("rig")?;
        if rigs.is_empty() {
            return Err(Error::NoDevice {
                problem: "no rig has joined the lab; run `tenfoot lab join` on one".into(),
            });
        }
        spread.kinds(&rigs.iter().map(RigStatus::candidates).collect::<Vec<_>>())?;
        let (id, ledger) = (new_id()?, Arc::<Mutex<Ledger>>::default());
        let (granting, cancelling) = (ledger.clone(), ledger.clone());
        let grant = move |start: &[u8]| {
            json(&serde_json::from_slice(start).is_ok_and(|start| granting.lock().start(start)))
        };
        let cancel = move |_: &[u8]| json(&std::mem::replace(&mut cancelling.lock().is_cancelled, true));
        let _answering = [
            lab.answer(protocol::submitter(&id, "start"), grant)?,
            lab.answer(protocol::submitter(&id, "cancel"), cancel)?,
        ];
        let submitter = format!("{}{}", variable("USER").map_or_default(|user| user + "@"), host_name());
        let (status, cursor) =
            (JobStatus { id, submitter, suite, ..JobStatus::default() }, lab.last_report()?);
        let (unfit, troubles) = Default::default();
        Ok(Self {
            lab,
            status,
            spread,
            ledger,
            groups: None,
            most_failures: 0,
            unfit,
            troubles,
            cursor,
            _answering,
        })
    }

    pub fn send_pack(&self, snapshot: &Snapshot, cancel: &Cancel) -> Result<()> {
        self.lab.upload(PACKS, &self.status.id, &snapshot.archive, cancel)
    }

    /// Follows it to its end. `note` is told of what the user should know meanwhile.
    pub fn run(mut self, verdicts: Sender<Verdict>, note: &dyn Fn(&str), cancel: &Cancel) -> Result<()> {
        let mut ledger = self.ledger.lock();
        ledger.add_queue(vec![self.spread.devices.clone()]);
        ledger.add(LISTING, Task::default());
        drop(ledger);
        let ending = self.follow(&verdicts, note, cancel);
        self.ledger.lock().release_held(Duration::ZERO);
        self.deliver(&verdicts);
        // Rigs let go of a job that says that it is cancelled, without waiting to be sure that it has gone.
        self.ledger.lock().is_cancelled = true;
        let _ = self.announce().and_then(|()| self.lab.sweep(&self.status.id, self.status.queues.len()));
        let _ = self.lab.remove("job", &self.status.id).and_then(|()| self.lab.nudge());
        ending
    }

    fn follow(&mut self, verdicts: &Sender<Verdict>, note: &dyn Fn(&str), cancel: &Cancel) -> Result<()> {
        let (mut audited, mut cancelled_at, mut trouble) = (Instant::now(), None, None);
        loop {
            self.ledger.lock().is_cancelled |= cancel.check().is_err();
            if cancelled_at.is_none() && self.ledger.lock().is_cancelled {
                note("Cancelling.");
                cancelled_at = Some(Instant::now());
            }
            if cancelled_at.is_some_and(|since| since.elapsed() > WINDING_UP) {
                self.ledger.lock().abandon(CANCELLED);
            }
            self.fill();
            self.deliver(verdicts);
            if self.is_over() {
                return cancelled_at.map_or(Ok(()), |_| Err(Error::Cancelled));
            }
            let is_audit_due = audited.elapsed() >= AUDIT;
            audited = if is_audit_due { Instant::now() } else { audited };
            match self.exchange(is_audit_due, note, cancel) {
                Ok(is_idle) => {
                    trouble.take().inspect(|_| note("The lab answers again."));
                    std::thread::sleep(if is_idle { TICK } else { Duration::ZERO });
                }
                Err(error @ (Error::Lab { .. } | Error::Cancelled)) => {
                    trouble.get_or_insert_with(|| note(&format!("Waiting for {error}")));
                    std::thread::sleep(5 * TICK);
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn is_over(&self) -> bool {
        let ledger = self.ledger.lock();
        ledger.running() == 0
            && ledger.queues.iter().all(|queue| queue.waiting == 0)
            && self.groups.iter().flatten().all(|group| !group.has_more())
    }

    fn deliver(&mut self, verdicts: &Sender<Verdict>) {
        for verdict in std::mem::take(&mut self.ledger.lock().verdicts) {
            self.status.finished += 1;
            self.status.failed += usize::from(verdict.record.outcome >= Outcome::Failed);
            let _ = verdicts.send(verdict);
        }
    }

    /// Moves tests from the plan to the ledger, or out of both if the job is ending.
    fn fill(&mut self) {
        let ledger = &mut *self.ledger.lock();
        let has_failed_enough = (1..=self.status.failed).contains(&self.most_failures);
        if ledger.is_cancelled {
            ledger.withdraw(LISTING, |_| None);
        }
        for (queue, group) in (1..).zip(self.groups.iter_mut().flatten()) {
            let backlog = if group.is_a_soak() { SOAK_BACKLOG } else { usize::MAX };
            while let Some(task) = (ledger.queues[queue].waiting < backlog).then(|| group.take()).flatten() {
                ledger.add(queue, task);
            }
            if ledger.is_cancelled && !group.is_a_soak() {
                ledger.withdraw(queue, |name| Some(Record::new(name, Outcome::Skipped, CANCELLED)));
            } else if ledger.is_cancelled || has_failed_enough || (group.is_a_soak() && !group.has_more()) {
                group.close();
                ledger.withdraw(queue, |_| None);
            }
        }
    }

    /// All that goes over the network. Returns whether there is nothing more to do at once.
    fn exchange(&mut self, is_audit_due: bool, note: &dyn Fn(&str), cancel: &Cancel) -> Result<bool> {
        let has_sent = self.send().inspect_err(|_| drop(self.lab.refurnish()))?;
        if has_sent || is_audit_due || self.ledger.lock().is_cancelled != self.status.is_cancelled {
            self.announce().inspect_err(|_| drop(self.lab.refurnish()))?;
        }
        for _ in 0..BATCH / 10 {
            let mut cursor = self.cursor;
            let Some(report) = self.lab.next_report(&protocol::reports(&self.status.id), &mut cursor)? else {
                // Only now is a claim that no rig holds known not to have been reported.
                is_audit_due.then(|| self.audit()).transpose()?;
                return Ok(!has_sent);
            };
            self.hear(report, note, cancel)?;
            self.cursor = cursor;
        }
        Ok(false)
    }

    fn send(&mut self) -> Result<bool> {
        let (ledger, id) = (self.ledger.lock(), &self.status.id);
        let (count, queues) = (ledger.unsent.len().min(BATCH), ledger.queues.len());
        let tasks = ledger.unsent[..count].iter().filter_map(|&number| ledger.waiting(number));
        let tasks: Vec<_> = tasks.map(|(queue, task)| (queue, json(task))).collect();
        drop(ledger);
        (self.status.queues.len()..queues).try_for_each(|queue| self.lab.open_queue(id, queue).map(drop))?;
        if !tasks.is_empty() {
            self.lab.publish(tasks.iter().map(|(queue, task)| (protocol::work(id, queue), task.clone())))?;
        }
        let ledger = &mut *self.ledger.lock();
        ledger.unsent.drain(..count);
        tasks.iter().for_each(|(queue, _)| ledger.queues[*queue].sent += 1);
        Ok(count > 0)
    }

    fn announce(&mut self) -> Result<()> {
        let (ledger, status) = (self.ledger.lock(), &mut self.status);
        // Rigs that are at work find new tasks by themselves.
        let was_idle = |(index, queue): (usize, &protocol::QueueStatus)| {
            status
                .queues
                .get(index)
                .is_none_or(|old| old.sent != queue.sent && old.waiting < SOAK_BACKLOG / 2)
        };
        let is_news = ledger.is_cancelled || ledger.queues.iter().enumerate().any(was_idle);
        (status.queues, status.running, status.is_cancelled) =
            (ledger.queues.clone(), ledger.running(), ledger.is_cancelled);
        drop(ledger);
        self.lab.put("job", &status.id, status)?;
        if is_news { self.lab.nudge() } else { Ok(()) }
    }

    fn hear(&mut self, report: Report, note: &dyn Fn(&str), cancel: &Cancel) -> Result<()> {
        match report {
            Report::Finished { claim, verdict } => self.ledger.lock().finish(&claim, *verdict),
            Report::Returned { claim, why } => self.ledger.lock().give_back(&claim, why),
            Report::Unfit { rig, why } => {
                note(&why);
                self.unfit.insert(rig, why);
            }
            Report::Listed { .. } if self.groups.is_some() => {}
            Report::Listed { claim, .. } if self.ledger.lock().is_cancelled => {
                _ = self.ledger.lock().complete(&claim)
            }
            Report::Listed { failure: Some(failure), .. } => return Err(Error::invalid(failure)),
            Report::Listed { claim, failure: None } => {
                let file = self.lab.download(EVIDENCE, &claim, &std::env::temp_dir(), cancel)?;
                let listing: Listing =
                    serde_json::from_reader(BufReader::new(file)).map_err(Error::invalid)?;
                let rigs = self.candidates(&self.lab.all("rig")?);
                let (count, plan) = (listing.tests.len(), self.spread.plan(listing, &rigs)?);
                note(&format!("Found {count} test{}.", if count == 1 { "" } else { "s" }));
                let ledger = &mut *self.ledger.lock();
                ledger.complete(&claim);
                ledger.withdraw(LISTING, |_| None);
                ledger.verdicts.extend(plan.settled.into_iter().map(Verdict::from));
                plan.groups.iter().for_each(|group| ledger.add_queue(group.needs.clone()));
                (self.groups, self.most_failures) = (Some(plan.groups), plan.most_failures);
            }
        }
        Ok(())
    }

    fn candidates(&self, rigs: &[RigStatus]) -> Vec<Vec<Candidate>> {
        let candidates = |rig: &RigStatus| {
            let unfit = self.unfit.get(&rig.id).map(|_| format!("{} cannot install the pack", rig.name));
            RigStatus { problem: unfit.or(rig.problem.clone()), ..rig.clone() }.candidates()
        };
        rigs.iter().map(candidates).collect()
    }

    /// Finds attempts that have been lost, tasks that the server has lost, and tasks that no rig can serve.
    fn audit(&mut self) -> Result<()> {
        let rigs: Vec<RigStatus> = self.lab.all("rig")?;
        self.cursor = self.cursor.min(self.lab.last_report()?);
        self.ledger.lock().audit(&rigs.iter().flat_map(|rig| &rig.claims).collect());
        let (fit, all): (_, Vec<_>) =
            (self.candidates(&rigs), rigs.iter().map(RigStatus::candidates).collect());
        for (queue, status) in self.status.queues.iter().enumerate().filter(|(_, status)| status.waiting > 0)
        {
            let (unserved, empty) = self.troubles.entry(queue).or_default();
            *empty = if self.lab.open_queue(&self.status.id, queue)? == 0 { *empty + 1 } else { 0 };
            if *empty > 0 && *empty % MOST_EMPTY == 0 {
                self.ledger.lock().resend(queue);
            }
            let lack = check_served(&status.needs, &fit).err();
            *unserved = if lack.is_some() { *unserved + 1 } else { 0 };
            // A rig that is there but cannot install the pack will not get better.
            let is_hopeless = *unserved >= MOST_UNSERVED || check_served(&status.needs, &all).is_ok();
            let Some(lack) = lack.filter(|_| is_hopeless) else { continue };
            let Some(group) = queue.checked_sub(1).and_then(|index| self.groups.as_mut()?.get_mut(index))
            else {
                return Err(lack);
            };
            // A soak's backlog is many passes of the same tests.
            let (once, is_a_soak) = (Mutex::new(std::collections::HashSet::new()), group.is_a_soak());
            group.close();
            let instead = |name: &str| {
                (!is_a_soak || once.lock().insert(name.to_owned()))
                    .then(|| Record::broken(name, Fault::Rig, &lack))
            };
            self.ledger.lock().withdraw(queue, instead);
        }
        Ok(())
    }
}
