//! A rig's side: it says what it has, and works on every job that it can serve. It only connects outward.

mod courier;
mod machine;
mod shift;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tempfile::TempDir;
use tenfoot_core::{Cancel, Result};
use tenfoot_device::Health;
use tenfoot_pack::spread::Bench;

use crate::protocol::{self, JobStatus, RigStatus};
use crate::{Lab, new_id};
use courier::Courier;
pub use machine::ThisMachine;
use shift::Shift;

const BEAT: Duration = Duration::from_secs(1);
/// In beats that the server has answered: a job that has been gone for this long has lost its submitter.
const MOST_ABSENT: u32 = 10;
/// And after this long, what it has left on the server is removed.
const ABANDONED: u32 = 3600;

#[derive(Default)]
pub struct Survey {
    pub daemon: String,
    pub devices: Vec<Health>,
    /// Why the rig should take no tests.
    pub problem: Option<String>,
}

/// A pack that is ready to run, and the folder that it is in.
pub type Prepared = (Box<dyn Bench>, Option<TempDir>);

/// What a rig works with.
pub trait Premises: Send + Sync {
    fn survey(&self) -> Survey;

    fn picture(&self, device: &str) -> Result<Vec<u8>>;

    /// `sample` is a device that the job may use.
    fn prepare(&self, lab: &Lab, job: &JobStatus, sample: &str, cancel: &Cancel) -> Result<Prepared>;
}

/// What all of a rig's threads share.
struct Rig {
    lab: Arc<Lab>,
    premises: Arc<dyn Premises>,
    status: Mutex<RigStatus>,
    claims: Arc<Mutex<BTreeSet<String>>>,
    courier: Courier,
}

struct Known {
    job: JobStatus,
    absent: u32,
    shift: Option<Arc<Shift>>,
}

/// Works until it is cancelled, and then gives its running tests back. `joined` is called once the lab knows of it.
pub fn join(
    lab: Arc<Lab>,
    name: &str,
    premises: Arc<dyn Premises>,
    joined: &dyn Fn(&RigStatus),
    cancel: &Cancel,
) -> Result<()> {
    let (id, claims, (nudge, nudged)) =
        (new_id()?, Arc::<Mutex<BTreeSet<String>>>::default(), mpsc::sync_channel(1));
    let shown = premises.clone();
    let _answering = [
        lab.answer(protocol::pictures(&id), move |device| {
            shown.picture(&String::from_utf8_lossy(device)).unwrap_or_default()
        })?,
        lab.answer(protocol::NUDGE.into(), move |_| {
            let _ = nudge.try_send(());
            Vec::new()
        })?,
    ];
    let status = RigStatus {
        id,
        name: name.into(),
        version: env!("CARGO_PKG_VERSION").into(),
        ..RigStatus::default()
    };
    let (courier, round) = Courier::new(lab.clone(), claims.clone());
    let rig = Arc::new(Rig { lab, premises, status: status.into(), claims, courier });
    rig.announce()?;
    joined(&rig.status.lock());

    let (mut jobs, mut beat) = (HashMap::<String, Known>::new(), Instant::now());
    std::thread::scope(|scope| {
        while cancel.check().is_ok() {
            let (was_nudged, is_due) = (nudged.recv_timeout(BEAT / 10).is_ok(), beat.elapsed() >= BEAT);
            if is_due {
                beat = Instant::now();
                let _ = rig.announce().or_else(|_| rig.lab.refurnish());
            } else if !was_nudged {
                continue;
            }
            let Ok(live) = rig.lab.all::<JobStatus>("job") else { continue };
            jobs.values_mut().for_each(|known| known.absent += u32::from(is_due));
            for job in live.into_iter().filter(|job| protocol::is_an_id(&job.id)) {
                let earlier =
                    jobs.remove(&job.id).and_then(|known| known.shift).filter(|shift| !shift.is_over());
                let shift = earlier.inspect(|shift| shift.update(&job)).or_else(|| {
                    let shift = Shift::new(rig.clone(), &job, cancel)?;
                    let working = shift.clone();
                    scope.spawn(move || working.work());
                    Some(shift)
                });
                jobs.insert(job.id.clone(), Known { job, absent: 0, shift });
            }
            jobs.retain(|id, Known { job, absent, shift }| {
                if let Some(shift) = shift.take_if(|_| *absent >= MOST_ABSENT) {
                    shift.end();
                }
                if *absent >= ABANDONED && !job.is_cancelled {
                    let _ = rig.lab.sweep(id, job.queues.len());
                }
                *absent < ABANDONED
            });
        }
    });
    round.finish();
    let id = rig.status.lock().id.clone();
    let _ = rig.lab.remove("rig", &id);
    Ok(())
}

impl Rig {
    fn announce(&self) -> Result<()> {
        let (Survey { daemon, devices, problem }, mut status) = (self.premises.survey(), self.status.lock());
        match &problem {
            _ if problem == status.problem => {}
            Some(problem) => tracing::warn!(problem, "taking no tests"),
            None => tracing::info!("taking tests again"),
        }
        // The devices of a daemon that is away are listed still, so that jobs wait for them.
        status.devices =
            if devices.is_empty() && problem.is_some() { status.devices.clone() } else { devices };
        (status.daemon, status.problem, status.claims) =
            (daemon, problem, self.claims.lock().iter().cloned().collect());
        let told = status.clone();
        drop(status);
        self.lab.put("rig", &told.id, &told)
    }
}
