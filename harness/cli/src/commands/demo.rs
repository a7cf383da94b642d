use clap::Args;
use tenfoot_core::{Error, Result};
use tenfoot_device::Selection;
use tenfoot_device::config::FILE_NAME;
use tenfoot_pack::{RunPlan, Suite, write_example};

use super::run::MODULE;
use crate::Python;
use crate::output::say;
use crate::suites::Evidence;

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
            suite: Suite {
                target: format!("{root}/tests"),
                arguments: vec![format!("--rootdir={root}"), "--verbose".into()],
                ..Suite::default()
            },
            results: self.evidence.results.clone(),
            junit: self.evidence.junit.clone(),
            ..RunPlan::default()
        };
        say("`tenfoot init my-tests` gives you these tests to edit.");
        python.run(MODULE, &plan)
    }
}
