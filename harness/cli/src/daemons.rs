//! What the commands that run a daemon share.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clap::{Args, ValueEnum};
use signal_hook::consts::SIGHUP;
use tenfoot_agent::Setup;
use tenfoot_core::{Cancel, Error, Result, read_text_file};
use tenfoot_daemon::{Daemon, Options, Wanted};
use tenfoot_device::config::Config;

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

#[derive(Args)]
pub struct DaemonOptions {
    /// The configuration, in place of the nearest tenfoot.yaml. With none, the rig is the demo box.
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// A file that holds the token, in place of TENFOOT_TOKEN.
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// How the log is written, to standard error.
    #[arg(long, value_name = "FORMAT", default_value = "text", env = "TENFOOT_LOG_FORMAT")]
    log_format: LogFormat,
}

impl DaemonOptions {
    pub fn start_log(&self) {
        use tracing_subscriber::filter::{LevelFilter, Targets};
        use tracing_subscriber::prelude::*;
        let ours = Targets::new()
            .with_target("tenfoot", LevelFilter::INFO)
            .with_target("async_nats", LevelFilter::OFF);
        let (log, ours) = (
            tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false),
            ours.with_default(LevelFilter::WARN),
        );
        // A log on a full disk is no reason to stop.
        let log = log.log_internal_errors(false);
        let _ = match self.log_format {
            LogFormat::Text => log.finish().with(ours).try_init(),
            LogFormat::Json => log.json().flatten_event(true).finish().with(ours).try_init(),
        };
    }

    /// For every device of the configuration. With none, `has_a_demo` decides.
    pub fn options(&self, agents: Setup, listen: Option<SocketAddr>, has_a_demo: bool) -> Result<Options> {
        let token = match &self.token_file {
            Some(path) => match read_text_file(path)?.trim() {
                "" => return Err(Error::file(path, "there is no token in it")),
                token => Some(token.to_owned()),
            },
            None => std::env::var("TENFOOT_TOKEN").ok(),
        };
        let selection = agents.selection.clone();
        let read = move || {
            let config = Config::load(&selection)?;
            let mut devices = Wanted::all(&config)?;
            if let Some(demo) = config.device("demo", None)?.filter(|_| devices.is_empty() && has_a_demo) {
                devices.extend([Wanted::named(&config, "demo".into(), demo)?]);
            }
            Ok((config.path, devices))
        };
        Ok(Options {
            read: Box::new(read),
            agents,
            listen,
            token,
            is_announced: true,
            results: None,
            lab: None,
        })
    }
}

/// Is set by SIGHUP from now on.
pub fn hang_ups() -> Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(SIGHUP, flag.clone()).map(|_| flag).map_err(Error::internal)
}

/// Returns when it is cancelled.
pub fn reload_on(hang_ups: &AtomicBool, daemon: &Daemon, cancel: &Cancel) {
    while cancel.sleep(Duration::from_millis(100)).is_ok() {
        if hang_ups.swap(false, Ordering::Relaxed) {
            daemon.reload();
        }
    }
}
