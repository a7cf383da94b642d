use std::io::{IsTerminal, stdout};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use clap::Args;
use tenfoot_core::{Error, Result, replace_file};
use tenfoot_device::variable;
use tenfoot_pack::results::{export, report};

use crate::output::Output;

/// Open the report of a run, making it first if the run was killed.
#[derive(Args)]
pub struct Report {
    /// A run's folder, or one with runs in it, of which the newest is taken.
    #[arg(default_value = "results")]
    folder: PathBuf,
    /// Also write the run as JUnit XML.
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    pub output: Output,
}

impl Report {
    pub fn run(&self) -> Result<i32> {
        let run = report::find_run(&self.folder)?;
        self.junit.iter().try_for_each(|path| replace_file(path, export::junit(&report::records(&run)?)?))?;
        let (page, results) = report::write_for_run(&run)?;
        let page = std::path::absolute(&page).map_err(|cause| Error::file(&page, cause))?;
        self.output.report(&results, page.display());
        let has_a_desktop = variable("DISPLAY").or(variable("WAYLAND_DISPLAY")).is_some();
        if has_a_desktop && stdout().is_terminal() && !self.output.json {
            // The path has been printed for those who have no browser here.
            let _ = Command::new("xdg-open").arg(&page).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        }
        Ok(0)
    }
}
