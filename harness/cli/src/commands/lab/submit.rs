use std::path::Path;
use std::sync::mpsc;

use clap::Args;
use tenfoot_core::{Cancel, Error, Result};
use tenfoot_device::Selection;
use tenfoot_device::config::Config;
use tenfoot_lab::{Job, Lab, Role, Snapshot};
use tenfoot_pack::spread::Tally;

use super::WhichLab;
use crate::suites::{SpreadOptions, SuiteOptions};

/// A job's description is sent to the rigs every second.
const LONGEST_ARGUMENTS: usize = 200_000;

/// Send the pack as it is on disk to the lab, run its tests there, and wait for their results.
#[derive(Args)]
pub struct Submit {
    #[command(flatten)]
    lab: WhichLab,
    #[command(flatten)]
    suite: SuiteOptions,
    #[command(flatten)]
    spread: SpreadOptions,
}

impl Submit {
    pub fn run(&self, cancel: &Cancel) -> Result<i32> {
        let (tally, selection) = (self.suite.tally()?, self.suite.locate(Selection::default()));
        let retention = selection
            .as_ref()
            .ok()
            .and_then(|selection| selection.settings().ok())
            .map(|settings| settings.retention);
        let ending = selection.and_then(|selection| self.submit(&selection, &tally, cancel));
        tally.conclude(&self.suite.suite().target, ending, retention)
    }

    fn submit(&self, selection: &Selection, tally: &Tally, cancel: &Cancel) -> Result<()> {
        let (root, mut suite) = (
            Config::load(selection)?.root.map_or_else(|| selection.working_folder(), Ok)?,
            self.suite.suite(),
        );
        let root = root.canonicalize().map_err(|cause| Error::file(&root, cause))?;
        let outside =
            || Error::invalid(format!("{} is not in the pack, which is {}", suite.target, root.display()));
        suite.target = from_the_root(&suite.target, &root).ok_or_else(outside)?;
        suite
            .arguments
            .iter_mut()
            .for_each(|word| *word = from_the_root(word, &root).unwrap_or(word.clone()));
        if serde_json::json!(suite).to_string().len() > LONGEST_ARGUMENTS {
            return Err(Error::invalid(format!(
                "a job's arguments and tags may have at most {LONGEST_ARGUMENTS} characters"
            )));
        }

        let access = self.lab.access(Role::Submitter)?;
        let lab = Lab::connect(&access)?;
        let job = Job::new(lab.clone(), suite, self.spread.spread())?;
        let (id, snapshot) = (job.status.id.clone(), Snapshot::take(&root, &access)?);
        snapshot
            .withheld
            .iter()
            .for_each(|name| tally.say(&format!("Left out, since it may be secret: {}", name.display())));
        job.send_pack(&snapshot, cancel)?;
        tally.say(&format!("Submitted job {id}, with {} files.", snapshot.files));
        let (verdicts, received) = mpsc::channel();
        std::thread::scope(|scope| {
            scope.spawn(|| tenfoot_lab::keep(&lab, &id, received, tally, cancel));
            job.run(verdicts, &|note| tally.say(note), cancel)
        })
    }
}

/// A target as rigs must name it, since they work in the pack's root. `None` if it is no path in the pack.
fn from_the_root(target: &str, root: &Path) -> Option<String> {
    let (path, test) = target.split_at(target.find("::").unwrap_or(target.len()));
    let path = Path::new(path).canonicalize().ok()?;
    let inside = path.strip_prefix(root).ok()?.to_str()?;
    Some(format!("{}{test}", if inside.is_empty() { "." } else { inside }))
}
