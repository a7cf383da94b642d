mod device;
mod latency;
mod machine;

use std::fmt::Display;

use clap::Args;
use serde::Serialize;
use tenfoot_core::{Cancel, Key, Result};
use tenfoot_device::Selection;
use tenfoot_device::config::Config;

use crate::BROKEN;
use crate::options::DeviceOptions;
use crate::output::{Output, say};

/// Find cards and remotes, try each stage of the rig, and say what to do about any that fails.
#[derive(Args)]
pub struct Doctor {
    /// Press this key, and prove that the picture changes. Nothing is pressed otherwise.
    #[arg(long, value_name = "KEY")]
    press: Option<Key>,
    /// Also ask the local network for Rokus.
    #[arg(long)]
    scan: bool,
    #[command(flatten)]
    latency: latency::LatencyOptions,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    device: DeviceOptions,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    /// Worth knowing, but no fault.
    Note,
    Failed,
}

#[derive(Serialize)]
struct Check {
    stage: &'static str,
    device: Option<String>,
    status: Status,
    detail: String,
    remedy: Option<String>,
    /// A delay that was measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    secs: Option<f64>,
}

/// Prints each check as it is made.
struct Report {
    output: Output,
    device: Option<String>,
    checks: Vec<Check>,
}

impl Report {
    fn add(&mut self, stage: &'static str, status: Status, detail: impl Display, remedy: Option<&str>) {
        if !self.output.json {
            let mark = ["ok", "note", "FAILED"][status as usize];
            let name = self.device.as_ref().map_or(stage.into(), |device| format!("{device}: {stage}"));
            say(format!("{mark:<7}{name:<22} {detail}"));
            remedy.inspect(|remedy| say(format!("{:<30}Remedy: {remedy}", "")));
        }
        let (device, detail, remedy) = (self.device.clone(), detail.to_string(), remedy.map(str::to_owned));
        self.checks.push(Check { stage, device, status, detail, remedy, secs: None });
    }

    fn ok(&mut self, stage: &'static str, detail: impl Display) {
        self.add(stage, Status::Ok, detail, None);
    }

    fn note(&mut self, stage: &'static str, detail: impl Display) {
        self.add(stage, Status::Note, detail, None);
    }

    fn fail(&mut self, stage: &'static str, detail: impl Display, remedy: &str) {
        self.add(stage, Status::Failed, detail, Some(remedy));
    }
}

impl Doctor {
    pub fn run(&self, cancel: &Cancel) -> Result<i32> {
        let mut report = Report { output: self.output, device: None, checks: Vec::new() };
        machine::check(&mut report, self.scan);
        for selection in self.devices(&mut report) {
            device::check(&mut report, &selection, self.press.as_ref(), &self.latency, cancel);
            cancel.check()?;
        }
        let failed: Vec<_> = report.checks.iter().filter(|check| check.status == Status::Failed).collect();
        let summary = match failed.first() {
            None => "\nEverything that was tried works.".into(),
            Some(first) => format!("\n{} failed; start with the {} stage.", failed.len(), first.stage),
        };
        self.output.report(&serde_json::json!({"ok": failed.is_empty(), "checks": report.checks}), summary);
        Ok(if failed.is_empty() { 0 } else { BROKEN })
    }

    /// The device that was asked for, or else all of them. A key is never pressed on all.
    fn devices(&self, report: &mut Report) -> Vec<Selection> {
        let asked = self.device.selection();
        let (devices, config) = match Config::load(&asked).and_then(|config| Ok((config.devices()?, config)))
        {
            Ok(loaded) => loaded,
            Err(error) => {
                report.fail("configuration", error, "correct the file");
                return Vec::new();
            }
        };
        match &config.path {
            Some(path) => report.ok("configuration", path.display()),
            None => report.note("configuration", "no tenfoot.yaml here; `tenfoot init` writes one"),
        }
        if asked.names_a_device() || self.press.is_some() || self.latency.latency {
            return vec![asked];
        }
        devices.into_keys().map(|name| Selection { device: Some(name), ..asked.clone() }).collect()
    }
}
