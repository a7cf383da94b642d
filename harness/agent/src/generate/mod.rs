//! A model writes Page Objects and tests, and mends them until they pass.

mod files;
mod sandbox;

use std::fmt::{self, Display};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tenfoot_core::{Cancel, Error, Result};
use tenfoot_device::Trace;

pub use files::UNREAD;
pub use sandbox::Sandbox;

use crate::conversation::{Conversation, Job, Limits, Onlooker};
use crate::discretion::Discretion;
use crate::objective::check_prompt;
use crate::reply::Reply;
use crate::runner::{Run, run};
use crate::tools::{Definition, Tool, definitions, parse};
use crate::{Llm, Toolbox, Usage};
use files::{Folder, NewFile};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Writing {
    /// Write whole Python files, or replace your earlier ones. All your tests are then run.
    CreateFiles { files: Vec<NewFile> },
    /// Stop, if the tests cannot be made to pass honestly.
    GiveUp { reason: String },
}

#[derive(Serialize)]
pub struct Report {
    pub passed: bool,
    /// Why it stopped, if they did not pass.
    pub reason: Option<String>,
    pub files: Vec<PathBuf>,
    pub rounds: usize,
    /// The end of the last round's output.
    pub output: String,
    pub usage: Usage,
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.reason {
            None => {
                writeln!(f, "PASSED in round {}. Read the files before you run them yourself.", self.rounds)?
            }
            Some(reason) => writeln!(f, "{}\nGAVE UP: {reason}", self.output)?,
        }
        self.files.iter().try_for_each(|file| writeln!(f, "  Wrote {}", file.display()))?;
        write!(f, "  {}", self.usage)
    }
}

pub struct Generation<'a> {
    prompt: &'a str,
    /// With none, the tests start a desktop program of the model's own.
    toolbox: Option<Toolbox>,
    sandbox: Sandbox,
    folder: Folder,
    most_rounds: usize,
    rounds: usize,
    output: String,
    /// For masking when there is no toolbox.
    trace: Trace,
}

impl<'a> Generation<'a> {
    pub fn new(
        prompt: &'a str,
        out: &Path,
        toolbox: Option<Toolbox>,
        sandbox: Sandbox,
        most_rounds: usize,
    ) -> Result<Self> {
        check_prompt(prompt)?;
        let trace = Trace::default();
        Discretion::new(out, &[], &trace)?;
        Ok(Self {
            prompt,
            toolbox,
            sandbox,
            folder: Folder::open(out)?,
            most_rounds,
            rounds: 0,
            output: String::new(),
            trace,
        })
    }

    pub fn run(
        mut self,
        llm: &Llm,
        limits: Limits,
        onlooker: &dyn Onlooker,
        cancel: &Cancel,
    ) -> Result<Report> {
        let mut conversation = Conversation::new(llm, limits, onlooker);
        let reason = conversation.run(&mut self, cancel)?.flatten().err();
        Ok(Report {
            passed: reason.is_none(),
            reason: reason.map(|reason| self.mask(&reason).replace(char::is_control, " ")),
            files: self.folder.written.keys().map(|path| self.folder.path.join(path)).collect(),
            rounds: self.rounds,
            output: self.output,
            usage: conversation.usage,
        })
    }

    /// Runs copies of the files, so that the tests see nothing else of the user's folder.
    fn test(&self, cancel: &Cancel) -> Result<Run> {
        let stage = tempfile::tempdir().map_err(Error::internal)?;
        let pack = stage.path().join("pack");
        let mut copies = Folder::open(&pack)?;
        let files = self
            .folder
            .written
            .iter()
            .map(|(path, content)| NewFile { path: path.clone(), content: content.clone() });
        copies.write(files.collect())?;
        std::fs::write(pack.join("tenfoot.yaml"), "results: {video: false}\n").map_err(Error::internal)?;
        if let Some(profile) =
            self.toolbox.as_ref().map(|toolbox| &toolbox.settings.profile).filter(|path| path.exists())
        {
            std::fs::copy(profile, pack.join("tenfoot-profile.json"))
                .map_err(|cause| Error::file(profile, cause))?;
        }
        let mut command = self.sandbox.command(&pack, self.toolbox.as_ref());
        command
            .args(["-B", "-m", "tenfoot", "run", "--results"])
            .arg(self.sandbox.scratch(stage.path()).join("results"));
        command.args([".", "-q", "--tb=short", "-p", "no:cacheprovider"]);
        let run = run(command, cancel);
        self.toolbox.iter().try_for_each(|toolbox| toolbox.guarded.release_keys())?;
        run
    }

