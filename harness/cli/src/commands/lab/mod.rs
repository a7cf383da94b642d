mod join;
mod status;
mod submit;
mod up;

use std::sync::Arc;

use clap::{Args, Subcommand};
use tenfoot_core::{Cancel, Error, Result};
use tenfoot_lab::{Access, Lab, Role};

use crate::Python;
use crate::output::{Output, say};

/// Run tests on many rigs, through a NATS server.
#[derive(Args)]
pub struct LabCommand {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    Up(up::Up),
    Join(join::Join),
    Submit(Box<submit::Submit>),
    Status(status::Status),
    /// Stop a job. Its running tests are interrupted.
    Cancel {
        /// Its id, as `submit` and `status` show it.
        job: String,
        #[command(flatten)]
        lab: WhichLab,
    },
}

#[derive(Args)]
struct WhichLab {
    /// The file of credentials, or a URL with them [default: TENFOOT_LAB, or else those of `tenfoot lab up`].
    #[arg(long, value_name = "FILE")]
    lab: Option<String>,
}

impl WhichLab {
    fn access(&self, role: Role) -> Result<Access> {
        Access::find(self.lab.as_deref(), role)
    }

    fn connect(&self, role: Role) -> Result<Arc<Lab>> {
        Lab::connect(&self.access(role)?)
    }
}

impl LabCommand {
    pub fn output(&self) -> Output {
        if let Action::Status(status) = &self.action { status.output } else { Output::default() }
    }

    pub fn run(&self, python: &Python, cancel: &Cancel) -> Result<i32> {
        match &self.action {
            Action::Up(up) => up.run(cancel),
            Action::Join(join) => join.run(python, cancel),
            Action::Submit(submit) => submit.run(cancel),
            Action::Status(status) => status.run(),
            Action::Cancel { job, lab } => {
                if !lab.connect(Role::Submitter)?.cancel(job.trim())? {
                    return Err(Error::invalid(format!(
                        "no job {job:?} is running; `tenfoot lab status` lists them"
                    )));
                }
                say(format!("Cancelled job {job}."));
                Ok(0)
            }
        }
    }
}
