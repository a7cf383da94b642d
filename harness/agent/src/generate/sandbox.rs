//! Where a model's code runs: under bubblewrap, with the device's socket and nothing else of the user's.

use std::path::{Path, PathBuf};
use std::process::Command;

use tenfoot_core::{Cancel, Error, Result};

use crate::Toolbox;
use crate::runner::run;

/// Programs, libraries and their settings. The rest of `/etc` may have passwords.
#[rustfmt::skip]
const SYSTEM: &[&str] = &[
    "/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache", "/etc/passwd",
    "/etc/group", "/etc/localtime", "/var/cache/fontconfig",
];
const WORK: &str = "/tenfoot/work";
const SOCKET: &str = "/tenfoot/device";
const MOST_SCRATCH_BYTES: &str = "536870912";

pub struct Sandbox {
    python: PathBuf,
    /// The folders of Python and its packages. `None` if the user has said to do without a sandbox.
    libraries: Option<Vec<PathBuf>>,
}

impl Sandbox {
    pub fn none(python: &Path) -> Self {
        Self { python: python.into(), libraries: None }
    }

    /// Fails if bubblewrap does not work here.
    pub fn new(python: &Path, cancel: &Cancel) -> Result<Self> {
        let mut ask = Command::new(python);
        let folders = ask
            .args(["-m", "tenfoot._installation"])
            .current_dir("/")
            .output()
            .map_err(|cause| Error::file(python, cause))?;
        let (python, libraries) = serde_json::from_slice(&folders.stdout)
            .map_err(|_| Error::file(python, "it cannot import tenfoot"))?;
        let sandbox = Self { python, libraries: Some(libraries) };
        let mut trial = sandbox.command(Path::new("/usr"), None);
        trial.args(["-m", "tenfoot", "--version"]);
        let problem = match run(trial, cancel) {
            Ok(run) if run.has_passed => return Ok(sandbox),
            Ok(run) => run.output,
            Err(error) => cancel.check().map(|()| error.to_string())?,
        };
        Err(Error::config(format!(
            "a model's code runs only under bubblewrap, which failed: {}. Install the package bubblewrap, or pass \
             --no-sandbox to run that code with all your rights",
            problem.trim()
        )))
    }

    /// A folder that the code can write in, given one that is outside.
    pub(crate) fn scratch<'a>(&self, outside: &'a Path) -> &'a Path {
        if self.libraries.is_some() { Path::new("/tmp") } else { outside }
    }

    /// Python, in a folder that it can only read.
    pub(crate) fn command(&self, folder: &Path, device: Option<&Toolbox>) -> Command {
        let mut variables = device.map_or_default(|device| device.guest_variables().to_vec());
        let mut command =
            Command::new(self.libraries.as_ref().map_or(self.python.as_path(), |_| Path::new("bwrap")));
        let Some(libraries) = &self.libraries else {
            crate::llm::KEY_VARIABLES
                .iter()
                .fold(&mut command, Command::env_remove)
                .current_dir(folder)
                .envs(variables);
            return command;
        };
        command.args(
            "--unshare-all --cap-drop ALL --die-with-parent --new-session --proc /proc --dev /dev".split(' '),
        );
        command.args([
            "--size",
            MOST_SCRATCH_BYTES,
            "--tmpfs",
            "/tmp",
            "--perms",
            "1777",
            "--dir",
            "/tmp/.X11-unix",
        ]);
        for path in SYSTEM.iter().map(Path::new).chain(libraries.iter().map(PathBuf::as_path)) {
            command.arg("--ro-bind-try").args([path, path]);
        }
        if let Some(device) = device {
            command.arg("--ro-bind").arg(device.loan.socket()).arg(SOCKET);
            variables[0].1 = format!("unix:{SOCKET}");
        }
        let usual = [("PATH", "/usr/bin:/bin"), ("HOME", "/tmp"), ("LANG", "C.UTF-8")];
        for (name, value) in
            usual.into_iter().chain(variables.iter().map(|(name, value)| (*name, value.as_str())))
        {
            command.args(["--setenv", name, value]);
        }
        command
            .arg("--ro-bind")
            .arg(folder)
            .args([WORK, "--chdir", WORK, "--remount-ro", "/"])
            .arg(&self.python);
        // What bubblewrap itself is given can be read from inside, in /proc.
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
    }
}
