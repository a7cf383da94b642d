use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use tenfoot_capture::{Audio, Capture, Settings, TestPattern, Video};
use tenfoot_core::Result;
use tenfoot_demo_box::DemoBox;
use tenfoot_remote::{Outlet, Remotes};

use crate::checkup::Checkup;
use crate::config::{DeviceConfig, driver_context};
use crate::desktop::Desktop;
use crate::keypad::Keypad;

/// A device that this process has opened: its capture, its remotes and its outlet.
pub struct Hardware {
    pub(crate) name: String,
    pub(crate) config: DeviceConfig,
    pub(crate) capture: Capture,
    pub(crate) keypad: Keypad,
    pub(crate) outlet: Result<Outlet>,
    pub(crate) demo: Option<DemoBox>,
    pub(crate) checkup: Mutex<Checkup>,
    /// Last, so that the display outlives its capture.
    pub(crate) desktop: Option<Desktop>,
}

impl Hardware {
    /// Relative paths in the pipeline and in the remote's URI start at these folders.
    pub fn open(
        name: &str,
        config: &DeviceConfig,
        video_folder: &Path,
        remote_folder: &Path,
    ) -> Result<Arc<Self>> {
        let demo = config.demo_box()?;
        let desktop =
            config.desktop_command().map(|command| Desktop::start(command, video_folder)).transpose()?;
        let display = desktop.as_ref().map(|desktop| format!("x11:{}", desktop.display));
        let wired = DeviceConfig {
            remotes: config.remotes.iter().cloned().chain(display.clone()).collect(),
            video: display.unwrap_or(config.video.clone()),
            ..config.clone()
        };
        let test_pattern = TestPattern::default();
        let remotes = Remotes::start(name, wired.drivers(demo.as_ref(), &test_pattern, remote_folder)?)?;
        let outlet = match (config.power.clone(), &demo) {
            (Some(uri), _) => {
                uri.and_then(|uri| Outlet::from_uri(&uri, &driver_context(remote_folder, &config.pack)))
            }
            (None, demo) => Outlet::new("demo", demo.clone().map(|demo| Box::new(demo) as _)),
        };
        let video = match &demo {
            Some(demo) => Video::Feed(Arc::new(demo.clone())),
            None => Video::parse(&wired.video)?,
        };
        let audio = match (&config.audio, demo.as_ref().filter(|demo| demo.has_audio)) {
            (Some(text), _) => Audio::parse(text)?,
            (None, Some(demo)) => Audio::Feed(Arc::new(demo.clone())),
            (None, None) => Audio::None,
        };
        let capture = Capture::start(Settings {
            audio,
            video_delay_secs: config.video_delay_secs,
            audio_delay_secs: config.audio_delay_secs,
            device: name.into(),
            video,
            folder: video_folder.into(),
            size: config.size,
            matrix: config.color_matrix,
            range: config.color_range,
            test_pattern,
        })?;
        let keypad = Keypad::new(name, config, remotes);
        Ok(Arc::new(Self {
            name: name.into(),
            config: config.clone(),
            capture,
            keypad,
            outlet,
            demo,
            checkup: Mutex::default(),
            desktop,
        }))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn config(&self) -> &DeviceConfig {
        &self.config
    }

    /// Ends whatever lease there is, and lets go of its keys.
    pub fn evict(&self) {
        self.keypad.release_any();
    }
}
