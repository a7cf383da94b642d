//! Who has each of a job's tasks, and which of its results counts. There is no I/O here.
//!
//! A task whose rig falls silent is given out again, though that rig may only be cut off. Of several results, that
//! of the earliest attempt counts, so a failure is never hidden by a second try that happened to report first.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, Instant};

use tenfoot_core::clock::{self, Time};
use tenfoot_device::Tags;
use tenfoot_pack::results::{Fault, Outcome, Record, word};
use tenfoot_pack::spread::Task;

use crate::protocol::{QueueStatus, Start, Verdict};

/// An attempt is lost when this many audits in a row have not found it on any rig.
const MOST_MISSED: u32 = 10;
/// The test may be what brings rigs down.
const MOST_LOSSES: usize = 3;
/// How long a later attempt's result waits for that of a lost one, unless the job ends first.
const LONGEST_HOLD: Duration = Duration::from_secs(600);
const MOST_SKEW_SECS: f64 = 30.0;

#[derive(Default)]
pub struct Ledger {
    pub queues: Vec<QueueStatus>,
    entries: BTreeMap<u64, Entry>,
    /// The task of each attempt that may yet report.
    claims: HashMap<String, u64>,
    /// Tasks that are waiting, but have yet to be put in their queues.
    pub unsent: Vec<u64>,
    /// Results that count, to be collected.
    pub verdicts: Vec<Verdict>,
    added: u64,
    pub is_cancelled: bool,
}

struct Entry {
    task: Task,
    queue: usize,
    state: State,
    /// Oldest first. All but the last are lost.
    attempts: Vec<Attempt>,
    notes: Vec<String>,
}

enum State {
    Waiting,
    Running {
        missed: u32,
    },
    /// A later attempt has finished.
    Held(Box<Verdict>, Instant),
}

struct Attempt {
    claim: String,
    rig: String,
    granted: Time,
}

impl Ledger {
    pub fn add_queue(&mut self, needs: Vec<Tags>) {
        self.queues.push(QueueStatus { needs, waiting: 0, sent: 0 });
    }

    pub fn add(&mut self, queue: usize, task: Task) {
        self.added += 1;
        let task = Task { number: self.added, ..task };
        self.entries.insert(
            self.added,
            Entry { task, queue, state: State::Waiting, attempts: Vec::new(), notes: Vec::new() },
        );
        self.queues[queue].waiting += 1;
        self.unsent.push(self.added);
    }

    /// The task and its queue, if it is still waiting.
    pub fn waiting(&self, number: u64) -> Option<(usize, &Task)> {
        self.entries
            .get(&number)
            .filter(|entry| matches!(entry.state, State::Waiting))
            .map(|entry| (entry.queue, &entry.task))
    }

    fn waiting_in(&self, queue: usize) -> Vec<u64> {
        self.entries
            .keys()
            .copied()
            .filter(|&number| self.waiting(number).is_some_and(|(its, _)| its == queue))
            .collect()
    }

    /// For when the server has lost a queue's contents.
    pub fn resend(&mut self, queue: usize) {
        self.unsent.extend(self.waiting_in(queue));
    }

    fn running_entries(&self) -> impl Iterator<Item = &Entry> {
        let is_the_last = |(claim, number): (&String, _)| {
            self.entries
                .get(number)
                .filter(|entry| entry.attempts.last().is_some_and(|last| last.claim == *claim))
        };
        self.claims
            .iter()
            .filter_map(is_the_last)
            .filter(|entry| matches!(entry.state, State::Running { .. }))
    }

    pub fn running(&self) -> usize {
        self.running_entries().count()
    }

    /// Whether the rig may start it.
    pub fn start(&mut self, Start { number, claim, rig }: Start) -> bool {
        let entry = self.entries.get_mut(&number).filter(|entry| matches!(entry.state, State::Waiting));
        let Some(entry) = entry.filter(|_| !self.is_cancelled) else { return false };
        entry.state = State::Running { missed: 0 };
        entry.attempts.push(Attempt { claim: claim.clone(), rig, granted: clock::now() });
        self.queues[entry.queue].waiting -= 1;
        self.claims.insert(claim, number);
        true
    }

    fn requeue(&mut self, number: u64) {
        let Some(entry) = self.entries.get_mut(&number) else { return };
        entry.state = State::Waiting;
        self.queues[entry.queue].waiting += 1;
        self.unsent.push(number);
    }

    /// A rig will not finish an attempt.
    pub fn give_back(&mut self, claim: &str, why: Option<String>) {
        let Some((number, entry)) =
            self.claims.remove(claim).and_then(|number| Some((number, self.entries.get_mut(&number)?)))
        else {
            return;
        };
        let Some(place) = entry.attempts.iter().position(|attempt| attempt.claim == claim) else { return };
        let Attempt { rig, .. } = entry.attempts.remove(place);
        entry.notes.extend(why.map(|why| format!("an earlier attempt, on {rig}, was cut short: {why}")));
        if place == entry.attempts.len() && matches!(entry.state, State::Running { .. }) {
            self.requeue(number);
        }
    }

