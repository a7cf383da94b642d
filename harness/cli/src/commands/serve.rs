use std::net::SocketAddr;
use std::path::PathBuf;

use clap::Args;
use tenfoot_core::{Cancel, Result};
use tenfoot_daemon::{Daemon, Options};
use tenfoot_device::Selection;
use tenfoot_lab::{Access, Lab, Role};

use crate::Python;
use crate::agents::RuleOptions;
use crate::daemons::{DaemonOptions, hang_ups, reload_on};
use crate::output::say;

/// Keep the rig's devices open, and serve them over HTTP.
#[derive(Args)]
pub struct Serve {
    /// Any address but loopback needs a token. Port 0 picks a free one.
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:7410")]
    listen: SocketAddr,
    /// The results that the web pages show [default: the pack's `results`].
    #[arg(long, value_name = "DIR")]
    results: Option<PathBuf>,
    /// Also show a lab's rigs, and keep the results of its jobs [default: as for `tenfoot lab`].
    #[arg(long, value_name = "FILE")]
    lab: Option<Option<String>>,
    #[command(flatten)]
    daemon: DaemonOptions,
    #[command(flatten)]
    rules: RuleOptions,
}

impl Serve {
    pub fn run(&self, python: &Python, cancel: &Cancel) -> Result<i32> {
        self.daemon.start_log();
        let (selection, hang_ups) =
            (Selection { config: self.daemon.config.clone(), ..Selection::default() }, hang_ups()?);
        let connect = |given: &Option<String>| Lab::connect(&Access::find(given.as_deref(), Role::Rig)?);
        let (retention, lab) = (selection.settings()?.retention, self.lab.as_ref().map(connect).transpose()?);
        let options =
            self.daemon.options(self.rules.setup(selection, python)?, Some(self.listen), lab.is_none())?;
        let daemon = Daemon::start(Options { results: self.results.clone(), lab: lab.clone(), ..options })?;

        let (address, mut served) = (daemon.address.unwrap_or(self.listen), daemon.device_names());
        served.extend(lab.iter().map(|_| "the lab".into()));
        say(format!("Serving {} at http://{address}/api/v1", served.join(", ")));
        tracing::info!("the web pages are at http://{address}/");
        std::thread::scope(|scope| {
            scope.spawn(|| {
                lab.iter().for_each(|lab| tenfoot_lab::mirror(lab, &daemon.results, retention, cancel))
            });
            reload_on(&hang_ups, &daemon, cancel);
        });
        Ok(0)
    }
}
