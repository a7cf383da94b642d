use std::path::{Path, PathBuf};

use tenfoot_core::Result;
use tenfoot_device::Selection;
use tenfoot_device::config::{Config, secrets};
use tenfoot_navigate::Instructions;

/// What the user has decided. A model can change none of it.
#[derive(Clone)]
pub struct Setup {
    pub selection: Selection,
    pub python: PathBuf,
    pub instructions: Instructions,
    /// The names of the secrets that may be typed.
    pub secrets: Vec<String>,
}

impl Setup {
    pub fn new(
        selection: Selection,
        python: PathBuf,
        instructions: Option<&Path>,
        allow: &[String],
        secrets: Vec<String>,
    ) -> Result<Self> {
        let pack = Config::load(&selection)?.settings(None)?.pack;
        let mut instructions =
            instructions.map(|path| Instructions::load(path, &pack)).transpose()?.unwrap_or_default();
        instructions.allow.extend_from_slice(allow);
        secrets.iter().try_for_each(|name| secrets::named(&pack, name).map(drop))?;
        Ok(Self { selection, python, instructions, secrets })
    }
}