    /// `alive` has the claims that rigs say that they hold.
    pub fn audit(&mut self, alive: &HashSet<&String>) {
        let running: Vec<_> = self.running_entries().map(|entry| entry.task.number).collect();
        for number in running {
            let Some(Entry { task, state: State::Running { missed }, attempts, .. }) =
                self.entries.get_mut(&number)
            else {
                continue;
            };
            *missed =
                if attempts.last().is_some_and(|last| alive.contains(&last.claim)) { 0 } else { *missed + 1 };
            if *missed < MOST_MISSED {
            } else if attempts.len() < MOST_LOSSES {
                self.requeue(number);
            } else {
                let record = Record::broken(
                    &task.name,
                    Fault::Rig,
                    format!("{MOST_LOSSES} rigs were lost while they ran it"),
                );
                self.settle(number, Some(record.into()));
            }
        }
        self.release_held(LONGEST_HOLD);
    }

    /// Lets the results count that have been held for this long.
    pub fn release_held(&mut self, limit: Duration) {
        let is_due = |number: &u64| match self.entries.get(number).map(|entry| &entry.state) {
            Some(State::Held(verdict, since)) if since.elapsed() >= limit => {
                Some((*number, (**verdict).clone()))
            }
            _ => None,
        };
        let due: BTreeMap<_, _> = self.claims.values().filter_map(is_due).collect();
        due.into_iter().for_each(|(number, verdict)| self.settle(number, Some(verdict)));
    }

    /// Ends a task that has no result, such as the listing. False if the claim is not a standing one.
    pub fn complete(&mut self, claim: &str) -> bool {
        self.claims.get(claim).copied().map(|number| self.settle(number, None)).is_some()
    }

    pub fn finish(&mut self, claim: &str, mut verdict: Verdict) {
        let Some((number, entry)) =
            self.claims.remove(claim).and_then(|number| Some((number, self.entries.get_mut(&number)?)))
        else {
            return;
        };
        let Some(place) = entry.attempts.iter().position(|attempt| attempt.claim == claim) else { return };
        let mut later = entry.attempts.split_off(place);
        let (Attempt { rig, granted, .. }, record) = (later.remove(0), &mut verdict.record);
        if !(granted - MOST_SKEW_SECS..=clock::now() + MOST_SKEW_SECS).contains(&record.start_time) {
            record.problems.push(format!(
                "the clock of {rig} is off by {:.0} s, as the times in the trace are",
                record.start_time - granted
            ));
            record.start_time = granted;
        }
        let also = |other: &str| {
            format!("{rig} was cut off, so it was also started on {other}, which does not count")
        };
        record.problems.extend(later.iter().map(|attempt| also(&attempt.rig)));
        (record.test, record.rig) = (entry.task.name.clone(), Some(rig.clone()));
        later.iter().for_each(|attempt| _ = self.claims.remove(&attempt.claim));

        match std::mem::replace(&mut entry.state, State::Held(verdict.clone().into(), Instant::now())) {
            State::Waiting => self.queues[entry.queue].waiting -= 1,
            State::Running { .. } => {}
            State::Held(other, _) => {
                let Record { rig, outcome, .. } = other.record;
                entry.notes.push(format!("{} ({})", also(&rig.unwrap_or_default()), word(&outcome)));
            }
        }
        if entry.attempts.is_empty() {
            self.settle(number, Some(verdict));
        } else {
            // Nothing else leads to it once the lost attempts have been given back.
            self.claims.insert(claim.into(), number);
        }
    }

    fn settle(&mut self, number: u64, mut verdict: Option<Verdict>) {
        let Some(Entry { queue, state, attempts, notes, .. }) = self.entries.remove(&number) else { return };
        self.queues[queue].waiting -= usize::from(matches!(state, State::Waiting));
        if !attempts.is_empty() || matches!(state, State::Held(..)) {
            self.claims.retain(|_, task| *task != number);
        }
        if let Some(Verdict { record, .. }) = &mut verdict {
            let lost = attempts
                .iter()
                .map(|attempt| format!("an earlier attempt, on {}, was lost with that rig", attempt.rig));
            record.problems.extend(lost.chain(notes));
        }
        self.verdicts.extend(verdict);
    }

    /// Ends the tasks that are waiting in a queue, each with the result that `instead` makes of its name.
    pub fn withdraw(&mut self, queue: usize, instead: impl Fn(&str) -> Option<Record>) {
        if self.queues[queue].waiting == 0 {
            return;
        }
        for number in self.waiting_in(queue) {
            let Entry { task, attempts, notes, .. } = &self.entries[&number];
            // One that has been started has a result, whatever else happens.
            let cut_short = || {
                (attempts.len() + notes.len() > 0).then(|| {
                    Record::new(&task.name, Outcome::Skipped, "the job ended before it could be run again")
                })
            };
            self.settle(number, instead(&task.name).or_else(cut_short).map(Verdict::from));
        }
    }

    /// Ends those that are running, since their rigs have not reported in time.
    pub fn abandon(&mut self, why: &str) {
        let running: Vec<_> = self.running_entries().map(|entry| entry.task.clone()).collect();
        for Task { number, name, .. } in running {
            self.entries.entry(number).and_modify(|entry| entry.attempts.clear());
            self.settle(number, Some(Record::broken(&name, Fault::Test, why).into()));
        }
    }
}
