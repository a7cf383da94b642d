use std::path::{Path, PathBuf};

use clap::Args;
use parking_lot::Mutex;
use serde_json::json;
use tenfoot_core::{Cancel, Error, Frame, Result, seconds};
use tenfoot_device::config::Config;
use tenfoot_model::{ItemKind, Model, Outcome};
use tenfoot_navigate::explore::{Budget, Crawl, Helper, Progress};
use tenfoot_navigate::{Instructions, Mind, Pilot};
use tenfoot_pack::{Page, PageWorker, with_screenshot};

use crate::options::{DeviceOptions, RigOptions};
use crate::output::{Output, Status, note};
use crate::{DEVICE_FAILED, Python};

/// For reaching one item.
pub const TIMEOUT_SECS: f64 = 30.0;

/// Crawl the interface into a model. A crawl that did not finish goes on from where it was.
#[derive(Args)]
pub struct Explore {
    /// The model's folder.
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// Where to start, what to enter, and what to leave alone.
    #[arg(long, value_name = "FILE")]
    instructions: Option<PathBuf>,
    /// Replace the model that is there.
    #[arg(long)]
    fresh: bool,
    /// Stop after this long.
    #[arg(long, default_value_t = 60.0)]
    minutes: f64,
    /// Stop when the model has this many screens.
    #[arg(long, value_name = "COUNT", default_value_t = 5000)]
    screens: usize,
    #[command(flatten)]
    pub output: Output,
    /// A device, or `demo[:OPTIONS]`. Several with the same firmware share the work.
    #[arg(long, short, value_name = "NAME", help_heading = "Device")]
    device: Vec<String>,
    #[command(flatten)]
    rig: RigOptions,
}

pub fn instructions(path: Option<&Path>, device: &DeviceOptions) -> Result<Instructions> {
    let pack = device.selection().settings()?.pack;
    path.map_or(Ok(Instructions::default()), |path| Instructions::load(path, &pack))
}

struct Onlooker<'a> {
    status: Status,
    pages: Option<(Mutex<PageWorker>, Vec<Page>)>,
    cancel: &'a Cancel,
}

impl Helper for Onlooker<'_> {
    fn page(&self, frame: &Frame) -> Result<Option<String>> {
        let Some((worker, pages)) = &self.pages else { return Ok(None) };
        let sighting = with_screenshot(frame, |path| worker.lock().look(pages, path, self.cancel))?;
        Ok(sighting.pages.keys().next().and_then(|name| name.rsplit('.').next()).map(str::to_owned))
    }

    fn show(&self, Progress { screens, untried, at }: &Progress) {
        self.status.show(format!("{screens} screens, {untried} items untried; on {at:?}"));
    }
}

