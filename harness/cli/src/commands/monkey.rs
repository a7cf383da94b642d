use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use tenfoot_core::{Cancel, Error, Frame, Result, replace_file, seconds};
use tenfoot_navigate::monkey::{self, Fault, Helper, Plan};
use tenfoot_navigate::{Mind, Pilot};
use tenfoot_pack::{PageWorker, with_screenshot};
use tenfoot_vision::{files, pixels};

use super::explore::{TIMEOUT_SECS, instructions};
use crate::options::DeviceOptions;
use crate::output::{Output, Status};
use crate::{DEVICE_FAILED, Python};

/// Press keys at random, safely, until something goes wrong, and write the shortest way there as a test.
#[derive(Args)]
pub struct Monkey {
    /// The same seed on the same interface takes the same steps.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Stop after this many steps.
    #[arg(long, default_value_t = 500)]
    steps: usize,
    /// Stop after this long.
    #[arg(long, default_value_t = 30.0)]
    minutes: f64,
    /// Where to start, and what to leave alone.
    #[arg(long, value_name = "FILE")]
    instructions: Option<PathBuf>,
    /// Python whose `check_` functions are given the frame after every step.
    #[arg(long, value_name = "FILE")]
    checks: Option<PathBuf>,
    /// The test to write. The default is a test_monkey_NUMBER.py that is not there yet.
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    device: DeviceOptions,
}

struct Onlooker<'a> {
    status: Status,
    checks: Option<(PageWorker, PathBuf)>,
    cancel: &'a Cancel,
}

impl Helper for Onlooker<'_> {
    fn check(&mut self, frame: &Frame) -> Result<Option<Fault>> {
        let Some((worker, file)) = &mut self.checks else { return Ok(None) };
        let failed = with_screenshot(frame, |screenshot| worker.check(file, screenshot, self.cancel))?;
        Ok(failed.map(|(name, message)| Fault::Check { file: file.display().to_string(), name, message }))
    }

    fn show(&mut self, doing: &str) {
        self.status.show(doing.into());
    }
}

impl Monkey {
    pub fn run(&self, python: &Python, cancel: &Cancel) -> Result<i32> {
        if let Some(path) =
            self.save.as_ref().filter(|path| path.exists() || path.with_extension("png").exists())
        {
            return Err(Error::file(path, "it, or its picture, is there already"));
        }
        let instructions = instructions(self.instructions.as_deref(), &self.device)?;
        let plan = Plan {
            seed: self.seed,
            steps: self.steps,
            time: seconds("--minutes", 60.0 * self.minutes)?,
            instructions: &instructions,
        };
        let checks = self.checks.clone().map(|file| {
            (PageWorker::new(&python.executable, self.device.selection(), PageWorker::USUAL_LIMIT), file)
        });
        let mut mind = Mind::new(&self.device.selection().settings()?, cancel)?;
        let session = self.device.session(Some("monkey"), cancel)?;
        let mut pilot = Pilot::new(&session, &mut mind, TIMEOUT_SECS, None, cancel)?;
        let outing = monkey::run(&mut pilot, &plan, &mut Onlooker { status: Status::new(), checks, cancel })?;

        let mut lines: Vec<_> =
            outing.unrestored.iter().map(|label| format!("NOT RESTORED: {label:?}.")).collect();
        let mut saved = None;
        if let Some(finding) = &outing.finding {
            let mut unused = (1..)
                .map(|number| PathBuf::from(format!("test_monkey_{number}.py")))
                .filter(|path| !path.exists());
            let path = saved.insert(self.save.clone().or(unused.next()).unwrap_or_default());
            replace_file(path, finding.test(&instructions.start, self.seed))?;
            files::save(pixels(&finding.frame)?.view(), &path.with_extension("png"))?;
            lines.push(format!("Step {} found {}.", outing.steps, finding.fault));
            lines.push(match finding.reproduced {
                true => format!("{} brings it about again, in {} presses.", path.display(), finding.presses),
                false => {
                    format!("It did not happen again. {} has every step that was taken.", path.display())
                }
            });
        } else {
            lines.push(format!("Nothing went wrong in {} steps.", outing.steps));
        }
        let facts = json!({"steps": outing.steps, "finding": outing.finding, "test": saved, "unrestored": outing.unrestored});
        self.output.report(&facts, lines.join("\n"));
        Ok(if outing.finding.is_some() || !outing.unrestored.is_empty() { DEVICE_FAILED } else { 0 })
    }
}
