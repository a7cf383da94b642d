//! A Python process that runs users' code.
//!
//! Each message is a line of JSON, on a socket that is its standard input, since that code prints to its
//! standard output.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use serde_json::Value;
use tenfoot_core::{Cancel, Error, Result};

pub struct Process {
    child: Child,
    socket: BufReader<UnixStream>,
    line: Vec<u8>,
}

impl Process {
    pub fn start(command: &mut Command) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair().map_err(Error::internal)?;
        let child = command
            // Sets then have the same order every time.
            .env("PYTHONHASHSEED", "0")
            .stdin(OwnedFd::from(theirs))
            .process_group(0)
            .spawn();
        // The command would keep the other end open.
        command.stdin(std::process::Stdio::null());
        let failed =
            |cause| Error::config(format!("cannot run {}: {cause}", command.get_program().display()));
        Ok(Self { child: child.map_err(failed)?, socket: BufReader::new(ours), line: Vec::new() })
    }

    /// If it has died, `receive` will say so.
    pub fn send(&self, message: &Value) {
        let _ = self.socket.get_ref().write_all(format!("{message}\n").as_bytes());
    }

    /// Tells it that nothing more will be sent.
    pub fn hang_up(&self) {
        let _ = self.socket.get_ref().shutdown(Shutdown::Write);
    }

    /// The inner error says why the process is of no more use.
    pub fn receive(&mut self, limit: Duration, cancel: &Cancel) -> Result<Result<Vec<u8>, String>> {
        let deadline = cancel.within(limit);
        while let Some(slice) = deadline.next_slice()? {
            self.socket.get_ref().set_read_timeout(Some(slice)).map_err(Error::internal)?;
            match self.socket.read_until(b'\n', &mut self.line) {
                Ok(_) if self.line.ends_with(b"\n") => return Ok(Ok(std::mem::take(&mut self.line))),
                // A child that it forked may keep the socket open after its death.
                Err(cause) if cause.kind() == ErrorKind::WouldBlock && !self.has_ended() => {}
                _ => return Ok(Err("it ended Python".into())),
            }
        }
        Ok(Err(format!("it hung: no answer within {} s", limit.as_secs_f64())))
    }

    pub fn has_ended(&self) -> bool {
        self.has_succeeded().is_some()
    }

    /// `None` while it runs. It is left unreaped, so that the id of its group stays its own.
    pub fn has_succeeded(&self) -> Option<bool> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let status = waitid(WaitId::Pid(Pid::from_child(&self.child)), options);
        status.map_or(Some(false), |status| status.map(|status| status.exit_status() == Some(0)))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Its group, so that nothing that the user's code started is left behind.
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}
