use clap::Args;
use tenfoot_agent::{Desk, Format, mcp, schemas};
use tenfoot_core::{Cancel, Result};

use crate::Python;
use crate::agents::RuleOptions;
use crate::options::{DeviceOptions, by_name};
use crate::output::say;

/// Serve the tools for language models over MCP, on standard input and output.
#[derive(Args)]
pub struct Mcp {
    /// Only print the tools as function-calling schemas: anthropic or openai.
    #[arg(long, value_name = "API", value_parser = by_name::<Format>)]
    schemas: Option<Format>,
    #[command(flatten)]
    rules: RuleOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

impl Mcp {
    pub fn run(&self, python: &Python, cancel: &Cancel) -> Result<i32> {
        if let Some(format) = self.schemas {
            say(format!("{:#}", serde_json::Value::from(schemas(format))));
            return Ok(0);
        }
        let selection = self.device.selection();
        let setup = self.rules.setup(selection.clone(), python)?;
        let desk = Desk::new(move |_, cancel| selection.open(cancel));
        desk.add("the device", setup);
        mcp::on_stdio(desk, cancel).map(|()| 0)
    }
}
