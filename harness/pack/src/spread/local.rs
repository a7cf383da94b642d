//! A suite on the devices of one rig.

use std::sync::Arc;

use parking_lot::Mutex;
use tenfoot_core::{Cancel, Error, Result};
use tenfoot_device::Candidate;

use super::{Bench, Ending, Group, Source, Spread, Tally, Task, dispatch};
use crate::results::{Fault, Record};

struct Queue {
    group: Mutex<Group>,
    tally: Arc<Tally>,
    most_failures: usize,
}

impl Source for Queue {
    fn has_work(&self) -> Option<bool> {
        let has_failed_enough = (1..=self.tally.failures()).contains(&self.most_failures);
        (self.group.lock().has_more() && !has_failed_enough).then_some(true)
    }

    fn take(&self) -> Option<Task> {
        self.has_work().and_then(|_| self.group.lock().take())
    }

    fn finish(&self, _: Task, (record, evidence): Ending) {
        self.tally.finish(record, evidence);
    }

    fn refuse(&self, why: Error) {
        let left = self.group.lock().close();
        left.iter().for_each(|task| self.tally.settle(Record::broken(&task.name, Fault::Rig, &why)));
    }
}

pub fn run(
    bench: &dyn Bench,
    devices: Vec<Candidate>,
    spread: &Spread,
    tally: &Arc<Tally>,
    cancel: &Cancel,
) -> Result<()> {
    let plan = spread.plan(bench.list(cancel)?, &[devices])?;
    plan.settled.into_iter().for_each(|record| tally.settle(record));
    std::thread::scope(|scope| {
        for group in plan.groups {
            let needs = group.needs.clone();
            let queue =
                Queue { group: group.into(), tally: tally.clone(), most_failures: plan.most_failures };
            scope.spawn(move || dispatch(Arc::new(queue), bench, &needs, cancel));
            // So that they join the daemon's queue in order.
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
    });
    cancel.check()
}
