//! The `tenfoot` command, for both the native binary and the wheel's entry point.

mod agents;
mod commands;
mod daemons;
mod options;
mod output;
mod suites;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::{Parser, Subcommand};
use signal_hook::consts::{SIGINT, SIGTERM};
use tenfoot_core::{Cancel, Error, Result, catch_panic};

use commands::{
    agent, check, demo, describe, doctor, explore, generate, init, ir, lab, match_image, mcp, model, monkey,
    navigate, ocr, pages, pair, power, press, report, run, screenshot, serve,
};
use output::Output;

const DEVICE_FAILED: i32 = 1;
const BROKEN: i32 = 2;
const INTERRUPTED: i32 = 130;

/// The Python that users' code runs in.
pub struct Python<'a> {
    pub executable: PathBuf,
    /// Calls a module of ours with a plan in JSON, and returns the exit code.
    pub run_module: &'a dyn Fn(&str, &str) -> Result<i32>,
}

impl Python<'_> {
    fn run(&self, module: &str, plan: &impl serde::Serialize) -> Result<i32> {
        (self.run_module)(module, &serde_json::to_string(plan).map_err(Error::invalid)?)
    }
}

/// Test set-top boxes and TVs as a viewer uses them: watch the picture, press keys on the remote.
#[derive(Parser)]
#[command(name = "tenfoot", bin_name = "tenfoot", version)]
#[command(after_help = "Exit codes: 0 passed, 1 the device failed, 2 the test or the rig is broken.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Demo),
    Init(init::Init),
    Doctor(doctor::Doctor),
    Run(run::Run),
    Report(report::Report),
    Check(check::Check),
    Pages(pages::Pages),
    Serve(serve::Serve),
    Lab(lab::LabCommand),
    Press(press::Press),
    Screenshot(screenshot::Screenshot),
    Match(match_image::MatchImage),
    Ocr(ocr::Ocr),
    Describe(describe::Describe),
    Goto(navigate::Goto),
    Type(navigate::Type),
    Explore(explore::Explore),
    Model(model::ModelCommand),
    Monkey(monkey::Monkey),
    Mcp(mcp::Mcp),
    Agent(agent::Agent),
    Generate(generate::Generate),
    Power(power::Power),
    Pair(pair::Pair),
    Ir(ir::Ir),
}

/// Returns the exit code.
pub fn main(arguments: impl IntoIterator<Item = OsString>, python: &Python) -> i32 {
    let command = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli.command,
        Err(usage) => {
            let _ = usage.print();
            return usage.exit_code();
        }
    };
    let text = Output::default();
    let (output, result) = match command {
        Command::Demo(command) => (text, catch_panic(|| command.run(python))),
        Command::Run(command) if command.spread.is_given() => {
            (text, interruptible(|cancel| command.run_spread(python, cancel)))
        }
        Command::Lab(command) => (command.output(), interruptible(|cancel| command.run(python, cancel))),
        Command::Run(command) => (text, catch_panic(|| command.run(python))),
        Command::Init(command) => (text, catch_panic(|| command.run())),
        Command::Report(command) => (command.output, catch_panic(|| command.run())),
        Command::Check(command) => (command.output, catch_panic(|| command.run(python))),
        Command::Pages(command) => (command.output, interruptible(|cancel| command.run(python, cancel))),
        Command::Serve(command) => (text, interruptible(|cancel| command.run(python, cancel))),
        Command::Mcp(command) => (text, interruptible(|cancel| command.run(python, cancel))),
        Command::Agent(command) => (command.output, interruptible(|cancel| command.run(python, cancel))),
        Command::Generate(command) => (command.output, interruptible(|cancel| command.run(python, cancel))),
        Command::Doctor(command) => (command.output, interruptible(|cancel| command.run(cancel))),
        Command::Press(command) => (command.output, interruptible(|cancel| command.run(cancel))),
        Command::Screenshot(command) => (command.output, interruptible(|cancel| command.run(cancel))),
        Command::Match(command) => (command.output, interruptible(|cancel| command.run(cancel))),
        Command::Ocr(command) => (command.output, interruptible(|cancel| command.run(cancel))),
        Command::Describe(command) => (command.output, interruptible(|cancel| command.run(cancel))),
        Command::Goto(command) => (command.output, interruptible(|cancel| command.run(cancel))),
        Command::Type(command) => (command.output, interruptible(|cancel| command.run(cancel))),
        Command::Explore(command) => (command.output, interruptible(|cancel| command.run(python, cancel))),
        Command::Model(command) => (command.output, catch_panic(|| command.run())),
        Command::Monkey(command) => (command.output, interruptible(|cancel| command.run(python, cancel))),
        Command::Power(command) => (command.output, interruptible(|cancel| command.run(cancel))),
        Command::Pair(command) => (text, catch_panic(|| command.run(python))),
        Command::Ir(command) => (command.output(), interruptible(|cancel| command.run(cancel))),
    };
    result.unwrap_or_else(|error| {
        output.error(&error);
        match error {
            Error::Cancelled => INTERRUPTED,
            Error::Navigation { .. } => DEVICE_FAILED,
            _ => BROKEN,
        }
    })
}

/// The first signal cancels the work, so that a held key is released; a second ends the process.
fn interruptible(work: impl FnOnce(&Cancel) -> Result<i32>) -> Result<i32> {
    let signalled = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_shutdown(signal, INTERRUPTED, signalled.clone())
            .and_then(|_| signal_hook::flag::register(signal, signalled.clone()))
            .map_err(Error::internal)?;
    }
    catch_panic(|| work(&Cancel::when(move || signalled.load(Ordering::Relaxed))))
}
