//! 500 simulated devices on 50 rigs, and 50,000 queued tests, on a real NATS server with TLS.
//!
//! Rigs, submitter and server are the real ones. Only the devices and their tests, which sleep, are not.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use serde_json::json;
use tenfoot_core::{Cancel, Error, Result};
use tenfoot_device::Tags;
use tenfoot_lab::{Access, Job, JobStatus, Lab, Premises, Prepared, Role, Server, Survey};
use tenfoot_pack::results::{Outcome, Record};
use tenfoot_pack::spread::{Bench, Ending, Listed, Listing, Seat, Task};

const RIGS: usize = 50;
const DEVICES_PER_RIG: usize = 10;
const TESTS: usize = 50_000;

#[derive(Default)]
struct Devices {
    /// When each free one ended its last test.
    free: Mutex<Vec<Option<Instant>>>,
    freed: Condvar,
    waits: Mutex<Vec<Duration>>,
}

#[derive(Clone)]
struct Rig(Arc<Devices>);

struct Device<'a> {
    devices: &'a Devices,
    idle_since: Mutex<Option<Instant>>,
}

impl Premises for Rig {
    fn survey(&self) -> Survey {
        let health = |number| {
            json!({
                "name": format!("box{number}"), "tags": [], "is_desktop": false, "waiting": [], "service": "ready",
                "video": {"status": "ok", "frames": 0, "frames_lost": 0, "reconnects": 0},
                "counts": tenfoot_device::Counts::default(), "audio": {"status": "none"}, "held_keys": [], "recent_keys": [], "time": 0,
            })
        };
        let devices = serde_json::from_value((0..DEVICES_PER_RIG).map(health).collect());
        Survey { devices: devices.expect("a device's health"), ..Survey::default() }
    }

    fn picture(&self, _: &str) -> Result<Vec<u8>> {
        Err(Error::invalid("simulated devices have no picture"))
    }

    fn prepare(&self, _: &Lab, _: &JobStatus, _: &str, _: &Cancel) -> Result<Prepared> {
        Ok((Box::new(self.clone()), None))
    }
}

impl Bench for Rig {
    fn list(&self, _: &Cancel) -> Result<Listing> {
        let test = |number| Listed {
            id: format!("tests/test_crowd.py::test_it[{number}]"),
            needs: vec![Tags::default()],
        };
        Ok(Listing { tests: (0..TESTS).map(test).collect(), ..Listing::default() })
    }

    fn book(&self, _: &[Tags], cancel: &Cancel) -> Result<Box<dyn Seat + '_>> {
        loop {
            cancel.check()?;
            let mut free = self.0.free.lock();
            match free.pop() {
                Some(since) => return Ok(Box::new(Device { devices: &self.0, idle_since: since.into() })),
                None => self.0.freed.wait_for(&mut free, Duration::from_millis(50)),
            };
        }
    }
}

impl Seat for Device<'_> {
    /// Every other test gives its device back, as one does when someone else is waiting.
    fn run(&self, task: &Task, next: &mut dyn FnMut() -> Option<String>, _: &Cancel) -> Ending {
        self.devices.waits.lock().extend(self.idle_since.lock().map(|since| since.elapsed()));
        let record = Record::new(&task.name, Outcome::Passed, "");
        std::thread::sleep(Duration::from_millis(500 + task.number * 7919 % 1000));
        *self.idle_since.lock() = Some(Instant::now());
        task.number.is_multiple_of(2).then(next);
        (record, None)
    }
}

impl Drop for Device<'_> {
    fn drop(&mut self) {
        self.devices.free.lock().push(*self.idle_since.get_mut());
        self.devices.freed.notify_one();
    }
}

fn main() -> Result<()> {
    let (folder, never) = (tempfile::tempdir().map_err(Error::internal)?, &Cancel::never());
    let server = Server::start(Some(folder.path()), ([127, 0, 0, 1], 0).into(), None, never)?;
    let connect = |role: Role| Lab::connect(&Access::find(role.file(&server.folder).to_str(), role)?);
    let new_rig =
        |_| Rig(Arc::new(Devices { free: vec![None; DEVICES_PER_RIG].into(), ..Devices::default() }));
    let (rigs, (joined, joinings)): (Vec<_>, _) = ((0..RIGS).map(new_rig).collect(), mpsc::channel());
    for (number, rig) in rigs.iter().cloned().enumerate() {
        let (lab, joined) = (connect(Role::Rig)?, joined.clone());
        let tell = move |_: &_| _ = joined.send(());
        std::thread::spawn(move || {
            tenfoot_lab::join(lab, &format!("rig{number}"), Arc::new(rig), &tell, &Cancel::never())
        });
    }
    joinings.iter().take(RIGS).for_each(drop);

    let ((verdicts, received), began) = (mpsc::channel(), Instant::now());
    let job = Job::new(connect(Role::Submitter)?, Default::default(), Default::default())?;
    job.run(verdicts, &|note| eprintln!("{note}"), never)?;
    let mut names: Vec<_> = received.iter().map(|verdict| verdict.record.test).collect();
    let results = names.len();
    names.sort();
    names.dedup();
    let mut waits: Vec<_> = rigs.iter().flat_map(|rig| rig.0.waits.lock().clone()).collect();
    waits.sort();
    let milliseconds = |share: f64| waits[((waits.len() - 1) as f64 * share) as usize].as_secs_f64() * 1000.0;
    println!("{results} results of {} tests in {:.0} s", names.len(), began.elapsed().as_secs_f64());
    println!(
        "from a device's last test to its next: median {:.1} ms, 95th percentile {:.1} ms, 99th {:.1} ms",
        milliseconds(0.5),
        milliseconds(0.95),
        milliseconds(0.99),
    );
    Ok(())
}
