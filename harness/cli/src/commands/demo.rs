use clap::Args;
use tenfoot_core::{Error, Result};
use tenfoot_device::Selection;
use tenfoot_device::config::FILE_NAME;
use tenfoot_pack::{RunPlan, write_example};

use super::run::{Evidence, MODULE};
use crate::Python;
use crate::output::say;

/// Run the example tests on a simulated box.
#[derive(Args)]
pub struct Demo {
    #[command(flatten)]
    evidence: Evidence,
}

impl Demo {
    pub fn run(&self, python: &Python) -> Result<i32> {
        let pack = tempfile::Builder::new().prefix("tenfoot-demo-").tempdir().map_err(Error::internal)?;
        write_example(pack.path())?;
        let root = pack.path().display();
        let plan = RunPlan {
            // With options, even none, the box is never a daemon's.
            selection: Selection {
                config: Some(pack.path().join(FILE_NAME)),
                device: Some("demo:".into()),
                ..Selection::default()
            },
            target: format!("{root}/tests"),
            arguments: vec![format!("--rootdir={root}"), "--verbose".into()],
            results: self.evidence.results.clone(),
            junit: self.evidence.junit.clone(),
            ..RunPlan::default()
        };
        say("`tenfoot init my-tests` gives you these tests to edit.");
        python.run(MODULE, &plan)
    }
}
