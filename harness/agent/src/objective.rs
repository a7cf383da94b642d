//! An objective in English, carried to a verdict that rests on what Tenfoot itself saw.

use std::fmt::{self, Display};
use std::ops::ControlFlow;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tenfoot_core::{Cancel, Error, Result};

use crate::conversation::{Conversation, Job, Limits, Onlooker};
use crate::reply::Reply;
use crate::tools::{Condition, Definition, Tool, definitions, parse};
use crate::{Llm, Proof, Toolbox, Usage};

pub(crate) const LONGEST_PROMPT: usize = 20_000;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Ending {
    /// End the run. Every verdict but gave_up needs an assert on the final screen first.
    Finish {
        /// passed or failed for a test, answer for a question, and gave_up if you cannot tell.
        verdict: Verdict,
        /// The answer, or the reason.
        message: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Failed,
    Answer,
    GaveUp,
}

#[derive(Debug, Clone, Serialize)]
pub struct Assertion {
    pub text: String,
    pub is: Condition,
    pub held: bool,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub verdict: Verdict,
    /// The model's words, or Tenfoot's reason for giving up.
    pub message: String,
    /// Those on the final screen, as Tenfoot found them when the model finished.
    pub assertions: Vec<Assertion>,
    pub steps: Vec<String>,
    pub usage: Usage,
    /// Only a run that passed or answered is saved.
    pub saved: Option<Proof>,
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let verdict = match self.verdict {
            Verdict::Passed => "PASSED",
            Verdict::Failed => "FAILED",
            Verdict::Answer => "ANSWER",
            Verdict::GaveUp => "GAVE UP",
        };
        writeln!(f, "{verdict}: {}", self.message)?;
        for Assertion { text, is, held } in &self.assertions {
            let state = match (is, held) {
                (Condition::Shown, true) | (Condition::NotShown, false) => "is on the screen",
                (Condition::Shown, false) | (Condition::NotShown, true) => "is not on the screen",
                (Condition::Focused, true) => "has the focus",
                (Condition::Focused, false) => "does not have the focus",
            };
            writeln!(
                f,
                "  Checked by Tenfoot: {text:?} {state}{}",
                if *held { "" } else { ", against the assertion" }
            )?;
        }
        match &self.saved {
            Some(Proof { path, failure: None }) => {
                writeln!(f, "  Saved {}, which passed its replay", path.display())?
            }
            Some(Proof { path, failure: Some(output) }) => {
                writeln!(f, "{output}\n  Saved {}, which FAILED its replay", path.display())?
            }
            None => {}
        }
        write!(f, "  {} steps, {}", self.steps.len(), self.usage)
    }
}

struct Objective<'a> {
    words: &'a str,
    toolbox: &'a mut Toolbox,
    /// Those since the last act, and how many acts there had been.
    asserted: (Vec<Assertion>, usize),
}

pub(crate) fn check_prompt(prompt: &str) -> Result<()> {
    let is_sound = !prompt.trim().is_empty() && prompt.len() <= LONGEST_PROMPT;
    is_sound.ok_or_else(|| Error::invalid(format!("say what to do, in 1 to {LONGEST_PROMPT} bytes")))
}

