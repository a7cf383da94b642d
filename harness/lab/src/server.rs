//! A NATS server for a lab, with TLS, and credentials for rigs and for submitters.

use std::fs::DirBuilder;
use std::io::Write;
use std::net::{SocketAddr, TcpListener};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tenfoot_core::{Cancel, Error, Result, read_text_file};
use tenfoot_device::{random_token, variable};

use crate::access::{HEADING, usual_folder};
use crate::{Access, Lab, Role, host_name};

/// The name in its certificate, so that it can be reached by any name or address.
const NAME: &str = "tenfoot-lab";
const NOT_FOR_RIGS: [&str; 4] =
    ["tenfoot.work.>", "tenfoot.job.*.cancel", "$KV.tenfoot-live.job.>", "$O.tenfoot-packs.>"];

pub struct Server {
    pub folder: PathBuf,
    pub url: String,
    process: Child,
}

impl Server {
    /// What an earlier start has left in the folder is used again, so that credentials stay good.
    pub fn start(
        folder: Option<&Path>,
        listen: SocketAddr,
        host: Option<&str>,
        cancel: &Cancel,
    ) -> Result<Self> {
        let program = program()?;
        let folder =
            std::path::absolute(folder.map_or_else(usual_folder, Path::to_owned)).map_err(Error::config)?;
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&folder)
            .map_err(|cause| Error::file(&folder, cause))?;
        let listen = TcpListener::bind(listen)
            .and_then(|free| free.local_addr())
            .map_err(|cause| Error::config(format!("cannot listen on {listen}: {cause}")))?;
        let url = match host.map(str::to_owned).or(listen.ip().is_unspecified().then(host_name)) {
            Some(host) => format!("tls://{host}:{}", listen.port()),
            None => format!("tls://{listen}"),
        };
        let config = configure(&folder, listen, &url)?;
        // With setpriv, it ends even if we are killed.
        let mut command = Command::new("setpriv");
        command.args(["--pdeathsig", "TERM"]).arg(program).arg("--config").arg(config).stdin(Stdio::null());
        let process =
            command.spawn().map_err(|cause| Error::config(format!("cannot run setpriv: {cause}")))?;
        let mut server = Self { folder, url, process };

        let near = if listen.ip().is_unspecified() {
            format!("localhost:{}", listen.port())
        } else {
            listen.to_string()
        };
        let mut access = Access::read(&Role::Submitter.file(&server.folder))?;
        access.url = format!("tls://{near}");
        let deadline = cancel.within(Duration::from_secs(60));
        while let Err(error) = Lab::connect(&access) {
            server.check()?;
            std::thread::sleep(deadline.next_slice()?.ok_or(error)?);
        }
        Ok(server)
    }

    /// Fails if it has ended.
    pub fn check(&mut self) -> Result<()> {
        match self.process.try_wait().map_err(Error::internal)? {
            Some(status) => Err(Error::lab(format!(
                "nats-server ended ({status}); see {}",
                self.folder.join("nats.log").display()
            ))),
            None => Ok(()),
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if self.check().is_ok() {
            let _ = kill_process(Pid::from_child(&self.process), Signal::INT);
            let _ = self.process.wait();
        }
    }
}

/// Debian puts it where only root's PATH leads.
fn program() -> Result<PathBuf> {
    let folders = format!("{}:/usr/sbin", variable("PATH").unwrap_or_default());
    let found =
        std::env::split_paths(&folders).map(|folder| folder.join("nats-server")).find(|path| path.is_file());
    found.ok_or_else(|| {
        Error::config("nats-server is not installed; on Debian and Ubuntu, `apt install nats-server`")
    })
}

/// Nobody else may read it.
fn write_privately(path: &Path, text: &str) -> Result<()> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
        file.write_all(text.as_bytes())?;
        std::io::Result::Ok(file.persist(path).map(drop)?)
    };
    write().map_err(|cause| Error::file(path, cause))
}

/// Writes the certificate, the credentials, and the server's configuration, whose path is returned.
fn configure(folder: &Path, listen: SocketAddr, url: &str) -> Result<PathBuf> {
    let (certificate, key) = (folder.join("server.crt"), folder.join("server.key"));
    if !certificate.exists() {
        let made = rcgen::generate_simple_self_signed([NAME.into()]).map_err(Error::internal)?;
        write_privately(&key, &made.signing_key.serialize_pem())?;
        write_privately(&certificate, &made.cert.pem())?;
    }
    let authority = read_text_file(&certificate)?.trim().replace('\n', "\n  ");
    let user = |role: Role| -> Result<_> {
        let (path, user) = (role.file(folder), role.name());
        let earlier =
            path.exists().then(|| Access::read(&path)).transpose()?.and_then(|access| access.password);
        let password = earlier.map_or_else(random_token, Ok)?;
        let (url, quoted) = (json!(url), json!(password));
        let text = format!(
            "{HEADING} Keep them secret.\nversion: 1\nurl: {url}\nuser: {user}\npassword: {quoted}\n\
             server_name: {NAME}\nca: |\n  {authority}\n"
        );
        write_privately(&path, &text).map(|()| json!({"user": user, "password": password}))
    };
    let mut rig = user(Role::Rig)?;
    rig["permissions"] = json!({"publish": {"deny": NOT_FOR_RIGS}, "subscribe": {"deny": ["tenfoot.job.>"]}});
    let config = json!({
        "listen": listen,
        "log_file": folder.join("nats.log"),
        "log_size_limit": 100_000_000,
        "jetstream": {"store_dir": folder},
        "tls": {"cert_file": certificate, "key_file": key, "timeout": 10},
        "authorization": {"users": [user(Role::Submitter)?, rig], "timeout": 10},
    });
    let path = folder.join("nats.conf");
    write_privately(&path, &format!("{config:#}\n")).map(|()| path)
}
