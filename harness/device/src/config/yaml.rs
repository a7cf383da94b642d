//! Reads `tenfoot.yaml`. Every complaint carries the file and the line.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_saphyr::{Location, Spanned};
use tenfoot_capture::Audio;
use tenfoot_core::{Error, Key, Matrix, NameKind, Range, Result};
use tenfoot_remote::Outlet;

use super::settings::KNOWN;
use super::{DeviceConfig, Layers, driver_context, outlet};
use crate::keypad::bounded_secs;

const VERSION: u32 = 1;
/// It does not show the option, which may be a password.
const UNQUOTED: &str = "inside [ ] or { }, put a URI that has commas in quotes";

type Section = BTreeMap<String, Spanned<String>>;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    version: Option<Spanned<u32>>,
    default_device: Option<Spanned<String>>,
    devices: Option<BTreeMap<String, Spanned<WrittenDevice>>>,
    frames: Option<Section>,
    health: Option<Section>,
    is_screen_black: Option<Section>,
    #[serde(rename = "match")]
    matching: Option<Section>,
    motion: Option<Section>,
    ocr: Option<Section>,
    press: Option<Section>,
    press_until_match: Option<Section>,
    results: Option<Section>,
    test_pack: Option<Section>,
    /// The user's own sections, for `get_config`.
    config: Option<BTreeMap<String, Section>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenDevice {
    video: Spanned<String>,
    audio: Option<Spanned<String>>,
    video_delay_secs: Option<Spanned<f64>>,
    audio_delay_secs: Option<Spanned<f64>>,
    size: Option<Spanned<String>>,
    color_matrix: Option<Matrix>,
    color_range: Option<Range>,
    remote: Option<Spanned<Remotes>>,
    interpress_delay_secs: Option<Spanned<f64>>,
    keymap: Option<BTreeMap<String, Key>>,
    power: Option<Spanned<String>>,
    tags: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`remote` is a URI or a list of them; put one that ends in a colon in quotes")]
enum Remotes {
    One(String),
    Several(Vec<String>),
}

struct Source<'a>(&'a Path);

impl Source<'_> {
    fn error(&self, location: Option<Location>, problem: impl ToString) -> Error {
        Error::config_at(self.0, location.map(|location| location.line() as usize), problem.to_string())
    }

    fn check<T, U>(&self, written: &Spanned<T>, check: impl FnOnce(&T) -> Result<U>) -> Result<U> {
        check(&written.value).map_err(|problem| self.error(Some(written.referenced), problem))
    }

    fn syntax_error(&self, error: &serde_saphyr::Error, text: &str) -> Error {
        let problem = match error.original_error() {
            serde_saphyr::Error::SerdeUnknownField { field, .. } if is_an_option(field) => UNQUOTED.into(),
            serde_saphyr::Error::SerdeUnknownField { field, expected, .. } => {
                Error::unknown(NameKind::Setting, field, expected).to_string()
            }
            serde_saphyr::Error::SerdeUnknownVariant { variant, expected, .. } => {
                Error::unknown(NameKind::Value, variant, expected).to_string()
            }
            _ => error.without_snippet().render_with_formatter(&serde_saphyr::UserMessageFormatter),
        };
        let line = error
            .location()
            .and_then(|location| text.lines().nth((location.line() as usize).checked_sub(1)?));
        let value = line.and_then(|line| line.split_once(':')).map_or("", |(_, value)| value);
        let unquoted = value.trim().trim_matches(['"', '\'']);
        let hint = match () {
            _ if value.starts_with('\u{a0}') => {
                "; there is a no-break space after the colon, so type a plain one"
            }
            _ if unquoted != value.trim() && unquoted.parse::<f64>().is_ok() => {
                "; write the number without quotes"
            }
            _ => "",
        };
        self.error(error.location(), format!("{problem}{hint}"))
    }
}

/// Any YAML file of the user's. An empty one has the defaults.
pub fn read_yaml<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    let text = tenfoot_core::read_text_file(path)?;
    let written: Option<T> =
        serde_saphyr::from_str(&text).map_err(|error| Source(path).syntax_error(&error, &text))?;
    Ok(written.unwrap_or_default())
}

