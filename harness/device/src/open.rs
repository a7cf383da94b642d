//! From what the user asked for to a device: through a daemon if one has it, otherwise in this process.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tenfoot_capture::FrameQuery;
use tenfoot_core::{Cancel, Error, NameKind, Result, Size};
use tenfoot_remote::{Outlet, Remotes};

use crate::client::{Client, Endpoint};
use crate::config::{
    Config, DeviceConfig, FILE_NAME, Settings, UNNAMED, assumed_size, driver_context, outlet, virtual_kind,
};
use crate::discovery::{self, Announcement};
use crate::wire::NamedLease;
use crate::{Device, Hardware, Pool, VIDEO_PATIENCE};

/// What `--control` alone gets to look at.
const TEST_PATTERN: &str = "videotestsrc is-live=true ! video/x-raw,format=BGR,width=1280,height=720";

/// The command line's device options.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    pub config: Option<PathBuf>,
    pub device: Option<String>,
    pub source_pipeline: Option<String>,
    pub control: Option<String>,
    /// Stands for the working folder, which tests may change.
    pub folder: Option<PathBuf>,
    /// A folder in the pack, if that may be somewhere else.
    pub pack: Option<PathBuf>,
    pub booked: Option<Booked>,
}

/// A daemon's device that has been leased already.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Booked {
    pub url: String,
    #[serde(flatten)]
    pub lease: NamedLease,
}

/// An environment variable, unless it is empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl Selection {
    pub fn working_folder(&self) -> Result<PathBuf> {
        let current =
            || std::env::current_dir().map_err(|cause| Error::file(Path::new("the working folder"), cause));
        self.folder.clone().map_or_else(current, Ok)
    }

    /// False if it leaves the choice to the configuration.
    pub fn names_a_device(&self) -> bool {
        self.device.is_some()
            || self.overrides()
            || variable("TENFOOT_DEVICE").or(variable("TENFOOT_URL")).is_some()
    }

    fn overrides(&self) -> bool {
        self.source_pipeline.is_some() || self.control.is_some()
    }

    /// Whether the options describe a device that no daemon has.
    pub fn is_private(&self, name: Option<&str>) -> bool {
        self.overrides() || name.and_then(virtual_kind).is_some()
    }

    /// The device that was asked for, or else the configuration's default.
    pub fn name(&self, config: &Config) -> Option<String> {
        self.device
            .clone()
            .or_else(|| variable("TENFOOT_DEVICE"))
            .or(config.default_name().map(str::to_owned))
    }

    pub fn settings(&self) -> Result<Settings> {
        let config = Config::load(self)?;
        config.settings(self.name(&config).as_deref())
    }

    /// Whether there is a device to open, without counting on a daemon that happens to be running.
    pub fn is_configured(&self, config: &Config) -> Result<bool> {
        Ok(self.names_a_device() || config.default_name().is_some() || !config.devices()?.is_empty())
    }

    pub fn has_device(&self) -> Result<bool> {
        Ok(self.is_configured(&Config::load(self)?)? || !discovery::daemons()?.is_empty())
    }

    /// The outlet with this URI or name, or else the one in the pack's settings, apart from any device.
    pub fn outlet(&self, name: Option<&str>) -> Result<Outlet> {
        let config = Config::load(self)?;
        let layers = config.layers(self.name(&config).as_deref())?;
        match name.map(|name| outlet::named(name, &layers)).or_else(|| outlet::of_the_pack(&layers)) {
            Some(uri) => Outlet::from_uri(&uri?, &driver_context(&config.folder, &Default::default())),
            None => Outlet::new("none", None),
        }
    }

    /// A remote apart from any device.
    pub fn remote(&self, uri: &str) -> Result<Remotes> {
        let driver =
            tenfoot_remote::from_uri(uri, &driver_context(&self.working_folder()?, &Default::default()))?;
        Remotes::start("the device", vec![(uri, driver)])
    }

    pub fn open(&self, cancel: &Cancel) -> Result<Box<dyn Device>> {
        let config = Config::load(self)?;
        let name = self.name(&config);
        if let Some(Booked { url, lease }) = self.booked.clone() {
            return Ok(Box::new(connect(url.into(), &lease.device, &config, cancel)?.adopting(lease.token)));
        }
        if self.is_private(name.as_deref()) {
            return self.open_here(&config, name.as_deref().unwrap_or(UNNAMED), &[]);
        }
        if let Some(url) = variable("TENFOOT_URL") {
            let served =
                || only(Pool::at(&url)?.devices(cancel)?.into_iter().map(|device| device.name).collect());
            let name = name.map_or_else(served, Ok)?;
            return Ok(Box::new(connect(url.into(), &name, &config, cancel)?));
        }

        let daemons = discovery::daemons()?;
        let served: Vec<_> = daemons.iter().flat_map(|daemon| daemon.devices.keys().cloned()).collect();
        let name = match name {
            Some(name) => name,
            None => {
                let configured: Vec<_> = config.devices()?.into_keys().collect();
                only(if configured.is_empty() { served.clone() } else { configured })?
            }
        };
        match daemon_for(&name, &config, &daemons)? {
            Some(daemon) => {
                Ok(Box::new(connect(Endpoint::Socket(daemon.socket.clone()), &name, &config, cancel)?))
            }
            None => self.open_here(&config, &name, &served),
        }
    }

    /// The settings of a device that would be opened in this process, and where its remote's paths start.
    pub fn describe(&self, config: &Config, name: &str) -> Result<Option<(DeviceConfig, PathBuf)>> {
        let device = match config.device(name, self.source_pipeline.as_deref())? {
            None if self.control.is_some() => config.device(name, Some(TEST_PATTERN))?,
            device => device,
        };
        let Some(mut device) = device else { return Ok(None) };
        device.remotes = self.control.clone().map_or(device.remotes, |uri| vec![uri]);
        // To stb-tester, "error" is the remote that refuses every key, as having none does here.
        device.remotes.retain(|uri| uri != "error");
        let folder = if self.control.is_some() { self.working_folder()? } else { config.folder.clone() };
        Ok(Some((device, folder)))
    }

    fn open_here(&self, config: &Config, name: &str, served: &[String]) -> Result<Box<dyn Device>> {
        let Some((device, remote_folder)) = self.describe(config, name)? else {
            let mut known = config.names();
            if known.contains(name) {
                return Err(Error::config(format!(
                    "{name} has no video: add it to {FILE_NAME}, or pass --source-pipeline"
                )));
            }
            known.extend(served.iter().map(String::as_str).chain(["demo"]));
            return Err(Error::unknown(NameKind::Device, name, known));
        };
        let video_folder =
            if self.source_pipeline.is_some() { self.working_folder()? } else { config.folder.clone() };
        let name = virtual_kind(name).unwrap_or(name);
        Ok(Hardware::open(name, &device, &video_folder, &remote_folder)?.device())
    }
}

