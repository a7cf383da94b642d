//! Keeps the open devices in step with the configuration, and checks their health.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use tenfoot_agent::{Desk, Setup};
use tenfoot_core::{Error, Result};
use tenfoot_device::config::{Config, DeviceConfig, Settings};
use tenfoot_device::discovery::Registration;
use tenfoot_device::server::Rig;
use tenfoot_device::{Hardware, Selection};
use utoipa::ToSchema;

/// A device as the configuration has it.
#[derive(Clone)]
pub struct Wanted {
    pub device: DeviceConfig,
    pub settings: Settings,
    /// Where relative paths in its video and in its remote start.
    pub folders: [PathBuf; 2],
}

pub type Devices = BTreeMap<String, Wanted>;

impl Wanted {
    /// Every device of a configuration.
    pub fn all(config: &Config) -> Result<Devices> {
        config.devices()?.into_iter().map(|(name, device)| Self::named(config, name, device)).collect()
    }

    pub fn named(config: &Config, name: String, device: DeviceConfig) -> Result<(String, Self)> {
        let (settings, folders) =
            (config.settings(Some(&name))?, [config.folder.clone(), config.folder.clone()]);
        Ok((name, Self { device, settings, folders }))
    }
}

/// The devices that a reload has touched.
#[derive(Default, Serialize, ToSchema)]
pub struct Changes {
    opened: Vec<String>,
    closed: Vec<String>,
    /// They are in use, and will be closed or opened again once they are free.
    waiting: Vec<String>,
}

pub type Read = dyn Fn() -> Result<(Option<PathBuf>, Devices)> + Send + Sync;

pub struct Keeper {
    pub rig: Arc<Rig>,
    pub desk: Arc<Desk>,
    agents: Setup,
    read: Box<Read>,
    is_announced: bool,
    state: Mutex<State>,
}

struct State {
    registration: Option<Registration>,
    path: Option<PathBuf>,
    /// What has been read, until all of it has been applied.
    pending: Option<Devices>,
}

impl Keeper {
    pub fn new(read: Box<Read>, agents: Setup, registration: Registration, is_announced: bool) -> Self {
        let (rig, state) =
            (Rig::new(), State { registration: Some(registration), path: None, pending: None });
        let served = rig.clone();
        let desk = Desk::new(move |name, _| {
            let found = served.hardware().into_iter().find(|hardware| hardware.name() == name);
            found.map(|hardware| hardware.device()).ok_or_else(|| Error::LeaseEnded { device: name.into() })
        });
        Self { rig, desk, agents, read, is_announced, state: state.into() }
    }

    /// If the configuration cannot be read, nothing changes.
    pub fn reload(&self) -> Result<Changes> {
        let (state, (path, wanted)) = (&mut *self.state.lock(), (self.read)()?);
        (state.path, state.pending) = (path, Some(wanted));
        self.apply(state)
    }

    /// To be called every second.
    pub fn tend(&self) {
        if let Err(error) = self.apply(&mut self.state.lock()) {
            tracing::error!(%error, "a device could not be opened");
        }
        self.rig.hardware().iter().for_each(Hardware::check_up);
    }

    fn apply(&self, state: &mut State) -> Result<Changes> {
        let (mut changes, mut failure) = (Changes::default(), None);
        let Some(wanted) = state.pending.take() else { return Ok(changes) };
        let mut absent = wanted.clone();
        for hardware in self.rig.hardware() {
            let name = hardware.name().to_owned();
            if let Some(same) = wanted.get(&name).filter(|wanted| wanted.device == *hardware.config()) {
                absent.remove(&name);
                self.rig.put(hardware, same.settings.clone())?;
            } else if hardware.retire() {
                // One that is opened again keeps its name meanwhile, so that its queue stands.
                if !wanted.contains_key(&name) {
                    self.close(&name);
                    changes.closed.push(name);
                }
            } else {
                absent.remove(&name);
                changes.waiting.push(name);
            }
        }
        for (name, wanted) in absent {
            match self.open(&name, wanted) {
                Ok(()) => changes.opened.push(name),
                Err(cause) => {
                    self.close(&name);
                    failure = failure.or(Some(Error::config(format!("{name}: {cause}"))));
                }
            }
        }
        state.pending = (!changes.waiting.is_empty()).then_some(wanted);
        if let Some(registration) = state.registration.as_mut().filter(|_| self.is_announced) {
            let open = self
                .rig
                .hardware()
                .into_iter()
                .map(|hardware| (hardware.name().into(), hardware.config().clone()));
            registration.announce(state.path.clone(), open.collect())?;
        }
        failure.map_or(Ok(changes), Err)
    }

    fn open(&self, name: &str, Wanted { device, settings, folders: [video, remote] }: Wanted) -> Result<()> {
        self.rig.put(Hardware::open(name, &device, &video, &remote)?, settings)?;
        let selection = Selection { device: Some(name.into()), ..self.agents.selection.clone() };
        self.desk.add(name, Setup { selection, ..self.agents.clone() });
        tracing::info!(device = name, "opened");
        Ok(())
    }

    fn close(&self, name: &str) {
        self.desk.remove(name);
        self.rig.remove(name);
        tracing::info!(device = name, "closed");
    }

    /// From now on, no client finds the daemon.
    pub fn withdraw(&self) {
        self.state.lock().registration = None;
    }
}