/// Lays the file's settings over `layers`, and returns its default device and its devices.
pub fn read(path: &Path, layers: &mut Layers) -> Result<(Option<String>, BTreeMap<String, DeviceConfig>)> {
    let source = Source(path);
    let written: Written = read_yaml(path)?;

    if let Some(version) = written.version.filter(|version| version.value != VERSION) {
        let problem = format!("this Tenfoot reads version {VERSION}, not {}; upgrade it", version.value);
        return Err(source.error(Some(version.referenced), problem));
    }
    let ours = [
        ("frames", written.frames),
        ("health", written.health),
        ("is_screen_black", written.is_screen_black),
        ("match", written.matching),
        ("motion", written.motion),
        ("ocr", written.ocr),
        ("press", written.press),
        ("press_until_match", written.press_until_match),
        ("results", written.results),
        ("test_pack", written.test_pack),
    ];
    for (section, values) in &ours {
        let known =
            KNOWN.iter().filter(|(name, _)| name == section).flat_map(|(_, keys)| *keys).map(|(key, _)| *key);
        if let Some((key, value)) =
            values.iter().flatten().find(|(key, _)| !known.clone().any(|known| known == *key))
        {
            return Err(source.error(Some(value.referenced), Error::unknown(NameKind::Setting, key, known)));
        }
    }
    let ours = ours.into_iter().map(|(section, values)| (section.to_owned(), values.unwrap_or_default()));
    for (section, values) in written.config.unwrap_or_default().into_iter().chain(ours) {
        for (key, value) in values {
            let place = format!("{}:{}", path.display(), value.referenced.line());
            layers.set(&section, &key, &value.value, Some(place), false);
        }
    }

    let mut devices = BTreeMap::new();
    for (name, written) in written.devices.unwrap_or_default() {
        source.check(&written, |_| check_name(&name))?;
        devices.insert(name, device(&source, written.value, path.parent().unwrap_or(path), layers)?);
    }
    if let Some(name) = &written.default_device {
        source.check(name, |name| match devices.contains_key(name) || name == "demo" {
            true => Ok(()),
            false => Err(Error::unknown(NameKind::Device, name, devices.keys())),
        })?;
    }
    Ok((written.default_device.map(|name| name.value), devices))
}

/// Whether it is a `NAME=VALUE` that YAML has cut off a URI.
fn is_an_option(text: &str) -> bool {
    text.split([':', ',']).next().is_some_and(|start| start.contains('='))
}

/// Names appear in URLs and in the names of files.
fn check_name(name: &str) -> Result<()> {
    let plain = |c: char| c.is_alphanumeric() || "-_. ".contains(c);
    if name.starts_with(char::is_alphanumeric) && name.chars().all(plain) && name.len() <= 100 {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "{name:?} cannot name a device: use up to 100 letters, digits, spaces and -_."
    )))
}

fn device(source: &Source, written: WrittenDevice, folder: &Path, layers: &Layers) -> Result<DeviceConfig> {
    let delay = |written: Option<Spanned<f64>>| {
        let check = |&secs: &f64| match (0.0..=1.0).contains(&secs) {
            true => Ok(secs),
            false => Err(Error::invalid(format!("a delay is in seconds, from 0 to 1, and not {secs}"))),
        };
        written.map_or(Ok(0.0), |secs| source.check(&secs, check))
    };
    let mut device = DeviceConfig {
        video_delay_secs: delay(written.video_delay_secs)?,
        audio_delay_secs: delay(written.audio_delay_secs)?,
        size: written.size.map(|size| source.check(&size, |size| size.parse())).transpose()?,
        color_matrix: written.color_matrix,
        color_range: written.color_range,
        keymap: written.keymap.into_iter().flatten().collect(),
        tags: written.tags.unwrap_or_default(),
        ..DeviceConfig::new(written.video.value.trim())
    };
    source.check(&written.video, |_| device.check_video())?;
    if let Some(audio) = &written.audio {
        source.check(audio, |text| Audio::parse(text))?;
        device.audio = Some(audio.value.trim().into());
    }
    if let Some(remote) = &written.remote {
        let uris = match &remote.value {
            Remotes::One(uri) => std::slice::from_ref(uri),
            Remotes::Several(uris) => uris,
        };
        if uris.iter().any(|uri| is_an_option(uri)) {
            return Err(source.error(Some(remote.referenced), UNQUOTED));
        }
        device.remotes = uris.iter().map(|uri| uri.trim().to_owned()).collect();
        source.check(remote, |_| device.check_remotes(folder))?;
    }
    if let Some(power) = &written.power {
        let uri = source.check(power, |name| outlet::named(name.trim(), layers))?;
        source.check(power, |_| Outlet::from_uri(&uri, &driver_context(folder, &device.pack)))?;
        device.power = Some(Ok(uri));
    }
    if let Some(delay) = &written.interpress_delay_secs {
        source.check(delay, |&secs| bounded_secs("interpress_delay_secs", secs))?;
        device.interpress_delay_secs = Some(delay.value);
    }
    Ok(device)
}
