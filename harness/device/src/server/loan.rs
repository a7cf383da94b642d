//! Lends a device to other processes, on a private socket, without giving them its lease's token.

use std::path::PathBuf;
use std::sync::Arc;

use tempfile::TempDir;
use tenfoot_core::{Error, Result};
use tokio::runtime::{Builder, Runtime};

use super::rig::Source;
use super::{Rig, Routes};
use crate::config::Settings;
use crate::{Device, discovery};

/// The guests lose the device when this is dropped.
pub struct Loan {
    folder: TempDir,
    _runtime: Runtime,
}

impl Loan {
    pub fn new(device: Arc<dyn Device>, settings: &Settings) -> Result<Self> {
        let rig = Rig::new();
        rig.add(Source::Lent(device), settings.clone())?;
        let router = super::router(rig, Routes::new());
        let parent = discovery::folder()?;
        let start = || {
            let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
            let folder = tempfile::tempdir_in(&parent)?;
            let inside = runtime.enter();
            let listener = tokio::net::UnixListener::bind(folder.path().join("sock"))?;
            runtime.spawn(axum::serve(listener, router).into_future());
            drop(inside);
            std::io::Result::Ok(Self { folder, _runtime: runtime })
        };
        start().map_err(|cause| Error::file(&parent, cause))
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.path().join("sock")
    }

    /// The value of `TENFOOT_URL` that takes a guest to it.
    pub fn url(&self) -> String {
        format!("unix:{}", self.socket().display())
    }
}
