//! Brings one group's tests and the devices that they need together.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tenfoot_core::{Cancel, Error, Result, catch_panic};
use tenfoot_device::Tags;

use super::{Listing, Task};
use crate::results::{Fault, Record};

const IDLE: Duration = Duration::from_millis(20);

/// A result, and the folder of its evidence.
pub type Ending = (Record, Option<PathBuf>);

/// Where one group's tests come from, and where their results go.
pub trait Source: Send + Sync {
    /// `None` once there will never be any more.
    fn has_work(&self) -> Option<bool>;

    fn take(&self) -> Option<Task>;

    /// Called once for each task that was taken.
    fn finish(&self, task: Task, ending: Ending);

    /// No devices could be had, for this reason.
    fn refuse(&self, why: Error);
}

/// Devices, and the means to run one suite on them.
pub trait Bench: Send + Sync {
    fn list(&self, cancel: &Cancel) -> Result<Listing>;

    fn book(&self, needs: &[Tags], cancel: &Cancel) -> Result<Box<dyn Seat + '_>>;

    /// To be called now and then.
    fn tidy(&self) {}
}

/// Devices that are held until this is dropped.
pub trait Seat: Send {
    /// `next` may be called as the test ends, if the devices need not be given back. It gives the test that will
    /// follow, which decides the fixtures to keep.
    fn run(&self, task: &Task, next: &mut dyn FnMut() -> Option<String>, cancel: &Cancel) -> Ending;
}

/// Keeps one place in the queue for devices, and runs tests on whichever it gets. Returns when all have ended.
///
/// A test is taken only once there is a device for it, so none waits behind a box that is busy.
pub fn dispatch(source: Arc<dyn Source>, bench: &dyn Bench, needs: &[Tags], cancel: &Cancel) {
    let (watched, cancelled) = (source.clone(), cancel.clone());
    let needless = Cancel::when(move || cancelled.check().is_err() || watched.has_work() != Some(true));
    let source = source.as_ref();
    std::thread::scope(|scope| {
        while let Some(has_work) = source.has_work().filter(|_| cancel.check().is_ok()) {
            match has_work.then(|| bench.book(needs, &needless)) {
                None | Some(Err(Error::Cancelled)) => std::thread::sleep(IDLE),
                Some(Err(why)) => source.refuse(why),
                Some(Ok(seat)) => {
                    if let Some(first) = source.take() {
                        scope.spawn(move || work(source, seat, first, cancel));
                    }
                }
            }
        }
    });
}

fn work(source: &dyn Source, seat: Box<dyn Seat + '_>, first: Task, cancel: &Cancel) {
    let mut following = Some(first);
    while let Some(task) = following.take() {
        let mut next = || {
            following = cancel.check().ok().and_then(|()| source.take());
            following.as_ref().map(|task| task.id.clone())
        };
        let ending = catch_panic(|| Ok(seat.run(&task, &mut next, cancel)));
        let ending = ending.unwrap_or_else(|fault| (Record::broken(&task.name, Fault::Rig, fault), None));
        source.finish(task, ending);
    }
}
