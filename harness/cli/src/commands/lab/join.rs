use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use tenfoot_agent::Setup;
use tenfoot_core::{Cancel, Error, Result};
use tenfoot_daemon::Daemon;
use tenfoot_device::config::xdg_folder;
use tenfoot_device::{Pool, Selection};
use tenfoot_lab::{RigStatus, Role, ThisMachine, host_name};

use super::WhichLab;
use crate::Python;
use crate::daemons::{DaemonOptions, hang_ups, reload_on};
use crate::output::say;

/// Run the lab's tests on this rig's devices, until it is stopped. It uses the rig's daemon, or else is one.
#[derive(Args)]
pub struct Join {
    #[command(flatten)]
    lab: WhichLab,
    /// What the lab calls this rig [default: its host name].
    #[arg(long)]
    name: Option<String>,
    /// Where packs and evidence are kept for a while [default: ~/.cache/tenfoot/lab].
    #[arg(long, value_name = "DIR")]
    work: Option<PathBuf>,
    /// Also serve HTTP, as `tenfoot serve` does. Otherwise no port is opened.
    #[arg(long, value_name = "IP:PORT")]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    daemon: DaemonOptions,
}

impl Join {
    pub fn run(&self, python: &Python, cancel: &Cancel) -> Result<i32> {
        self.daemon.start_log();
        let (selection, hang_ups) =
            (Selection { config: self.daemon.config.clone(), ..Selection::default() }, hang_ups()?);
        let lab = self.lab.connect(Role::Rig)?;
        let daemon = match Pool::find(&selection)? {
            Some(_) if self.listen.is_some() => {
                return Err(Error::config("this rig has a daemon already, so leave out --listen"));
            }
            Some(_) => None,
            None => {
                let agents = Setup::new(selection.clone(), python.executable.clone(), None, &[], Vec::new())?;
                Some(Daemon::start(self.daemon.options(agents, self.listen, true)?)?)
            }
        };
        daemon
            .iter()
            .flat_map(|daemon| daemon.address)
            .for_each(|address| tracing::info!("the web pages are at http://{address}/"));
        let own = daemon.as_ref().map(|daemon| daemon.url.clone());
        let find = move || match &own {
            Some(url) => Pool::at(url),
            None => Pool::find(&selection)?.ok_or_else(|| Error::config("the rig's daemon has stopped")),
        };
        let work = self
            .work
            .clone()
            .unwrap_or(xdg_folder("XDG_CACHE_HOME", ".cache").unwrap_or_default().join("tenfoot/lab"));
        let machine = Arc::new(ThisMachine::new(&python.executable, &work, Box::new(find))?);

        let (url, has_left) = (lab.url.clone(), Arc::new(()));
        let joined = |rig: &RigStatus| {
            let names: Vec<_> = rig.devices.iter().map(|device| device.name.as_str()).collect();
            say(format!("Joined {url} as {}, with {}", rig.name, names.join(", ")));
        };
        let staying = Arc::downgrade(&has_left);
        let left = Cancel::when(move || staying.strong_count() == 0);
        std::thread::scope(|scope| {
            scope.spawn(|| daemon.iter().for_each(|daemon| reload_on(&hang_ups, daemon, &left)));
            let _until_it_leaves = has_left;
            tenfoot_lab::join(lab, &self.name.clone().unwrap_or_else(host_name), machine, &joined, cancel)
                .map(|()| 0)
        })
    }
}
