use std::path::PathBuf;
use std::sync::Arc;

use clap::{ArgAction, Args};
use tenfoot_agent::Setup;
use tenfoot_core::{Cancel, Error, NameKind, Result};
use tenfoot_daemon::{Daemon, Devices, Options, Wanted};
use tenfoot_device::config::{Config, UNNAMED, virtual_kind};
use tenfoot_device::{Candidate, Pool, Selection, Tags};
use tenfoot_pack::RunPlan;
use tenfoot_pack::spread::{self, Spread, Tally, Workshop};

use crate::Python;
use crate::options::{DeviceOptions, holder};
use crate::suites::{SpreadOptions, SuiteOptions};

pub const MODULE: &str = "tenfoot._run";
const SPREADING: [&str; 5] = ["devices", "each", "soak", "shuffle", "seed"];

/// Run a script, a test, or every test in a file or folder.
#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    suite: SuiteOptions,
    /// Show the tests' log as they run, down to debug messages.
    #[arg(long, short, action = ArgAction::Count)]
    verbose: u8,
    /// Film the whole run, as WebM.
    #[arg(long, value_name = "FILE", conflicts_with_all = SPREADING)]
    save_video: Option<PathBuf>,
    /// Also show the video, through a GStreamer sink such as xvimagesink.
    #[arg(long, value_name = "PIPELINE", conflicts_with_all = SPREADING)]
    sink_pipeline: Option<String>,
    /// `stbt run` takes this. Tenfoot keeps no cache on disk.
    #[arg(long = "cache", hide = true)]
    _cache: Option<PathBuf>,
    #[command(flatten)]
    device: DeviceOptions,
    #[command(flatten)]
    pub spread: SpreadOptions,
}

impl Run {
    pub fn run(self, python: &Python) -> Result<i32> {
        let plan = RunPlan {
            selection: self.device.selection(),
            suite: self.suite.suite(),
            results: self.suite.evidence.results,
            junit: self.suite.evidence.junit,
            verbosity: self.verbose,
            save_video: self.save_video,
            sink_pipeline: self.sink_pipeline,
        };
        python.run(MODULE, &plan)
    }

    /// Runs the tests in workers, on devices from a daemon's queue.
    pub fn run_spread(&self, python: &Python, cancel: &Cancel) -> Result<i32> {
        let (tally, selection) = (Arc::new(self.suite.tally()?), self.suite.locate(self.device.selection()));
        let retention = selection
            .as_ref()
            .ok()
            .and_then(|selection| selection.settings().ok())
            .map(|settings| settings.retention);
        let ending =
            selection.and_then(|selection| self.spread_over_a_rig(selection, &tally, python, cancel));
        tally.conclude(&self.suite.suite().target, ending, retention)
    }

    fn spread_over_a_rig(
        &self,
        selection: Selection,
        tally: &Arc<Tally>,
        python: &Python,
        cancel: &Cancel,
    ) -> Result<()> {
        let (config, mut spread) = (Config::load(&selection)?, self.spread.spread());
        let is_for_many = self.spread.devices.is_some() || !self.spread.each.is_empty();
        if is_for_many && (selection.device.is_some() || selection.is_private(None)) {
            return Err(Error::invalid(
                "--devices and --each choose the devices, so leave out the options that name one",
            ));
        }
        let name = selection
            .name(&config)
            .filter(|_| !is_for_many)
            .or(selection.is_private(None).then(|| UNNAMED.into()));
        if let Some(name) = &name {
            spread.devices = virtual_kind(name).unwrap_or(name).parse()?;
        }
        let found = if selection.is_private(name.as_deref()) { None } else { Pool::find(&selection)? };
        let (_daemon, pool, unopened) = match found {
            Some(pool) => (None, pool, Vec::new()),
            None => {
                let (daemon, unopened) = own_daemon(
                    &selection,
                    wanted(&selection, &config, name, &spread)?,
                    &spread.devices,
                    python,
                )?;
                let pool = Pool::at(&daemon.url)?;
                (Some(daemon), pool, unopened)
            }
        };
        let devices: Vec<_> = pool.devices(cancel)?.iter().map(Candidate::from).chain(unopened).collect();
        let fitting: Vec<_> = devices
            .iter()
            .filter(|device| spread.devices.fit(&device.name, &device.tags))
            .map(|device| device.name.clone())
            .collect();
        spread.kinds(std::slice::from_ref(&devices))?;
        if !is_for_many && fitting.len() > 1 {
            return Err(Error::config(format!(
                "say which device with --device, or pass --devices: {}",
                fitting.join(", ")
            )));
        }
        tally.say(&format!("Running on {}.", fitting.join(", ")));

        let kept = tally.clone();
        let workshop = Workshop {
            python: python.executable.clone(),
            selection: Selection { source_pipeline: None, control: None, ..selection },
            suite: self.suite.suite(),
            holder: holder("run"),
            sample: fitting[0].clone(),
            pool: Box::new(move || Ok(pool.clone())),
            begin: Box::new(move |record| kept.results.lock().begin(record)),
            idle: Default::default(),
        };
        fitting.iter().try_for_each(|device| workshop.warm(device))?;
        spread::run(&workshop, devices, &spread, tally, cancel)
    }
}

/// The device that is named, or else all of the configuration's.
fn wanted(selection: &Selection, config: &Config, name: Option<String>, spread: &Spread) -> Result<Devices> {
    let mut devices = Wanted::all(config)?;
    let name = name
        .or((devices.is_empty() && spread.devices.fit("demo", &[]) && spread.devices != Tags::default())
            .then(|| "demo".into()));
    if let Some(name) = name {
        let unknown = || Error::unknown(NameKind::Device, &name, config.names());
        let (device, remote_folder) = selection.describe(config, &name)?.ok_or_else(unknown)?;
        let (name, mut wanted) = Wanted::named(config, virtual_kind(&name).unwrap_or(&name).into(), device)?;
        let video_folder = if selection.source_pipeline.is_some() {
            selection.working_folder()?
        } else {
            config.folder.clone()
        };
        wanted.folders = [video_folder, remote_folder];
        devices.insert(name, wanted);
    }
    Ok(devices)
}

/// Opens only the devices that fit, for this process alone. Also returns the others.
fn own_daemon(
    selection: &Selection,
    devices: Devices,
    tags: &Tags,
    python: &Python,
) -> Result<(Daemon, Vec<Candidate>)> {
    let (ours, others): (Devices, Devices) =
        devices.into_iter().partition(|(name, wanted)| tags.fit(name, &wanted.device.tags));
    let daemon = Daemon::start(Options {
        read: Box::new(move || Ok((None, ours.clone()))),
        agents: Setup::new(selection.clone(), python.executable.clone(), None, &[], Vec::new())?,
        listen: None,
        token: None,
        is_announced: false,
        results: None,
        lab: None,
    })?;
    Ok((
        daemon,
        others
            .into_iter()
            .map(|(name, wanted)| Candidate { name, tags: wanted.device.tags, out: None })
            .collect(),
    ))
}
