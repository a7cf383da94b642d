//! A pack's configuration: `tenfoot.yaml` and stb-tester's files, in one model.

mod device;
mod ini;
mod layers;
pub mod outlet;
pub mod secrets;
mod settings;
mod yaml;

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use tenfoot_core::{Error, NameKind, Result, Size};
use tenfoot_remote::PackDefaults;

pub use device::{DeviceConfig, driver_context};
pub use layers::Layers;
pub use settings::{HealthRules, Retention, Settings, duration_secs};
pub use yaml::read_yaml;

use crate::Selection;
use crate::open::variable;

pub const FILE_NAME: &str = "tenfoot.yaml";
const STBT_FILE_NAME: &str = ".stbt.conf";
/// The name of the device that `source_pipeline` and `control` describe.
pub const UNNAMED: &str = "device";
/// What stb-tester's hardware gives its tests, whatever the box sends.
const STBT_FRAME_SIZE: Size = Size::new(1280, 720);
/// Keys of stb-tester that Tenfoot has no use for.
const IGNORED: [&str; 7] = [
    "portal_url",
    "python_version",
    "node_label_format",
    "pyramid_levels",
    "v4l2_device",
    "v4l2_ctls",
    "transformation_pipeline",
];

#[derive(Debug, Clone)]
pub struct Config {
    /// `tenfoot.yaml`, or else `.stbt.conf`, if there is one.
    pub path: Option<PathBuf>,
    /// The pack's top folder, if a file marks it.
    pub root: Option<PathBuf>,
    /// Where relative paths in devices' settings start.
    pub folder: PathBuf,
    is_stbt_pack: bool,
    default_device: Option<String>,
    written: BTreeMap<String, DeviceConfig>,
    /// The files in `config/test-farm`, by device.
    farm: BTreeMap<String, PathBuf>,
    layers: Layers,
}

impl Config {
    /// The pack's top folder, if a file marks it. No file is read.
    pub fn root_of(selection: &Selection) -> Option<PathBuf> {
        let (yaml_path, stbt_path) = locate(selection).ok()?;
        stbt_path.or(yaml_path)?.parent().map(Path::to_owned)
    }

    /// Later files win: the machine's, the user's, `.stbt.conf`, `tenfoot.yaml`, `STBT_CONFIG_FILE`.
    pub fn load(selection: &Selection) -> Result<Self> {
        let (here, (yaml_path, stbt_path)) = (selection.working_folder()?, locate(selection)?);
        let parent = |path: &Option<PathBuf>| path.as_deref().and_then(Path::parent).map(Path::to_owned);
        let root = parent(&stbt_path).or(parent(&yaml_path));
        let folder = parent(&yaml_path).or(root.clone()).unwrap_or(here.clone());

        let mut layers = settings::defaults();
        let general = [Some("/etc".into()), user_folder()]
            .into_iter()
            .flatten()
            .map(|path| path.join("stbt/stbt.conf"));
        for path in general.filter(|path| path.exists()).chain(stbt_path.clone()) {
            ini::read(&path, None, &mut layers)?;
        }
        let (default_device, written) =
            yaml_path.as_ref().map(|path| yaml::read(path, &mut layers)).transpose()?.unwrap_or_default();
        for path in variable("STBT_CONFIG_FILE")
            .iter()
            .flat_map(|paths| paths.rsplit(':'))
            .filter(|path| !path.is_empty())
        {
            ini::read(&here.join(path), None, &mut layers)?;
        }

        let farm = root.iter().flat_map(|root| root.join("config/test-farm").read_dir()).flatten().flatten();
        let farm = farm.filter_map(|file| {
            Some((file.file_name().to_str()?.strip_suffix(".conf")?.to_owned(), file.path()))
        });
        let (farm, is_stbt_pack) = (farm.collect(), stbt_path.is_some());
        Ok(Self {
            path: yaml_path.or(stbt_path),
            root,
            folder,
            is_stbt_pack,
            default_device,
            written,
            farm,
            layers,
        })
    }

