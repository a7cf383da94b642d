//! Those who are waiting for devices, first come first served.
//!
//! Whoever needs several gets them all at once, so two tests never each hold what the other lacks. Until then the
//! free ones are kept for them, or a stream of smaller requests would pass them for ever.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tenfoot_core::{Error, Result};
use tokio::sync::oneshot;

use super::Rig;
use crate::local::Local;
use crate::tags::{MOST_DEVICES, assign, check_served};
use crate::{Candidate, Hardware, Service, Tags};

/// For what nobody signals, such as a box that recovers.
const POLL: Duration = Duration::from_millis(50);
const MOST_WAITING: usize = 1000;

type Grant = Result<Vec<Local>>;

struct Waiter {
    holder: String,
    needs: Vec<Tags>,
    answer: oneshot::Sender<Grant>,
}

#[derive(Default)]
pub(super) struct Queue {
    /// `None` while nobody waits, and so no thread serves them.
    waiters: Mutex<Option<Vec<Waiter>>>,
    changed: Condvar,
}

struct Slot {
    hardware: Arc<Hardware>,
    candidate: Candidate,
    is_ready: bool,
    is_free: bool,
    waiting: Vec<String>,
}

impl Queue {
    pub fn wake(&self) {
        self.changed.notify_one();
    }
}

impl Rig {
    /// Dropping the receiver leaves the queue.
    pub(super) fn enqueue(
        self: &Arc<Self>,
        holder: &str,
        needs: Vec<Tags>,
    ) -> Result<oneshot::Receiver<Grant>> {
        if !(1..=MOST_DEVICES).contains(&needs.len()) {
            return Err(Error::invalid(format!("a booking is for 1 to {MOST_DEVICES} devices")));
        }
        check_served(&needs, &[self.slots().into_iter().map(|slot| slot.candidate).collect()])?;
        let (mut waiters, (answer, receiver)) = (self.queue.waiters.lock(), oneshot::channel());
        let waiters = waiters.get_or_insert_with(|| {
            let rig = self.clone();
            std::thread::spawn(move || rig.serve_queue());
            Vec::new()
        });
        if waiters.len() == MOST_WAITING {
            return Err(Error::Busy {
                device: "the rig".into(),
                holder: format!("{MOST_WAITING} who are waiting"),
            });
        }
        waiters.push(Waiter { holder: crate::keypad::tidy_holder(holder), needs, answer });
        self.queue.wake();
        Ok(receiver)
    }

    /// The least used come first, which spreads the work.
    fn slots(&self) -> Vec<Slot> {
        let slot = |hardware: Arc<Hardware>| {
            let (service, problem) = hardware.service();
            let out = problem.filter(|_| service == Service::Out);
            let candidate =
                Candidate { name: hardware.name.clone(), tags: hardware.config.tags.clone(), out };
            let (is_ready, is_free) = (service == Service::Ready, hardware.keypad.holder().is_none());
            Slot { hardware, candidate, is_ready, is_free, waiting: Vec::new() }
        };
        let mut slots: Vec<_> = self.hardware().into_iter().map(slot).collect();
        slots.sort_by_cached_key(|slot| slot.hardware.keypad.counts.lock().leases);
        slots
    }

    fn serve_queue(&self) {
        let mut queue = self.queue.waiters.lock();
        while let Some(waiters) = queue.take() {
            let mut slots = self.slots();
            let all = [slots.iter().map(|slot| slot.candidate.clone()).collect()];
            let mut left = Vec::new();
            for waiter in waiters.into_iter().filter(|waiter| !waiter.answer.is_closed()) {
                match check_served(&waiter.needs, &all)
                    .map(|()| take(&waiter.holder, &waiter.needs, &mut slots))
                    .transpose()
                {
                    Some(grant) => drop(waiter.answer.send(grant)),
                    None => left.push(waiter),
                }
            }
            slots.into_iter().for_each(|slot| *slot.hardware.keypad.waiting.lock() = slot.waiting);
            if left.is_empty() {
                return;
            }
            *queue = Some(left);
            self.queue.changed.wait_for(&mut queue, POLL);
        }
    }
}

/// Leases a waiter's devices, or else keeps those that would do from everyone behind.
fn take(holder: &str, needs: &[Tags], slots: &mut [Slot]) -> Option<Vec<Local>> {
    let mut free: Vec<_> = slots.iter_mut().filter(|slot| slot.is_ready && slot.is_free).collect();
    if let Some(chosen) = assign(needs, &free.iter().map(|slot| &slot.candidate).collect::<Vec<_>>()) {
        let lease = |&index: &usize| {
            // It fails if a process with no daemon has the remote.
            free[index].is_free = false;
            Local::booked(free[index].hardware.clone(), holder).ok()
        };
        let leased: Option<Vec<_>> = chosen.iter().map(lease).collect();
        return leased.or_else(|| take(holder, needs, slots));
    }
    reserve(holder, needs, slots);
    None
}

fn reserve(holder: &str, needs: &[Tags], slots: &mut [Slot]) {
    let fits =
        |need: &Tags, slot: &Slot| slot.is_ready && need.fit(&slot.candidate.name, &slot.candidate.tags);
    for need in needs {
        if let Some(slot) = slots.iter_mut().find(|slot| slot.is_free && fits(need, slot)) {
            slot.is_free = false;
            slot.waiting.push(holder.into());
        } else {
            slots
                .iter_mut()
                .filter(|slot| fits(need, slot))
                .for_each(|slot| slot.waiting.push(holder.into()));
        }
    }
    slots.iter_mut().for_each(|slot| slot.waiting.dedup());
}
