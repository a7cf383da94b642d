use std::net::SocketAddr;
use std::path::PathBuf;

use clap::Args;
use tenfoot_core::{Cancel, Error, Result};
use tenfoot_daemon::Daemon;
use tenfoot_device::Selection;
use tenfoot_device::config::Config;

use crate::Python;
use crate::agents::RuleOptions;
use crate::output::{note, say};

/// Keep the rig's devices open, and serve them over HTTP.
#[derive(Args)]
pub struct Serve {
    /// The configuration, in place of the nearest tenfoot.yaml. With none, the demo box is served.
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Any address but loopback needs a token. Port 0 picks a free one.
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:7410")]
    listen: SocketAddr,
    /// A file that holds the token, in place of TENFOOT_TOKEN.
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// The results that the web pages show [default: the pack's `results`].
    #[arg(long, value_name = "DIR")]
    results: Option<PathBuf>,
    #[command(flatten)]
    rules: RuleOptions,
}

impl Serve {
    pub fn run(&self, python: &Python, cancel: &Cancel) -> Result<i32> {
        let _ = tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).try_init();
        let selection = Selection { config: self.config.clone(), ..Selection::default() };
        let (config, agents) = (Config::load(&selection)?, self.rules.setup(selection, python)?);
        let mut devices = config.devices()?;
        if devices.is_empty() {
            devices.extend(config.device("demo", None)?.map(|demo| ("demo".into(), demo)));
        }
        let token = match &self.token_file {
            Some(path) => {
                match std::fs::read_to_string(path).map_err(|cause| Error::file(path, cause))?.trim() {
                    "" => return Err(Error::file(path, "there is no token in it")),
                    token => Some(token.to_owned()),
                }
            }
            None => std::env::var("TENFOOT_TOKEN").ok(),
        };
        let names: Vec<_> = devices.keys().cloned().collect();
        let daemon = Daemon::open(&config, devices, self.listen, token)?;
        say(format!("Serving {} at http://{}/api/v1", names.join(", "), daemon.address()?));
        note(format!("The web pages are at http://{}/", daemon.address()?));
        daemon.serve(&agents, self.results.clone(), cancel).map(|()| 0)
    }
}