fn connect(endpoint: Endpoint, name: &str, config: &Config, cancel: &Cancel) -> Result<Client> {
    let client = Client::connect(endpoint, name, cancel)?;
    let ours = config.device(name, None)?.and_then(|device| device.size);
    if let Some(wanted) = ours.or(assumed_size(&config.settings(Some(name))?)) {
        let from_frame =
            || client.frame(FrameQuery::default(), VIDEO_PATIENCE, cancel).map(|frame| frame.size());
        let served: Size = client.health(cancel)?.video.size.map_or_else(from_frame, Ok)?;
        if served != wanted {
            return Err(Error::config(format!(
                "this pack is made for {wanted}, but the daemon serves {name} at {served}; set its `size`"
            )));
        }
    }
    Ok(client)
}

/// A name alone is not enough: another pack's "living-room" may be another box.
fn daemon_for<'a>(
    name: &str,
    config: &Config,
    daemons: &'a [Announcement],
) -> Result<Option<&'a Announcement>> {
    let mut candidates = daemons.iter().filter(|daemon| daemon.devices.contains_key(name));
    let configured = config.names().contains(name) || name == UNNAMED;
    let Some(ours) = config.device(name, None)?.filter(|_| configured) else {
        return match (candidates.next(), candidates.next()) {
            (Some(_), Some(_)) => {
                Err(Error::config(format!("several daemons serve {name}; pick one with TENFOOT_URL")))
            }
            (daemon, _) => Ok(daemon),
        };
    };
    match candidates.clone().find(|daemon| daemon.config == config.path) {
        Some(daemon) if daemon.devices[name] != ours => Err(Error::config(format!(
            "the settings of {name} have changed since `tenfoot serve` read them; send it SIGHUP"
        ))),
        Some(daemon) => Ok(Some(daemon)),
        None => Ok(candidates.find(|daemon| daemon.devices[name] == ours)),
    }
}

fn only(names: Vec<String>) -> Result<String> {
    match &names[..] {
        [name] => Ok(name.clone()),
        [] => Err(Error::config(format!(
            "no device is configured: add one to {FILE_NAME} (`tenfoot init` writes it), or use --device demo"
        ))),
        names => Err(Error::config(format!(
            "say which device with --device (a run takes --devices too), or set default_device in {FILE_NAME}: {}",
            names.join(", ")
        ))),
    }
}
