//! A remote or a power switch that is another program. `docs/remotes.md` has the protocol.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use tenfoot_core::{Error, Key, NameKind, Result};

use crate::{App, Context, Fault, Power, Remote, Uri};

const ANSWER_WITHIN: Duration = Duration::from_secs(15);
const EXIT_WITHIN: Duration = Duration::from_secs(2);
const LONGEST_LINE: u64 = 64 << 10;
const MOST_APPS: usize = 10_000;

static PYTHON: OnceLock<PathBuf> = OnceLock::new();

/// Names the Python that has the `tenfoot` package, in place of `python3`.
pub fn set_python(executable: PathBuf) {
    let _ = PYTHON.set(executable);
}

pub struct Subprocess {
    program: PathBuf,
    arguments: Vec<OsString>,
    /// Passed in the environment, where other users cannot read them.
    options: Vec<(String, String)>,
    folder: PathBuf,
    context: Context,
    running: Option<Running>,
}

struct Running {
    child: Child,
    lines: Receiver<String>,
}

/// What follows `ok`, and the apps that came before it.
type Reply = (String, Vec<App>);

impl Subprocess {
    /// The command is split into words as a shell would, but no shell runs it.
    pub fn of_the_user(command: &str, context: &Context) -> Result<Self> {
        let words = shlex::split(command).unwrap_or_default();
        let [program, arguments @ ..] = &words[..] else {
            return Err(Error::invalid(
                "an exec URI has the form exec:PROGRAM [ARGUMENT…], with every quote closed",
            ));
        };
        Ok(Self {
            program: if program.contains('/') { context.folder.join(program) } else { program.into() },
            arguments: arguments.iter().map(OsString::from).collect(),
            options: Vec::new(),
            folder: context.folder.clone(),
            context: context.clone(),
            running: None,
        })
    }

    pub fn on_a_library(uri: Uri, context: &Context) -> Self {
        Self {
            program: PYTHON.get().cloned().unwrap_or("python3".into()),
            arguments: ["-m", "tenfoot._remotes", &uri.scheme, &uri.address].map(OsString::from).into(),
            options: uri.options.into_iter().collect(),
            // Python would let the working folder's files hide the libraries.
            folder: "/".into(),
            context: context.clone(),
            running: None,
        }
    }

    fn start(&self) -> Result<Running, Fault> {
        let mut command = Command::new(&self.program);
        for (name, value) in &self.options {
            command.env(format!("TENFOOT_OPTION_{}", name.to_uppercase()), self.context.reveal(value)?);
        }
        // In a group of its own it outlives Ctrl-C, and so can still release a key.
        command.args(&self.arguments).current_dir(&self.folder).process_group(0);
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.map_err(|cause| {
            Fault::Peer(format!(
                "cannot start {}: {cause}. Check its path, its #! line, and that it is executable",
                self.program.display()
            ))
        })?;
        let mut output = BufReader::new(child.stdout.take().ok_or_else(|| Error::internal("no pipe"))?);
        let (sender, lines) = mpsc::sync_channel(64);
        std::thread::spawn(move || {
            let mut line = Vec::new();
            while output
                .by_ref()
                .take(LONGEST_LINE)
                .read_until(b'\n', &mut line)
                .is_ok_and(|length| length > 0)
                && sender.send(String::from_utf8_lossy(&line).trim_end().to_owned()).is_ok()
            {
                line.clear();
            }
        });
        Ok(Running { child, lines })
    }

    /// `subject` is the key or the app that the program may not know.
    fn ask(&mut self, request: &str, subject: Option<(NameKind, &str)>) -> Result<Reply, Fault> {
        let alive = self.running.take().and_then(|mut running| running.is_listening().then_some(running));
        let mut running = alive.map_or_else(|| self.start(), Ok)?;
        let (verdict, rest, apps) = running.exchange(request)?;
        self.running = Some(running);
        match (verdict.as_str(), subject) {
            ("ok", _) => Ok((rest, apps)),
            ("unknown", Some((kind, name))) => {
                Err(Error::unknown(kind, name, rest.split_whitespace()).into())
            }
            ("unsupported", _) => Err(Fault::Unable),
            ("unknown", None) => Err(Fault::peer("it does not know that name")),
            _ if rest.is_empty() => Err(Fault::peer("the program answered `error`, and gave no cause")),
            _ => Err(Fault::Peer(rest)),
        }
    }

