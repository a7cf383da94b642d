//! Options that several commands share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use serde::de::DeserializeOwned;
use tenfoot_core::{Cancel, Error, Frame, Image, Result};
use tenfoot_device::{Device, FrameQuery, Selection, Session, VIDEO_PATIENCE};
use tenfoot_vision::{files, pixels, with_channels};

#[derive(Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceOptions {
    /// A device from tenfoot.yaml or a running daemon, or `demo[:OPTIONS]`.
    #[arg(long, short, value_name = "NAME")]
    pub device: Option<String>,
    #[command(flatten)]
    pub rig: RigOptions,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Device")]
pub struct RigOptions {
    /// The configuration, in place of the nearest tenfoot.yaml.
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The video: a V4L2 device, x11:DISPLAY or a GStreamer pipeline.
    #[arg(long, value_name = "PIPELINE")]
    pub source_pipeline: Option<String>,
    /// The remote, such as roku:HOST or lirc::NAME.
    #[arg(long, value_name = "URI")]
    pub control: Option<String>,
}

impl DeviceOptions {
    pub fn selection(&self) -> Selection {
        Selection {
            config: self.rig.config.clone(),
            device: self.device.clone(),
            source_pipeline: self.rig.source_pipeline.clone(),
            control: self.rig.control.clone(),
            ..Selection::default()
        }
    }

    pub fn open(&self, cancel: &Cancel) -> Result<Box<dyn Device>> {
        self.selection().open(cancel)
    }

    /// It is leased if a `command` is named as its holder.
    pub fn session(&self, command: Option<&str>, cancel: &Cancel) -> Result<Session> {
        let device = self.open(cancel)?;
        command.map(|command| device.lease(&holder(command), cancel)).transpose()?;
        Session::new(device, Arc::default(), cancel)
    }

    pub fn frame(&self, cancel: &Cancel) -> Result<Frame> {
        self.open(cancel)?.frame(FrameQuery::default(), VIDEO_PATIENCE, cancel)
    }

    /// The BGR pixels of a saved screenshot, or else of the live screen.
    pub fn pixels(&self, screenshot: Option<&Path>, cancel: &Cancel) -> Result<Arc<Image>> {
        match screenshot {
            Some(path) => with_channels(files::load(path)?.view(), 3).map(Arc::new),
            None => pixels(&self.frame(cancel)?),
        }
    }
}

/// Parses an option's value by the name that it has in JSON.
pub fn by_name<T: DeserializeOwned>(name: &str) -> Result<T> {
    serde_json::from_value(name.into()).map_err(Error::invalid)
}

/// What others are told while this command has a device.
pub fn holder(command: &str) -> String {
    format!("`tenfoot {command}` (process {})", std::process::id())
}
