//! A test pack seen from Rust: making one, saying what to run, and keeping the results.

mod example;
pub mod images;
mod page_worker;
mod process;
pub mod results;
pub mod snapshot;
pub mod spread;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tenfoot_device::Selection;

pub use example::write_example;
pub use page_worker::{Page, PageWorker, Problem, Sighting, with_screenshot};
pub use process::Process;

/// What `tenfoot run` hands to Python, which is where tests run.
#[derive(Debug, Clone, Default, Serialize)]
pub struct RunPlan {
    pub selection: Selection,
    #[serde(flatten)]
    pub suite: Suite,
    pub results: Option<PathBuf>,
    pub junit: Option<PathBuf>,
    pub verbosity: u8,
    pub save_video: Option<PathBuf>,
    pub sink_pipeline: Option<String>,
}

/// Which tests to run, and how, wherever that may be.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Suite {
    /// A folder, a file, or `FILE::TEST`.
    pub target: String,
    /// A script's own arguments; otherwise more targets, and options for pytest.
    pub arguments: Vec<String>,
    pub tags: Vec<(String, String)>,
    /// In place of the pack's setting.
    pub watchdog_secs: Option<f64>,
    /// `always`, `on-failure` or `never`.
    pub save_screenshot: Option<String>,
    pub save_thumbnail: Option<String>,
}
