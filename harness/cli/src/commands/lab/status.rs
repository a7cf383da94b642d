use clap::Args;
use tenfoot_core::Result;
use tenfoot_device::{Health, Service};
use tenfoot_lab::{JobStatus, Role};

use super::WhichLab;
use crate::output::Output;

/// List the lab's rigs, devices and jobs.
#[derive(Args)]
pub struct Status {
    #[command(flatten)]
    lab: WhichLab,
    #[command(flatten)]
    pub output: Output,
}

fn device(Health { name, tags, holder, service, problem, .. }: &Health) -> String {
    let state = match (holder, problem) {
        (Some(holder), _) => format!("in use by {holder}"),
        (_, Some(problem)) if *service == Service::Out => format!("OUT OF SERVICE: {problem}"),
        (_, problem) => problem.clone().unwrap_or("free".into()),
    };
    format!("  {name:<18} {:<24} {state}", tags.join(","))
}

fn job(JobStatus { id, submitter, suite, queues, running, finished, failed, .. }: &JobStatus) -> String {
    let waiting: usize = queues.iter().map(|queue| queue.waiting).sum();
    format!(
        "job {id} of {submitter}, {}: {finished} done ({failed} failed), {running} running, {waiting} waiting",
        suite.target
    )
}

impl Status {
    pub fn run(&self) -> Result<i32> {
        let (status, mut lines) = (self.lab.connect(Role::Rig)?.status()?, Vec::new());
        for rig in &status.rigs {
            lines.push(
                rig.problem
                    .as_ref()
                    .map_or(rig.name.clone(), |problem| format!("{} TAKES NO TESTS: {problem}", rig.name)),
            );
            lines.extend(rig.devices.iter().map(device));
        }
        lines.extend(status.rigs.is_empty().then(|| "No rig has joined.".into()));
        lines.extend(
            status.jobs.iter().map(job).chain(status.jobs.is_empty().then(|| "No job is running.".into())),
        );
        let lines: Vec<_> = lines.iter().map(|line| line.replace(char::is_control, " ")).collect();
        self.output.report(&status, lines.join("\n"));
        Ok(0)
    }
}
