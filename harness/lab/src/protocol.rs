//! What rigs and submitters tell each other, as JSON.

use serde::{Deserialize, Serialize};
use tenfoot_device::{Candidate, Health, Tags};
use tenfoot_pack::Suite;
use tenfoot_pack::results::Record;
use utoipa::ToSchema;

/// Wakes the rigs, which would otherwise notice a change within a second.
pub const NUDGE: &str = "tenfoot.nudge";
/// Results that count, for the pages of the whole lab.
pub const VERDICTS: &str = "tenfoot.reports.verdicts";
/// A job's first queue has one task, which is to list its tests.
pub const LISTING: usize = 0;

pub fn work(job: &str, queue: impl std::fmt::Display) -> String {
    format!("tenfoot.work.{job}.{queue}")
}

pub fn reports(job: &str) -> String {
    format!("tenfoot.reports.job.{job}")
}

/// Where a job's submitter answers: `start` or `cancel`.
pub fn submitter(job: &str, question: &str) -> String {
    format!("tenfoot.job.{job}.{question}")
}

pub fn pictures(rig: &str) -> String {
    format!("tenfoot.picture.{rig}")
}

/// Ids go into subjects, where other characters have meanings.
pub fn is_an_id(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

#[derive(Serialize, ToSchema)]
pub struct Status {
    pub rigs: Vec<RigStatus>,
    pub jobs: Vec<JobStatus>,
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct RigStatus {
    /// New each time that it joins.
    pub id: String,
    pub name: String,
    pub version: String,
    /// The address of its daemon, on its own machine.
    pub daemon: String,
    /// Why it takes no tests.
    pub problem: Option<String>,
    pub devices: Vec<Health>,
    /// The attempts that it is running, or has yet to report.
    pub claims: Vec<String>,
}

impl RigStatus {
    /// Its name counts as a tag of each.
    pub fn candidates(&self) -> Vec<Candidate> {
        let candidate = |health: &Health| {
            let Candidate { name, mut tags, out } = health.into();
            tags.push(self.name.clone());
            Candidate { name, tags, out: self.problem.clone().or(out) }
        };
        self.devices.iter().map(candidate).collect()
    }
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct JobStatus {
    pub id: String,
    pub submitter: String,
    #[schema(value_type = Object)]
    pub suite: Suite,
    pub queues: Vec<QueueStatus>,
    pub running: usize,
    pub finished: usize,
    pub failed: usize,
    pub is_cancelled: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct QueueStatus {
    pub needs: Vec<Tags>,
    pub waiting: usize,
    /// How many tasks have been put in it, which tells a rig that found it empty to look again.
    pub sent: u64,
}

/// A rig asks for leave to start a task that it has drawn.
#[derive(Serialize, Deserialize)]
pub struct Start {
    pub number: u64,
    pub claim: String,
    pub rig: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Report {
    /// The tests are in the object of the claim's name, unless there is a `failure`.
    Listed {
        claim: String,
        failure: Option<String>,
    },
    Finished {
        claim: String,
        verdict: Box<Verdict>,
    },
    /// The task is for another rig. `why` is given if it had begun.
    Returned {
        claim: String,
        why: Option<String>,
    },
    /// The rig of this id cannot install the pack.
    Unfit {
        rig: String,
        why: String,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Verdict {
    pub record: Record,
    /// The name of its archive in the object store.
    pub evidence: Option<String>,
}

impl From<Record> for Verdict {
    fn from(record: Record) -> Self {
        Self { record, evidence: None }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Announced {
    pub job: String,
    /// The host and the folder in which its submitter has stored it.
    pub stored_in: String,
    pub verdict: Verdict,
}