/// A run that is to be saved begins where its test will.
pub fn pursue(
    objective: &str,
    toolbox: &mut Toolbox,
    llm: &Llm,
    limits: Limits,
    save: Option<&Path>,
    onlooker: &dyn Onlooker,
    cancel: &Cancel,
) -> Result<Report> {
    check_prompt(objective)?;
    save.map(Proof::check_path).transpose()?;
    if save.is_some() || !toolbox.setup.instructions.start.is_empty() {
        toolbox.go_to_the_start(cancel)?;
    }
    let words = &toolbox.mask(objective);
    let (mut job, mut conversation) = (
        Objective { words, toolbox, asserted: Default::default() },
        Conversation::new(llm, limits, onlooker),
    );
    let (verdict, message) =
        conversation.run(&mut job, cancel)?.unwrap_or_else(|reason| (Verdict::GaveUp, reason));
    let Objective { toolbox, asserted: (mut assertions, _), .. } = job;
    assertions.retain(|_| verdict != Verdict::GaveUp);
    assertions.iter_mut().for_each(|assertion| assertion.text = toolbox.mask(&assertion.text));
    let prove = |path: &Path| {
        onlooker.note(&format!("Replaying {}", path.display()));
        let tests: Vec<_> =
            toolbox.journal.tests(words).iter().map(|test| toolbox.trace().secrecy().mask(test)).collect();
        Proof::save(&tests, path, toolbox, cancel)
    };
    Ok(Report {
        verdict,
        // It is printed, so it must not pass for a line of Tenfoot's or steer the terminal.
        message: toolbox.mask(&message).replace(char::is_control, " "),
        assertions,
        steps: conversation.steps,
        usage: conversation.usage,
        saved: save
            .filter(|_| matches!(verdict, Verdict::Passed | Verdict::Answer))
            .map(prove)
            .transpose()?,
    })
}

impl Objective<'_> {
    fn on_this_screen(&mut self) -> &mut Vec<Assertion> {
        if self.asserted.1 != self.toolbox.journal.acts {
            self.asserted = (Vec::new(), self.toolbox.journal.acts);
        }
        &mut self.asserted.0
    }

    /// What stands in the way of a verdict. The screen may have changed by itself, so it is checked again.
    fn objection(&mut self, verdict: Verdict, cancel: &Cancel) -> Result<Option<&'static str>> {
        let mut assertions = self.on_this_screen().clone();
        for assertion in &mut assertions {
            assertion.held = self.toolbox.holds(&assertion.text, assertion.is, cancel)?;
        }
        let objection = match assertions.last() {
            None => Some("Not accepted: assert what on this screen shows that, and then finish."),
            Some(_) if verdict == Verdict::Failed => None,
            Some(last) if !last.held => Some("Not accepted: your last assertion does not hold."),
            Some(_) if !assertions.iter().any(|one| one.held && one.is != Condition::NotShown) => Some(
                "Not accepted: also assert something that is there, since a blank screen lacks everything.",
            ),
            Some(_) => None,
        };
        self.asserted.0 = assertions;
        Ok(objection)
    }
}

impl Job for Objective<'_> {
    type Outcome = (Verdict, String);

    fn system(&self) -> String {
        concat!(include_str!("prompts/tools.txt"), "\n", include_str!("prompts/objective.txt")).into()
    }

    fn tools(&self) -> Vec<Definition> {
        [self.toolbox.definitions(), definitions::<Ending>()].concat()
    }

    fn opening(&mut self, cancel: &Cancel) -> Result<String> {
        Ok(format!(
            "Objective: {}\n{}\n{}",
            self.words,
            self.toolbox.briefing()?,
            self.toolbox.use_tool(&Tool::Look {}, cancel)?
        ))
    }

    fn call(
        &mut self,
        name: &str,
        arguments: Value,
        cancel: &Cancel,
    ) -> Result<ControlFlow<Self::Outcome, Reply>> {
        if name == "finish" {
            let Ending::Finish { verdict, message } = parse(name, arguments, &self.tools())?;
            let objection = if verdict == Verdict::GaveUp { None } else { self.objection(verdict, cancel)? };
            return Ok(objection.map_or(ControlFlow::Break((verdict, message)), |why| {
                ControlFlow::Continue(Reply::failed(why))
            }));
        }
        let tool = parse(name, arguments, &self.tools())?;
        let reply = self.toolbox.use_tool(&tool, cancel)?;
        if let Tool::Assert { text, is } | Tool::WaitFor { text, is, .. } = tool
            && tenfoot_navigate::is_checkable(&text)
        {
            let assertions = self.on_this_screen();
            assertions.retain(|earlier| (&earlier.text, earlier.is) != (&text, is));
            assertions.push(Assertion { text, is, held: reply.ok });
        }
        Ok(ControlFlow::Continue(reply))
    }

    fn mask(&self, text: &str) -> String {
        self.toolbox.mask(text)
    }
}
