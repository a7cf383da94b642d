use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use tenfoot_core::{Cancel, Result};
use tenfoot_lab::{Role, Server};

use crate::output::say;

/// Run a NATS server for a lab, with TLS and credentials, until it is stopped.
#[derive(Args)]
pub struct Up {
    /// 0.0.0.0:4222 lets other machines join. Port 0 picks a free one.
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:4222")]
    listen: SocketAddr,
    /// The name or address by which other machines reach this one [default: its host name].
    #[arg(long)]
    host: Option<String>,
    /// Where its credentials and its data are kept [default: ~/.local/state/tenfoot/lab].
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
}

impl Up {
    pub fn run(&self, cancel: &Cancel) -> Result<i32> {
        let mut server = Server::start(self.folder.as_deref(), self.listen, self.host.as_deref(), cancel)?;
        let [rig, submitter] =
            [Role::Rig, Role::Submitter].map(|role| role.file(&server.folder).display().to_string());
        say(format!("The lab is at {}", server.url));
        say(format!("  On each rig:  tenfoot lab join --lab {rig}"));
        say(format!("  In a pack:    tenfoot lab submit --lab {submitter} tests"));
        say(format!("  To watch:     tenfoot serve --lab {rig}"));
        say("Copy a file to use it on another machine. Whoever has the second can run code on every rig.");
        while cancel.sleep(Duration::from_millis(200)).is_ok() {
            // Ctrl-C reaches the server too.
            server.check().or_else(|error| cancel.check().map_or(Ok(()), |()| Err(error)))?;
        }
        Ok(0)
    }
}