    /// All settings as text, with the device's own file on top.
    pub fn layers(&self, device: Option<&str>) -> Result<Layers> {
        let mut layers = self.layers.clone();
        device
            .and_then(|name| self.farm.get(virtual_kind(name).unwrap_or(name)))
            .map(|path| ini::read(path, None, &mut layers))
            .transpose()?;
        Ok(layers)
    }

    pub fn settings(&self, device: Option<&str>) -> Result<Settings> {
        Settings::read(&self.layers(device)?, self.root.as_ref().unwrap_or(&self.folder))
    }

    /// Every name that has settings, whether or not they include a video source.
    pub fn names(&self) -> BTreeSet<&str> {
        self.written.keys().chain(self.farm.keys()).map(String::as_str).collect()
    }

    /// The devices that can be opened. `.stbt.conf` alone can describe one.
    pub fn devices(&self) -> Result<BTreeMap<String, DeviceConfig>> {
        let mut devices = BTreeMap::new();
        for name in self.names().into_iter().chain(self.unnamed()) {
            devices.extend(self.device(name, None)?.map(|device| (name.to_owned(), device)));
        }
        Ok(devices)
    }

    fn unnamed(&self) -> Option<&str> {
        let video = self.layers.get("global", "source_pipeline").filter(|_| self.written.is_empty());
        video.filter(|video| !video.is_empty()).map(|_| UNNAMED)
    }

    /// The device to use when none is named.
    pub fn default_name(&self) -> Option<&str> {
        let only = self.written.keys().next().filter(|_| self.written.len() == 1);
        self.default_device.as_ref().or(only).map(String::as_str).or(self.unnamed())
    }

    /// A device with the pack's settings filled in, and with `video` in place of its own if that is given.
    /// `None` if nothing says where its picture comes from.
    pub fn device(&self, name: &str, video: Option<&str>) -> Result<Option<DeviceConfig>> {
        let layers = self.layers(Some(name))?;
        let settings = self.settings(Some(name))?;
        let get = |section, key| layers.get(section, key).filter(|value| !value.is_empty());
        let known = name == UNNAMED || self.farm.contains_key(name);
        let mut device = match self.written.get(name) {
            Some(device) => device.clone(),
            None if DeviceConfig::new(name).is_virtual() => DeviceConfig::new(name),
            None if known => DeviceConfig::new(&get("global", "source_pipeline").unwrap_or_default()),
            None => return Ok(None),
        };
        device.video = video.map_or(device.video, str::to_owned);
        if device.video.is_empty() {
            return Ok(None);
        }

        let default_remote = get("test_pack", "default_remote_control");
        device.pack = PackDefaults {
            codes_folder: self.root.as_ref().unwrap_or(&self.folder).join("config/remote-control"),
            codes: default_remote.clone(),
            ip_address: get("device_under_test", "ip_address"),
            adb_binary: get("android", "adb_binary"),
            adb_server: get("android", "adb_server"),
        };
        // The demo box must never be given the remote or the outlet of a real one.
        if device.remotes.is_empty() && !device.is_virtual() {
            let implied = match default_remote.as_deref() {
                Some("roku_http") => device.pack.ip_address.as_ref().map(|address| format!("roku:{address}")),
                Some(uri @ ("adb" | "hdmi-cec")) => Some(uri.into()),
                _ => None,
            };
            let control = get("global", "control").filter(|uri| uri.split(':').next() != Some("error"));
            device.remotes.extend(control.or(implied));
        }
        if device.power.is_none() && !device.is_virtual() {
            device.power = outlet::of_the_pack(&layers);
        }
        let like_stbt_hardware = self.is_stbt_pack && (device.is_card() || device.is_demo());
        device.size =
            device.size.or(assumed_size(&settings)).or(like_stbt_hardware.then_some(STBT_FRAME_SIZE));
        device.interpress_delay_secs.get_or_insert(settings.interpress_delay_secs);
        if let Some(section) = get("control", "keymap_section") {
            for key in layers.keys(&section) {
                device.keymap.push((key.clone(), layers.typed(&section, key, str::parse)?));
            }
        }
        Ok(Some(device))
    }

