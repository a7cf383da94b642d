//! What `tenfoot run` and `tenfoot lab submit` share.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use tenfoot_core::{Error, Result};
use tenfoot_device::config::duration_secs;
use tenfoot_device::{Selection, Tags};
use tenfoot_pack::Suite;
use tenfoot_pack::results::Results;
use tenfoot_pack::spread::{Spread, Tally};

use crate::output::say;

const WHEN: [&str; 3] = ["always", "on-failure", "never"];

#[derive(Args)]
pub struct SuiteOptions {
    /// A folder, FILE or FILE::TEST.
    #[arg(default_value = ".")]
    target: String,
    /// For a script, its arguments. Otherwise more targets, and options for pytest.
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
    #[command(flatten)]
    pub evidence: Evidence,
    /// Kept with the results, and read by get_config("result.tags", NAME).
    #[arg(long, value_name = "NAME=VALUE", value_parser = tag)]
    tag: Vec<(String, String)>,
    /// When a test's evidence gets screenshot.png [default: on-failure].
    #[arg(long, value_name = "WHEN", value_parser = WHEN)]
    save_screenshot: Option<String>,
    /// When it gets thumbnail.jpg [default: never].
    #[arg(long, value_name = "WHEN", value_parser = WHEN)]
    save_thumbnail: Option<String>,
    /// End a test that takes longer than this, such as 20m; 0 is no limit [default: 1h].
    #[arg(long, value_name = "TIME", value_parser = duration_secs)]
    watchdog: Option<f64>,
}

#[derive(Args)]
pub struct Evidence {
    /// Where each test's evidence goes [default: results/DATE_TIME].
    #[arg(long, value_name = "DIR")]
    pub results: Option<PathBuf>,
    /// Also write the results as JUnit XML.
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Many devices")]
pub struct SpreadOptions {
    /// Spread the tests over the devices with these tags: `all`, `roku,uk` (both) or `roku|firetv` (either).
    #[arg(long, value_name = "TAGS")]
    pub devices: Option<Tags>,
    /// Run every test on each of these kinds of box. `model` stands for each tag like `model=ultra`.
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    pub each: Vec<String>,
    /// Repeat the tests for this long, such as 8h.
    #[arg(long, value_name = "TIME", value_parser = duration_secs)]
    soak: Option<f64>,
    /// Run the tests in a random order.
    #[arg(long)]
    shuffle: bool,
    /// Shuffle as an earlier run did.
    #[arg(long)]
    seed: Option<u64>,
}

fn tag(text: &str) -> Result<(String, String)> {
    match text.split_once('=').unwrap_or((text, "")) {
        ("", _) => Err(Error::invalid("a tag needs a name")),
        (name, value) => Ok((name.into(), value.into())),
    }
}

impl SuiteOptions {
    pub fn suite(&self) -> Suite {
        Suite {
            target: self.target.clone(),
            arguments: self.arguments.clone(),
            tags: self.tag.clone(),
            watchdog_secs: self.watchdog,
            save_screenshot: self.save_screenshot.clone(),
            save_thumbnail: self.save_thumbnail.clone(),
        }
    }

    /// Says where the pack is, which is where its target is.
    pub fn locate(&self, selection: Selection) -> Result<Selection> {
        let path = PathBuf::from(self.target.split("::").next().unwrap_or_default());
        let is_a_folder = path
            .metadata()
            .map_err(|_| Error::invalid(format!("{}: no such file or folder", path.display())))?
            .is_dir();
        let pack = Some(if is_a_folder { path } else { path.with_file_name("") });
        Ok(Selection { folder: Some(selection.working_folder()?), pack, ..selection })
    }

    pub fn tally(&self) -> Result<Tally> {
        let here = Selection::default().working_folder()?;
        let Evidence { results, junit } = &self.evidence;
        let results =
            Results::new(results.as_ref().map(|folder| here.join(folder)), &here).with_junit(junit.clone());
        Ok(Tally::new(results, &self.tag, |text| say(text)))
    }
}

impl SpreadOptions {
    pub fn is_given(&self) -> bool {
        self.devices.is_some()
            || !self.each.is_empty()
            || self.soak.is_some()
            || self.shuffle
            || self.seed.is_some()
    }

    pub fn spread(&self) -> Spread {
        let fresh = || (tenfoot_core::clock::now().fract() * 1e6) as u64;
        let shuffle = self.seed.or(self.shuffle.then(fresh));
        shuffle.inspect(|seed| say(format!("Shuffling with --seed {seed}")));
        let soak = self.soak.map(Duration::from_secs_f64);
        Spread { devices: self.devices.clone().unwrap_or_default(), each: self.each.clone(), soak, shuffle }
    }
}
