//! Runs tests in another process, on a device that is lent to it.

use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use serde::Serialize;
use tenfoot_core::{Cancel, Error, Result};

use crate::Toolbox;

const LONGEST_RUN: Duration = Duration::from_secs(600);
/// The end of the output has the failures.
const MOST_OUTPUT: usize = 6000;

pub struct Run {
    pub has_passed: bool,
    pub output: String,
}

pub fn run(mut command: Command, cancel: &Cancel) -> Result<Run> {
    let program = PathBuf::from(command.get_program());
    let failed = |cause| Error::file(&program, cause);
    let (mut reader, writer) = std::io::pipe().map_err(failed)?;
    command.stdin(Stdio::null()).stdout(writer.try_clone().map_err(failed)?).stderr(writer).process_group(0);
    let mut child = command.spawn().map_err(failed)?;
    drop(command);
    let tail = std::thread::spawn(move || {
        let (mut tail, mut piece) = (Vec::new(), [0; 4096]);
        while let Ok(length @ 1..) = reader.read(&mut piece) {
            tail.extend(&piece[..length]);
            tail.drain(..tail.len().saturating_sub(MOST_OUTPUT));
        }
        tail
    });
    let deadline = cancel.within(LONGEST_RUN);
    while child.try_wait().map_err(failed)?.is_none()
        && let Ok(Some(slice)) = deadline.next_slice()
    {
        std::thread::sleep(slice);
    }
    let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    let status = child.wait().map_err(failed)?;
    cancel.check()?;
    let output = String::from_utf8_lossy(&tail.join().unwrap_or_default())
        .replace(|c: char| c.is_control() && c != '\n', " ");
    let note = if deadline.remaining().is_none() { "\nIt took too long, and was stopped." } else { "" };
    Ok(Run { has_passed: status.success(), output: output + note })
}

#[derive(Debug, Serialize)]
pub struct Proof {
    pub path: PathBuf,
    /// Why the replay failed, if it did. The file is kept all the same.
    pub failure: Option<String>,
}

impl Proof {
    /// Refuses before any tokens are spent.
    pub fn check_path(path: &Path) -> Result<()> {
        let folder = path.parent().filter(|folder| !folder.is_empty());
        match () {
            _ if path.extension() != Some("py".as_ref()) => {
                Err(Error::file(path, "a test's name ends in .py"))
            }
            _ if path.symlink_metadata().is_ok() => Err(Error::file(path, "it exists already")),
            _ => folder.map_or(Ok(()), std::fs::create_dir_all).map_err(|cause| Error::file(path, cause)),
        }
    }

    /// Saves the first of these tests that passes, or else the first.
    pub fn save(tests: &[String], path: &Path, toolbox: &Toolbox, cancel: &Cancel) -> Result<Self> {
        let failed = |cause| Error::file(path, cause);
        std::fs::File::create_new(path)
            .and_then(|mut file| file.write_all(tests[0].as_bytes()))
            .map_err(failed)?;
        let mut failure = None;
        for test in tests {
            std::fs::write(path, test).map_err(failed)?;
            let run = toolbox.replay(path, cancel)?;
            if run.has_passed {
                return Ok(Self { path: path.into(), failure: None });
            }
            failure.get_or_insert(run.output);
        }
        std::fs::write(path, &tests[0]).map_err(failed).map(|()| Self { path: path.into(), failure })
    }
}

impl Toolbox {
    fn replay(&self, test: &Path, cancel: &Cancel) -> Result<Run> {
        let (results, selection) = (tempfile::tempdir().map_err(Error::internal)?, &self.setup.selection);
        let mut command = Command::new(&self.setup.python);
        command.args(["-B", "-m", "tenfoot", "run", "--results"]).arg(results.path());
        command.args(selection.config.iter().flat_map(|path| ["--config".as_ref(), path.as_os_str()]));
        command.arg(std::path::absolute(test).map_err(Error::internal)?);
        match &self.fresh_desktop {
            Some(name) => command.env("TENFOOT_DEVICE", name),
            None => command.envs(self.guest_variables()),
        };
        let run = run(command, cancel);
        self.guarded.release_keys()?;
        run.map(|run| Run { output: self.mask(&run.output), ..run })
    }

    pub(crate) fn guest_variables(&self) -> [(&'static str, String); 2] {
        [
            ("TENFOOT_URL", self.loan.url()),
            ("TENFOOT_DEVICE", self.setup.selection.device.clone().unwrap_or_default()),
        ]
    }
}