    /// Keys in Tenfoot's own sections that nothing reads. In stb-tester's files they may be the user's own.
    pub fn unused(&self, device: Option<&str>) -> Result<Vec<Error>> {
        let layers = self.layers(device)?;
        let in_section = |(section, known): &(&str, &[(&str, &str)])| {
            let names: Vec<_> = known.iter().map(|(name, _)| *name).collect();
            let unused = layers
                .keys(section)
                .filter(|key| !names.contains(&key.as_str()) && !IGNORED.contains(&key.as_str()));
            let complain = |key: &String| Error::Config {
                place: layers.place(section, key),
                problem: format!("[{section}] {}", Error::unknown(NameKind::Setting, key, &names)),
            };
            unused.map(complain).collect::<Vec<_>>()
        };
        Ok(settings::KNOWN.iter().flat_map(in_section).collect())
    }
}

/// The short name of a device that is given with its options, such as `demo:theme=text` or `desktop:xclock`.
pub fn virtual_kind(name: &str) -> Option<&str> {
    name.split_once(':').map(|(kind, _)| kind).filter(|kind| ["demo", "desktop"].contains(kind))
}

/// The size that a pack's images and regions were made for, if that is known.
pub fn assumed_size(settings: &Settings) -> Option<Size> {
    settings.frame_size.or(settings.stbt_version.map(|_| STBT_FRAME_SIZE))
}

fn user_folder() -> Option<PathBuf> {
    xdg_folder("XDG_CONFIG_HOME", ".config")
}

/// The folder that a variable names, or else its usual one in the home folder.
pub fn xdg_folder(name: &str, usual: &str) -> Option<PathBuf> {
    variable(name).map(PathBuf::from).or_else(|| Some(Path::new(&variable("HOME")?).join(usual)))
}

/// Where `tenfoot.yaml` and `.stbt.conf` are. The first describes the rig, so it is looked for here first.
fn locate(selection: &Selection) -> Result<(Option<PathBuf>, Option<PathBuf>)> {
    let here = selection.working_folder()?;
    let pack = selection.pack.as_ref().map_or(here.clone(), |pack| here.join(pack));
    let named = selection.config.clone().or_else(|| variable("TENFOOT_CONFIG").map(PathBuf::from));
    Ok(match named.map(|path| here.join(path)) {
        Some(path) if path.extension() == Some("conf".as_ref()) => (None, Some(path)),
        Some(path) if path.with_file_name(STBT_FILE_NAME).exists() => {
            (Some(path.clone()), Some(path.with_file_name(STBT_FILE_NAME)))
        }
        Some(path) => (Some(path), find(STBT_FILE_NAME, [&pack, &pack])?),
        None => (find(FILE_NAME, [&here, &pack])?, find(STBT_FILE_NAME, [&pack, &here])?),
    })
}

/// Looks at and above each start in turn, as far as the root of its repository.
fn find(name: &str, starts: [&PathBuf; 2]) -> Result<Option<PathBuf>> {
    for start in starts.into_iter().filter_map(|start| start.canonicalize().ok()) {
        for folder in start.ancestors() {
            let path = folder.join(name);
            if let Ok(link) = path.symlink_metadata() {
                // A pipeline can read and write files, so whoever wrote this one would act as us.
                let target = path
                    .metadata()
                    .map_err(|cause| Error::config_at(&path, None, format!("its link is broken: {cause}")))?;
                if [link.uid(), target.uid()]
                    .iter()
                    .any(|&owner| owner != 0 && owner != rustix::process::geteuid().as_raw())
                {
                    return Err(Error::config_at(
                        &path,
                        None,
                        "it belongs to another user; if you trust it, name it with --config",
                    ));
                }
                return Ok(Some(path));
            }
            if folder.join(".git").exists() {
                break;
            }
        }
    }
    Ok(None)
}
