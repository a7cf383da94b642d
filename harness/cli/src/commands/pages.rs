use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use tenfoot_core::{Cancel, Error, Result, seconds};
use tenfoot_device::config::Config;
use tenfoot_pack::{Page, PageWorker, Problem, Sighting, snapshot};
use tenfoot_vision::files;

use crate::options::DeviceOptions;
use crate::output::Output;
use crate::{BROKEN, DEVICE_FAILED, Python};

/// List the pack's Page Objects, or say which of them see a screen, and with what values.
#[derive(Args)]
pub struct Pages {
    /// Screenshots, or folders of them.
    #[arg(group = "screens")]
    screenshots: Vec<PathBuf>,
    /// Look at the device's screen.
    #[arg(long, group = "screens")]
    live: bool,
    /// Compare the values for selftest/screenshots with selftest/pages.json. Exits with 1 if they differ.
    #[arg(long, group = "screens")]
    check: bool,
    /// Write selftest/pages.json.
    #[arg(long, group = "screens")]
    update: bool,
    /// How long one Page Object may take.
    #[arg(long, value_name = "SECS", default_value_t = 10.0)]
    timeout_secs: f64,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    device: DeviceOptions,
}

impl Pages {
    pub fn run(&self, python: &Python, cancel: &Cancel) -> Result<i32> {
        let selection = self.device.selection();
        let root = Config::load(&selection)?.root.map_or_else(|| selection.working_folder(), Ok)?;
        let approved = self.check.then(|| snapshot::read(&root)).transpose()?;
        let live = tempfile::Builder::new().suffix(".png").tempfile().map_err(Error::internal)?;
        let screens = self.screens(&root, live.path(), cancel)?;

        let mut worker =
            PageWorker::new(&python.executable, selection, seconds("--timeout-secs", self.timeout_secs)?);
        let (pages, mut problems) = worker.pages(cancel)?;
        let mut seen = snapshot::Values::new();
        for (name, path) in screens.iter().flatten() {
            let Sighting { pages, problems: more } = match files::load(path) {
                Ok(_) => worker.look(&pages, path, cancel)?,
                Err(error) => {
                    problems.push(Problem { name: name.clone(), cause: error.to_string() });
                    continue;
                }
            };
            problems.extend(
                more.into_iter()
                    .map(|problem| Problem { name: format!("{name}: {}", problem.name), ..problem }),
            );
            seen.insert(name.clone(), pages);
        }

        let differences = approved.map(|approved| snapshot::differences(&approved, &seen));
        let mut lines = match (&differences, &screens) {
            (Some(lines), _) if lines.is_empty() => {
                vec![format!("The values are as approved. Screenshots: {}.", seen.len())]
            }
            (Some(lines), _) => [&lines[..], &["`tenfoot pages --update` approves these.".into()]].concat(),
            (None, Some(_)) => describe(&seen),
            (None, None) if pages.is_empty() => {
                vec![format!("There are no Page Objects in {}.", root.display())]
            }
            (None, None) => pages.iter().map(list).collect(),
        };
        lines.extend(problems.iter().map(|problem| format!("BROKEN {}: {}", problem.name, problem.cause)));
        let facts =
            json!({"pages": pages, "screenshots": seen, "differences": differences, "problems": problems});
        if self.update && problems.is_empty() {
            snapshot::write(&root, seen)?;
            lines.push(format!("Wrote {}", snapshot::FILE));
        }
        self.output.report(&facts, lines.join("\n"));
        Ok(match differences {
            _ if !problems.is_empty() => BROKEN,
            Some(lines) if !lines.is_empty() => DEVICE_FAILED,
            _ => 0,
        })
    }

    /// The name and the file of each screen to look at; `None` if it is only asked for a list.
    fn screens(&self, root: &Path, live: &Path, cancel: &Cancel) -> Result<Option<Vec<(String, PathBuf)>>> {
        let selftest = root.join(snapshot::SCREENSHOTS);
        let named = |path: PathBuf| (path.trim_prefix(&selftest).display().to_string(), path);
        let places =
            if self.check || self.update { std::slice::from_ref(&selftest) } else { &self.screenshots };
        if !places.is_empty() {
            let found =
                places.iter().map(|place| snapshot::screenshots(place)).collect::<Result<Vec<_>>>()?.concat();
            if found.is_empty() || !places[0].exists() {
                return Err(Error::file(&places[0], "there are no screenshots there"));
            }
            return Ok(Some(found.into_iter().map(named).collect()));
        }
        if self.live || self.device.device.is_some() || self.device.rig.source_pipeline.is_some() {
            files::save(self.device.pixels(None, cancel)?.view(), live)?;
            return Ok(Some(vec![("the live screen".into(), live.to_owned())]));
        }
        Ok(None)
    }
}

fn list(page: &Page) -> String {
    let members = page.properties.iter().chain(&page.methods).map(|member| format!("\n    {member}"));
    format!("{} ({}:{}){}", page.name, page.file, page.line, members.collect::<String>())
}

fn describe(seen: &snapshot::Values) -> Vec<String> {
    let mut lines = Vec::new();
    for (screen, pages) in seen {
        lines.push(format!("{screen}:{}", if pages.is_empty() { " no Page Object is visible" } else { "" }));
        for (page, values) in pages {
            lines.push(format!("  {page}"));
            lines.extend(values.iter().map(|(property, value)| format!("    {property} = {value}")));
        }
    }
    lines
}
