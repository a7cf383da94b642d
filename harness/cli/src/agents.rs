//! What the commands for language models share.

use std::io::{Write, stderr, stdin};
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use tenfoot_agent::{Api, Limits, Llm, Onlooker, Setup, Toolbox};
use tenfoot_core::{Cancel, Error, Result};
use tenfoot_device::Selection;

use crate::Python;
use crate::options::{DeviceOptions, by_name, holder};
use crate::output::note;

#[derive(Args)]
#[command(next_help_heading = "What agents may do")]
pub struct RuleOptions {
    /// A label that may be selected though it buys, deletes or resets.
    #[arg(long, value_name = "LABEL")]
    allow: Vec<String>,
    /// The name of a secret that may be typed. The model never sees its value.
    #[arg(long, value_name = "NAME")]
    secret: Vec<String>,
    /// A crawl's instructions, for their `start`, `avoid`, `allow` and `language`.
    #[arg(long, value_name = "FILE")]
    instructions: Option<PathBuf>,
}

impl RuleOptions {
    pub fn setup(&self, selection: Selection, python: &Python) -> Result<Setup> {
        Setup::new(
            selection,
            python.executable.clone(),
            self.instructions.as_deref(),
            &self.allow,
            self.secret.clone(),
        )
    }

    pub fn toolbox(
        &self,
        device: &DeviceOptions,
        command: &str,
        python: &Python,
        cancel: &Cancel,
    ) -> Result<Toolbox> {
        let (setup, device) = (self.setup(device.selection(), python)?, device.open(cancel)?);
        device.lease(&holder(command), cancel)?;
        Toolbox::new(device.into(), setup, Arc::default(), cancel)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct ModelOptions {
    /// Its name, in place of TENFOOT_MODEL.
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// anthropic or openai [default: the one whose key or base URL is in the environment].
    #[arg(long, value_parser = by_name::<Api>)]
    api: Option<Api>,
    /// Give up after this many tool calls.
    #[arg(long, value_name = "COUNT", default_value_t = 40)]
    steps: usize,
    /// Give up after this long.
    #[arg(long, default_value_t = 15.0)]
    minutes: f64,
    /// Give up after this many tokens, in and out.
    #[arg(long, value_name = "COUNT", default_value_t = 500_000)]
    tokens: u64,
    /// Replace the history by a list of its steps when it has grown by this many tokens.
    #[arg(long, value_name = "COUNT", default_value_t = 12_000)]
    history: u64,
    /// Ask before each step.
    #[arg(long)]
    ask: bool,
}

impl ModelOptions {
    pub fn llm(&self) -> Result<Llm> {
        Llm::new(self.api, self.model.clone())
    }

    pub fn limits(&self) -> Limits {
        Limits { steps: self.steps, minutes: self.minutes, tokens: self.tokens, history: self.history }
    }
}

impl Onlooker for ModelOptions {
    fn note(&self, line: &str) {
        note(line.replace(char::is_control, " "));
    }

    fn permits(&self, call: &str) -> Result<bool> {
        if !self.ask {
            return Ok(true);
        }
        let _ = write!(stderr(), "{call}\nDo this? [y/N] ");
        let answer = stdin().lines().next().and_then(Result::ok);
        let answer = answer.ok_or_else(|| Error::config("there is nobody to answer --ask"))?;
        Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
    }
}
