use std::path::PathBuf;

use clap::Args;
use tenfoot_agent::objective::{Verdict, pursue};
use tenfoot_core::{Cancel, Result};

use crate::agents::{ModelOptions, RuleOptions};
use crate::options::DeviceOptions;
use crate::output::Output;
use crate::{BROKEN, DEVICE_FAILED, Python};

/// Have a language model carry out an objective, or answer a question.
#[derive(Args)]
pub struct Agent {
    objective: String,
    /// Start from the home screen, write the run as a test, and replay it.
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    rules: RuleOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

impl Agent {
    pub fn run(&self, python: &Python, cancel: &Cancel) -> Result<i32> {
        let llm = self.model.llm()?;
        let toolbox = &mut self.rules.toolbox(&self.device, "agent", python, cancel)?;
        let report = pursue(
            &self.objective,
            toolbox,
            &llm,
            self.model.limits(),
            self.save.as_deref(),
            &self.model,
            cancel,
        )?;
        self.output.report(&report, &report);
        Ok(match report.verdict {
            _ if report.saved.is_some_and(|proof| proof.failure.is_some()) => BROKEN,
            Verdict::Passed | Verdict::Answer => 0,
            Verdict::Failed => DEVICE_FAILED,
            Verdict::GaveUp => BROKEN,
        })
    }
}