    fn send(&mut self, verb: &str, key: &Key) -> Result<(), Fault> {
        self.ask(&format!("{verb} {key}"), Some((NameKind::Key, key.as_str()))).map(drop)
    }
}

impl Running {
    /// Also drops whatever it said unasked, which must not pass for the next answer.
    fn is_listening(&mut self) -> bool {
        self.lines.try_iter().take(MOST_APPS).count();
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Returns the answer's first word, the rest of it, and any apps.
    fn exchange(&mut self, request: &str) -> Result<(String, String, Vec<App>), Fault> {
        // A program that has gone is reported below, with its exit status.
        let _ = self.child.stdin.as_mut().map(|input| input.write_all(format!("{request}\n").as_bytes()));
        let (until, mut apps) = (Instant::now() + ANSWER_WITHIN, Vec::new());
        while let Some(left) = until.checked_duration_since(Instant::now()) {
            let line = match self.lines.recv_timeout(left) {
                Ok(line) => line,
                Err(RecvTimeoutError::Timeout) => break,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Fault::in_doubt(format!(
                        "the program ended without answering ({})",
                        self.end()
                    )));
                }
            };
            match line.split_once(' ').unwrap_or((&line, "")) {
                (verdict @ ("ok" | "unknown" | "unsupported" | "error"), rest) => {
                    return Ok((verdict.into(), rest.into(), apps));
                }
                ("app", app) if apps.len() < MOST_APPS => {
                    let (id, name) = app.split_once('\t').unwrap_or((app, app));
                    apps.push(App { id: id.into(), name: name.into() });
                }
                _ => {}
            }
        }
        let seconds = ANSWER_WITHIN.as_secs();
        Err(Fault::in_doubt(format!("no answer within {seconds} s (does the program flush its output?)")))
    }

    /// Closes its input, and kills it if that does not end it.
    fn end(&mut self) -> String {
        drop(self.child.stdin.take());
        let until = Instant::now() + EXIT_WITHIN;
        while matches!(self.child.try_wait(), Ok(None)) {
            if Instant::now() > until {
                let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
                break;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        self.child.wait().map_or_else(|cause| cause.to_string(), |status| status.to_string())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.end();
    }
}

impl Remote for Subprocess {
    fn press(&mut self, key: &Key) -> Result<(), Fault> {
        self.send("press", key)
    }

    fn key_down(&mut self, key: &Key) -> Result<(), Fault> {
        self.send("down", key)
    }

    fn key_up(&mut self, key: &Key) -> Result<(), Fault> {
        self.send("up", key)
    }

    fn probe(&mut self) -> Result<String, Fault> {
        match self.ask("probe", None) {
            Ok((found, _)) if !found.is_empty() => Ok(found),
            Ok(_) | Err(Fault::Unable) => Ok("the program answers".into()),
            Err(fault) => Err(fault),
        }
    }

    fn apps(&mut self) -> Result<Vec<App>, Fault> {
        Ok(self.ask("apps", None)?.1)
    }

    fn launch(&mut self, id: &str) -> Result<(), Fault> {
        self.ask(&format!("launch {id}"), Some((NameKind::App, id))).map(drop)
    }

    fn set_text(&mut self, text: &str) -> Result<(), Fault> {
        self.ask(&format!("text {text}"), None).map(drop)
    }

    fn patience(&self) -> Duration {
        ANSWER_WITHIN + EXIT_WITHIN * 2
    }
}

impl Power for Subprocess {
    fn switch(&mut self, on: bool) -> Result<(), Fault> {
        self.ask(if on { "power on" } else { "power off" }, None).map(drop)
    }

    fn state(&mut self) -> Result<Option<bool>, Fault> {
        match self.ask("power status", None)?.0.as_str() {
            "on" => Ok(Some(true)),
            "off" => Ok(Some(false)),
            other => Err(Fault::Peer(format!("expected `ok on` or `ok off`, not `ok {other:.40}`"))),
        }
    }
}
