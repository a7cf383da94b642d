//! The devices that a server has, which may come and go while it runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::RwLock;
use tenfoot_core::{Cancel, Error, NameKind, Result};
use tokio::sync::Semaphore;

use super::queue::Queue;
use crate::config::Settings;
use crate::local::Local;
use crate::shared_memory::Writer;
use crate::{Device, Hardware, Health};

pub(super) enum Source {
    Hardware(Arc<Hardware>),
    Lent(Arc<dyn Device>),
}

impl Source {
    /// The device, for a caller who shows this token.
    pub fn handle(&self, token: Option<String>) -> (Arc<dyn Device>, Option<Arc<Local>>) {
        match self {
            Self::Lent(device) => (device.clone(), None),
            Self::Hardware(hardware) => {
                let local = Arc::new(Local::new(hardware.clone(), token));
                (local.clone(), Some(local))
            }
        }
    }
}

pub(super) struct Served {
    pub source: Source,
    pub settings: RwLock<Settings>,
    pub memory: Writer,
}

pub struct Rig {
    devices: RwLock<BTreeMap<String, Arc<Served>>>,
    pub(super) queue: Queue,
    /// Matching, reading and encoding take turns, so that a burst cannot starve the capture.
    pub(super) processors: Arc<Semaphore>,
}

impl Rig {
    pub fn new() -> Arc<Self> {
        let processors = Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from)).into();
        Arc::new(Self { devices: RwLock::default(), queue: Queue::default(), processors })
    }

    /// Serves a device in place of any other of its name. If it is being served, only its settings change.
    pub fn put(&self, hardware: Arc<Hardware>, settings: Settings) -> Result<()> {
        hardware.reprieve(settings.health);
        match self.served(hardware.name()) {
            Ok(served) if matches!(&served.source, Source::Hardware(old) if Arc::ptr_eq(old, &hardware)) => {
                *served.settings.write() = settings;
                Ok(())
            }
            _ => self.add(Source::Hardware(hardware), settings),
        }
    }

    pub(super) fn add(&self, source: Source, settings: Settings) -> Result<()> {
        let name = source.handle(None).0.name().into();
        let served = Served { source, settings: settings.into(), memory: Writer::new()? };
        // Closing the old one may take seconds, so that is done outside the lock.
        let _old = self.devices.write().insert(name, served.into());
        Ok(())
    }

    pub fn remove(&self, name: &str) {
        let _old = self.devices.write().remove(name);
    }

    pub fn hardware(&self) -> Vec<Arc<Hardware>> {
        let own = |served: &Arc<Served>| match &served.source {
            Source::Hardware(hardware) => Some(hardware.clone()),
            Source::Lent(_) => None,
        };
        self.devices.read().values().filter_map(own).collect()
    }

    /// A handle with no lease.
    pub fn device(&self, name: &str) -> Result<Arc<dyn Device>> {
        Ok(self.served(name)?.source.handle(None).0)
    }

    /// A lent device may be another daemon's, and asking that blocks.
    pub fn health(&self, cancel: &Cancel) -> Result<Vec<Health>> {
        let all: Vec<_> = self.devices.read().values().cloned().collect();
        all.iter().map(|served| served.source.handle(None).0.health(cancel)).collect()
    }

    pub(super) fn served(&self, name: &str) -> Result<Arc<Served>> {
        let devices = self.devices.read();
        devices.get(name).cloned().ok_or_else(|| Error::unknown(NameKind::Device, name, devices.keys()))
    }
}