impl Explore {
    pub fn run(&self, python: &Python, cancel: &Cancel) -> Result<i32> {
        let names =
            if self.device.is_empty() { vec![None] } else { self.device.iter().cloned().map(Some).collect() };
        let devices: Vec<_> =
            names.into_iter().map(|device| DeviceOptions { device, rig: self.rig.clone() }).collect();
        let instructions = instructions(self.instructions.as_deref(), &devices[0])?;
        let budget = Budget { time: seconds("--minutes", 60.0 * self.minutes)?, screens: self.screens };
        let sessions = devices
            .iter()
            .map(|device| device.session(Some("explore"), cancel))
            .collect::<Result<Vec<_>>>()?;
        std::fs::create_dir_all(&self.out).map_err(|cause| Error::file(&self.out, cause))?;
        let _lock = Model::lock(&self.out)?;
        let model = self.model()?;

        let onlooker =
            Onlooker { pages: page_objects(python, &devices[0], cancel)?, status: Status::new(), cancel };
        let crawl = Crawl::new(model, &instructions, &budget, &onlooker);
        let work = |device: &DeviceOptions, session| {
            let mut mind = Mind::new(&device.selection().settings()?, cancel)?;
            crawl.run(&mut Pilot::new(session, &mut mind, TIMEOUT_SECS, None, cancel)?)
        };
        let mut failures: Vec<_> = std::thread::scope(|threads| {
            let threads: Vec<_> = devices
                .iter()
                .zip(&sessions)
                .map(|(device, session)| threads.spawn(|| work(device, session)))
                .collect();
            threads
                .into_iter()
                .filter_map(|thread| {
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).err()
                })
                .collect()
        });
        let (model, unrestored) = crawl.finish();
        drop(onlooker);
        let last = (failures.len() == devices.len()).then(|| failures.pop()).flatten();
        failures
            .iter()
            .filter(|failure| **failure != Error::Cancelled)
            .for_each(|failure| note(format!("tenfoot: a device left the crawl: {failure}")));
        if !model.screens.is_empty() && (last.is_none() || !self.output.json) {
            self.report(&model, &unrestored);
        }
        last.map_or(Ok(if unrestored.is_empty() { 0 } else { DEVICE_FAILED }), Err)
    }

    /// What is there is read even to be replaced, so that nothing is replaced that this Tenfoot does not understand.
    fn model(&self) -> Result<Model> {
        if !Model::exists(&self.out) {
            return Ok(Model::new(&self.out));
        }
        let model = Model::load(&self.out)?;
        if self.fresh {
            model.delete().map(|()| Model::new(&self.out))
        } else if model.untried() == 0 {
            Err(Error::file(
                &self.out,
                "this model is complete. Name another folder, or replace it with --fresh",
            ))
        } else {
            Ok(model)
        }
    }

    fn report(&self, model: &Model, unrestored: &[String]) {
        let skipped: Vec<_> =
            model
                .items()
                .flat_map(|(_, screen, item)| item.outcomes().map(move |outcome| (screen, item, outcome)))
                .filter_map(|(screen, item, outcome)| {
                    if let Outcome::Skipped(why) = outcome { Some((screen, item, why)) } else { None }
                })
                .collect();
        let (settings, others): (Vec<_>, Vec<_>) =
            skipped.iter().partition(|(_, item, _)| item.kind == ItemKind::Setting);
        let mut lines: Vec<_> = others
            .iter()
            .map(|(screen, item, why)| format!("Skipped {:?} on {:?}: {why}.", item.label, screen.name))
            .collect();
        lines.extend(unrestored.iter().map(|setting| format!("NOT RESTORED: {setting}.")));
        let counts = format!("{} screens and {} items", model.screens.len(), model.items().count());
        lines.push(format!(
            "{} has {counts}. {} of those are settings, which were left as they were.",
            self.out.display(),
            settings.len()
        ));
        lines.extend(
            (model.untried() > 0)
                .then(|| format!("{} items are untried. Run this again to go on.", model.untried())),
        );
        let skipped: Vec<_> = skipped
            .iter()
            .map(|(screen, item, why)| json!({"screen": screen.name, "item": item.label, "reason": why}))
            .collect();
        let screens: Vec<_> = model.screens.values().map(|screen| &screen.name).collect();
        self.output.report(&json!({"screens": screens, "untried": model.untried(), "skipped": skipped, "unrestored": unrestored}), lines.join("\n"));
    }
}

/// Outside a pack there are none.
fn page_objects(
    python: &Python,
    device: &DeviceOptions,
    cancel: &Cancel,
) -> Result<Option<(Mutex<PageWorker>, Vec<Page>)>> {
    if Config::load(&device.selection())?.root.is_none() {
        return Ok(None);
    }
    let mut worker = PageWorker::new(&python.executable, device.selection(), PageWorker::USUAL_LIMIT);
    let (pages, problems) = worker.pages(cancel)?;
    problems
        .iter()
        .for_each(|problem| note(format!("tenfoot: {} names no screens: {}", problem.name, problem.cause)));
    Ok((!pages.is_empty()).then(|| (worker.into(), pages)))
}