    fn checks_something(&self) -> bool {
        let is_a_test = |path: &str| path.rsplit('/').next().is_some_and(|name| name.starts_with("test_"));
        let checks = |code: &str| ["assert ", "expect("].iter().any(|word| code.contains(word));
        self.folder.written.iter().any(|(path, code)| is_a_test(path) && checks(code))
    }
}

impl Job for Generation<'_> {
    type Outcome = Result<(), String>;

    fn system(&self) -> String {
        let place = self
            .toolbox
            .as_ref()
            .map_or(include_str!("../prompts/desktop.txt"), |_| include_str!("../prompts/tools.txt"));
        format!("{place}\n{}", include_str!("../prompts/generate.txt"))
    }

    fn tools(&self) -> Vec<Definition> {
        let looking = self.toolbox.iter().flat_map(Toolbox::definitions);
        // The tests will have neither the pack's Page Objects nor its model.
        looking
            .filter(|tool| !["call", "goto_screen"].contains(&tool.name.as_str()))
            .chain(definitions::<Writing>())
            .collect()
    }

    fn opening(&mut self, cancel: &Cancel) -> Result<String> {
        let screen =
            self.toolbox.as_mut().map(|toolbox| toolbox.use_tool(&Tool::Look {}, cancel)).transpose()?;
        let mut parts = vec![format!("Task: {}", self.prompt)];
        parts.extend(screen.map(|screen| screen.to_string()));
        parts.extend(self.folder.written.iter().map(|(path, code)| format!("You wrote {path}:\n{code}")));
        parts.extend((self.rounds > 0).then(|| {
            Reply { seen: self.output.clone(), ..Reply::failed("The last run failed.") }.to_string()
        }));
        Ok(self.mask(&parts.join("\n\n")))
    }

    fn call(
        &mut self,
        name: &str,
        arguments: Value,
        cancel: &Cancel,
    ) -> Result<ControlFlow<Self::Outcome, Reply>> {
        let (tools, is_writing) =
            (self.tools(), definitions::<Writing>().iter().any(|tool| tool.name == name));
        if let Some(toolbox) = self.toolbox.as_mut().filter(|_| !is_writing) {
            return toolbox.use_tool(&parse(name, arguments, &tools)?, cancel).map(ControlFlow::Continue);
        }
        match parse(name, arguments, &tools)? {
            Writing::GiveUp { reason } => return Ok(ControlFlow::Break(Err(reason))),
            Writing::CreateFiles { files } => self.folder.write(files)?,
        }
        if !self.checks_something() {
            return Ok(ControlFlow::Continue(Reply::done(
                "Written. Nothing is run until a test_*.py file has an assertion.",
            )));
        }
        let Run { has_passed, output } = self.test(cancel)?;
        (self.rounds, self.output) = (self.rounds + 1, self.mask(&output));
        Ok(match has_passed {
            true => ControlFlow::Break(Ok(())),
            false if self.rounds >= self.most_rounds => {
                ControlFlow::Break(Err(format!("the tests still failed in round {}", self.rounds)))
            }
            false => ControlFlow::Continue(Reply {
                seen: self.output.clone(),
                ..Reply::failed("Written, but the tests failed.")
            }),
        })
    }

    fn mask(&self, text: &str) -> String {
        self.toolbox.as_ref().map_or_else(|| self.trace.secrecy().mask(text), |toolbox| toolbox.mask(text))
    }
}
