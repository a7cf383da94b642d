//! Which agent has which device, for servers.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::Value;
use tenfoot_core::{Cancel, Error, NameKind, Result};
use tenfoot_device::Device;

use crate::reply::Reply;
use crate::tools::{Leaving, definitions, parse, served};
use crate::{Setup, Toolbox};

type Open = dyn Fn(&str, &Cancel) -> Result<Box<dyn Device>> + Send + Sync;

struct Seat {
    setup: Setup,
    taken: Mutex<Option<Taken>>,
}

struct Taken {
    agent: String,
    toolbox: Toolbox,
    used: Instant,
}

pub struct Desk {
    seats: Mutex<HashMap<String, Arc<Seat>>>,
    open: Box<Open>,
}

impl Desk {
    /// `open` gives a new handle on the device of a name.
    pub fn new(open: impl Fn(&str, &Cancel) -> Result<Box<dyn Device>> + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self { seats: Mutex::default(), open: Box::new(open) })
    }

    pub fn add(&self, device: &str, setup: Setup) {
        self.seats.lock().insert(device.into(), Arc::new(Seat { setup, taken: None.into() }));
    }

    pub fn remove(&self, device: &str) {
        self.seats.lock().remove(device);
    }

    fn seats(&self) -> Vec<Arc<Seat>> {
        self.seats.lock().values().cloned().collect()
    }

    /// Ends the leases of agents that have been silent for this long, since nothing else says that they have gone.
    pub fn release_idle(&self, limit: Duration) {
        for mut taken in self.seats().iter().filter_map(|seat| seat.taken.try_lock()) {
            taken.take_if(|taken| taken.used.elapsed() >= limit);
        }
    }

    pub(crate) fn release(&self, agent: &str) {
        self.seats().iter().for_each(|seat| drop(seat.taken.lock().take_if(|taken| taken.agent == agent)));
    }

    fn seat(&self, device: Option<&str>) -> Result<(String, Arc<Seat>)> {
        let seats = self.seats.lock();
        let found = match device {
            Some(name) => {
                seats.get_key_value(name).ok_or_else(|| Error::unknown(NameKind::Device, name, seats.keys()))
            }
            None => seats.iter().next().filter(|_| seats.len() == 1).ok_or_else(|| {
                Error::invalid(format!("add ?device=NAME to the URL, with one of {:?}", seats.keys()))
            }),
        };
        found.map(|(name, seat)| (name.clone(), seat.clone()))
    }

    /// The first call takes the lease.
    pub(crate) fn call(
        &self,
        device: Option<&str>,
        agent: &str,
        tool: &str,
        arguments: Value,
        cancel: &Cancel,
    ) -> Result<Reply> {
        let (name, seat) = &self.seat(device)?;
        if parse::<Leaving>(tool, arguments.clone(), &definitions::<Leaving>()).is_ok() {
            seat.taken.lock().take_if(|taken| taken.agent == agent);
            return Ok(Reply::done("The device is free."));
        }
        let tool = parse(tool, arguments, &served())?;
        let mut turn = seat.taken.lock();
        cancel.check()?;
        let taken = match &mut *turn {
            Some(taken) if taken.agent != agent => {
                return Err(Error::Busy { device: name.clone(), holder: "another agent".into() });
            }
            Some(taken) => taken,
            free => {
                let device = (self.open)(name, cancel)?;
                device.lease(&format!("an agent (through process {})", std::process::id()), cancel)?;
                let toolbox = Toolbox::new(device.into(), seat.setup.clone(), Arc::default(), cancel)?;
                free.insert(Taken { agent: agent.into(), toolbox, used: Instant::now() })
            }
        };
        let reply = taken.toolbox.use_tool(&tool, cancel);
        taken.used = Instant::now();
        // A lost device is opened again by the next call.
        turn.take_if(|_| matches!(reply, Err(Error::LeaseEnded { .. } | Error::Daemon { .. })));
        reply
    }
}
