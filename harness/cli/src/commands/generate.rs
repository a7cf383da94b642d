use std::path::PathBuf;

use clap::Args;
use tenfoot_agent::generate::{Generation, Sandbox};
use tenfoot_core::{Cancel, Result};

use crate::agents::{ModelOptions, RuleOptions};
use crate::options::DeviceOptions;
use crate::output::Output;
use crate::{BROKEN, Python};

/// Have a language model write Page Objects and tests, and mend them until they pass.
///
/// With `--device desktop` it writes the program under test too.
#[derive(Args)]
pub struct Generate {
    prompt: String,
    /// The folder for its files. None that is there is replaced.
    #[arg(long, value_name = "DIR", default_value = "generated")]
    out: PathBuf,
    /// How many times the tests are run.
    #[arg(long, value_name = "COUNT", default_value_t = 4)]
    rounds: usize,
    /// Run the model's code with all your rights, rather than under bubblewrap.
    #[arg(long)]
    no_sandbox: bool,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    rules: RuleOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

impl Generate {
    pub fn run(&self, python: &Python, cancel: &Cancel) -> Result<i32> {
        let llm = self.model.llm()?;
        let sandbox = if self.no_sandbox {
            Sandbox::none(&python.executable)
        } else {
            Sandbox::new(&python.executable, cancel)?
        };
        let has_a_device = self.device.device.as_deref() != Some("desktop");
        let toolbox =
            has_a_device.then(|| self.rules.toolbox(&self.device, "generate", python, cancel)).transpose()?;
        let generation = Generation::new(&self.prompt, &self.out, toolbox, sandbox, self.rounds)?;
        let report = generation.run(&llm, self.model.limits(), &self.model, cancel)?;
        self.output.report(&report, &report);
        Ok(if report.passed { 0 } else { BROKEN })
    }
}
