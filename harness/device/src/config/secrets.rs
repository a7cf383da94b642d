//! Secrets come from the environment, or from a file that is not in the pack.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tenfoot_core::{Error, Result};

use super::layers::Layers;
use super::{ini, user_folder};
use crate::open::variable;

const SECTION: &str = "secrets";
const PREFIX: &str = "TENFOOT_SECRET_";

pub fn of_pack(pack: &Path) -> Result<BTreeMap<String, String>> {
    // The working folder may be the home folder, and is then no pack.
    let marked = [super::FILE_NAME, super::STBT_FILE_NAME].iter().any(|file| pack.join(file).exists());
    load(marked.then_some(pack))
}

pub fn named(pack: &Path, name: &str) -> Result<String> {
    of_pack(pack)?.remove(&name.to_lowercase()).ok_or_else(|| {
        Error::config(format!(
            "there is no secret {name:?}: set {PREFIX}{}, or add it to secrets.conf",
            name.to_uppercase()
        ))
    })
}

/// Names are in lower case.
pub fn load(pack: Option<&Path>) -> Result<BTreeMap<String, String>> {
    let usual =
        || user_folder().map(|folder| folder.join("tenfoot/secrets.conf")).filter(|path| path.exists());
    let mut layers = Layers::default();
    if let Some(path) = variable("TENFOOT_SECRETS_FILE").map(PathBuf::from) {
        let real = |path: &Path| path.canonicalize().ok();
        if real(&path).zip(pack.and_then(real)).is_some_and(|(file, pack)| file.starts_with(pack)) {
            return Err(Error::config_at(
                &path,
                None,
                "secrets must be kept outside the pack, where git cannot take them",
            ));
        }
        ini::read(&path, Some(SECTION), &mut layers)?;
    } else if let Some(path) = usual() {
        ini::read(&path, Some(SECTION), &mut layers)?;
    }
    let mut secrets = layers.section(SECTION);
    secrets.extend(std::env::vars_os().filter_map(|(name, value)| {
        Some((name.to_str()?.strip_prefix(PREFIX)?.to_lowercase(), value.into_string().ok()?))
    }));
    Ok(secrets)
}
