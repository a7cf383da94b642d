use std::collections::BTreeMap;
use std::path::PathBuf;

use pyo3::prelude::*;
use serde::Serialize;
use tenfoot_core::{Error, Key, NameKind, Result, Size};
use tenfoot_device::Selection;
use tenfoot_device::config::{Config, Settings, assumed_size, secrets};

use crate::bridge::{Data, OrRaise, to_python};

#[derive(Serialize)]
struct Loaded {
    root: Option<PathBuf>,
    has_device: bool,
    settings: Settings,
    sections: BTreeMap<String, BTreeMap<String, String>>,
    secrets: BTreeMap<String, String>,
}

#[pyfunction]
pub fn load_config(py: Python, selection: Data<Selection>) -> PyResult<Py<PyAny>> {
    let load = |selection: &Selection| -> Result<Loaded> {
        let config = Config::load(selection)?;
        let layers = config.layers(selection.name(&config).as_deref())?;
        Ok(Loaded {
            has_device: selection.is_configured(&config)?,
            settings: config.settings(selection.name(&config).as_deref())?,
            sections: layers.sections(),
            secrets: secrets::load(config.root.as_deref())?,
            root: config.root,
        })
    };
    to_python(py, &load(&selection.0).or_raise(py)?)
}

/// The pack's top folder, even if its settings are wrong.
#[pyfunction]
pub fn pack_root(selection: Data<Selection>) -> Option<std::ffi::OsString> {
    Config::root_of(&selection.0).map(PathBuf::into_os_string)
}

/// What `tenfoot check` needs to know about the configuration.
#[derive(Default, Serialize)]
struct Review {
    errors: Vec<Error>,
    warnings: Vec<Error>,
    /// The sizes that frames will have, where that is known.
    sizes: Vec<Size>,
    languages: Vec<String>,
    /// For each key, each device whose remote is known to lack it, and the complaint.
    keys: BTreeMap<String, Vec<String>>,
    /// Every name that a keymap gives a meaning to.
    mapped: Vec<String>,
}

impl Review {
    fn device(
        &mut self,
        selection: &Selection,
        config: &Config,
        name: Option<&str>,
        keys: &[Key],
    ) -> Result<()> {
        let settings = config.settings(name)?;
        self.warnings.extend(config.unused(name)?);
        self.languages.push(settings.ocr.lang.clone());
        let described = name.map(|name| selection.describe(config, name)).transpose()?.flatten();
        self.sizes.extend(described.as_ref().and_then(|(device, _)| device.size).or(assumed_size(&settings)));
        let (Some(name), Some((device, folder))) = (name, described) else { return Ok(()) };
        self.mapped.extend(device.keymap.iter().map(|(name, _)| name.to_uppercase()));
        let complaints =
            device.check_keys(keys, &folder).map_err(|cause| Error::config(format!("{name}: {cause}")))?;
        for (key, complaint) in keys.iter().zip(complaints) {
            self.keys
                .entry(key.to_string())
                .or_default()
                .extend(complaint.map(|error| format!("{name}: {error}")));
        }
        Ok(())
    }
}

/// Reviews the device that is asked for, or else all of them.
#[pyfunction]
pub fn review_config(py: Python, selection: Data<Selection>, keys: Vec<String>) -> PyResult<Py<PyAny>> {
    let (selection, mut review) = (selection.0, Review::default());
    let keys: Vec<Key> = keys.iter().filter_map(|key| key.parse().ok()).collect();
    match Config::load(&selection) {
        Err(error) => review.errors.push(error),
        Ok(config) => {
            let chosen = selection
                .name(&config)
                .or(selection.control.as_ref().map(|_| tenfoot_device::config::UNNAMED.into()));
            let others = config.names().into_iter().filter(|_| !selection.names_a_device()).map(Some);
            for name in others.chain([chosen.as_deref()]) {
                let failure = review.device(&selection, &config, name, &keys).err();
                review.errors.extend(failure);
            }
        }
    }
    to_python(py, &review)
}

/// The name in `known` that is most like this one.
#[pyfunction]
pub fn nearest(name: &str, known: Vec<String>) -> Option<String> {
    match Error::unknown(NameKind::Value, name, known) {
        Error::Unknown(unknown) => unknown.nearest,
        _ => None,
    }
}

#[pyfunction]
pub fn common_keys() -> Vec<&'static str> {
    tenfoot_remote::common_keys().collect()
}
