use std::path::Path;

use serde::{Deserialize, Serialize};
use tenfoot_capture::{TestPattern, Video};
use tenfoot_core::{Error, Key, Matrix, Range, Result, Size};
use tenfoot_demo_box::{DemoBox, Options};
use tenfoot_remote::{Context, Fault, PackDefaults, Remote, Uri};

use super::secrets;
use crate::{desktop, discovery};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DeviceConfig {
    pub video: String,
    pub audio: Option<String>,
    pub video_delay_secs: f64,
    pub audio_delay_secs: f64,
    pub size: Option<Size>,
    pub color_matrix: Option<Matrix>,
    pub color_range: Option<Range>,
    /// URIs, in the order in which they are tried.
    pub remotes: Vec<String>,
    pub interpress_delay_secs: Option<f64>,
    /// The names that tests use, and what the remote calls those keys.
    pub keymap: Vec<(String, Key)>,
    /// A fault in an stb-tester pack's outlet is reported only to the tests that use it.
    pub power: Option<Result<Uri>>,
    pub tags: Vec<String>,
    pub pack: PackDefaults,
}

/// What drivers need beside their URI. Relative paths start at `folder`.
pub fn driver_context(folder: &Path, pack: &PackDefaults) -> Context {
    Context {
        folder: folder.into(),
        pack: pack.clone(),
        secret: secrets::named,
        scratch_file: discovery::scratch_file,
    }
}

impl DeviceConfig {
    pub fn new(video: &str) -> Self {
        Self { video: video.into(), ..Self::default() }
    }

    pub fn is_demo(&self) -> bool {
        Options::from_uri(&self.video).is_some()
    }

    pub fn desktop_command(&self) -> Option<&str> {
        self.video.strip_prefix("desktop:")
    }

    /// Whether Tenfoot makes the device itself, remote and all.
    pub fn is_virtual(&self) -> bool {
        self.is_demo() || self.desktop_command().is_some()
    }

    pub fn is_card(&self) -> bool {
        matches!(Video::parse(&self.video), Ok(Video::Card(_)))
    }

    /// What the remote calls a key.
    pub fn renamed<'a>(&'a self, key: &'a Key) -> &'a Key {
        self.keymap.iter().find(|(name, _)| key.is(name)).map_or(key, |(_, renamed)| renamed)
    }

    pub(crate) fn demo_box(&self) -> Result<Option<DemoBox>> {
        Options::from_uri(&self.video).map(|options| DemoBox::new(options?)).transpose()
    }

    /// Each remote's URI and its driver, which has not connected to anything yet.
    pub(crate) fn drivers(
        &self,
        demo: Option<&DemoBox>,
        pattern: &TestPattern,
        folder: &Path,
    ) -> Result<Vec<(&str, Box<dyn Remote>)>> {
        let context = driver_context(folder, &self.pack);
        let own = (demo.is_some() && self.remotes.is_empty()).then_some("demo");
        let driver = |uri| -> Result<(_, Box<dyn Remote>)> {
            Ok(match uri {
                "demo" => (
                    uri,
                    Box::new(
                        demo.cloned().ok_or_else(|| Error::config("the demo remote needs `video: demo`"))?,
                    ),
                ),
                _ if uri.eq_ignore_ascii_case("test") => (uri, Box::new(PatternRemote(pattern.clone()))),
                _ => (uri, tenfoot_remote::from_uri(uri, &context)?),
            })
        };
        self.remotes.iter().map(String::as_str).chain(own).map(driver).collect()
    }

    /// The complaint about each key that every remote is known not to have. Nothing is opened.
    pub fn check_keys(&self, keys: &[Key], folder: &Path) -> Result<Vec<Option<Error>>> {
        let mut drivers = self.drivers(self.demo_box()?.as_ref(), &TestPattern::default(), folder)?;
        let complaint = |key| {
            let complaints = drivers.iter_mut().map(|(_, driver)| driver.check_key(self.renamed(key)).err());
            complaints.collect::<Option<Vec<_>>>()?.into_iter().next()
        };
        Ok(keys.iter().map(complaint).collect())
    }

    pub(super) fn check_video(&self) -> Result<()> {
        if let Some(command) = self.desktop_command() {
            return desktop::words(command).map(drop);
        }
        Options::from_uri(&self.video)
            .map_or_else(|| Video::parse(&self.video).map(drop), |options| options.map(drop))
    }

    pub(super) fn check_remotes(&self, folder: &Path) -> Result<()> {
        let others = self.remotes.iter().filter(|uri| *uri != "demo" || !self.is_demo()).cloned().collect();
        Self { remotes: others, ..Self::default() }.drivers(None, &TestPattern::default(), folder).map(drop)
    }
}

/// stb-tester's `test` remote, whose keys are `videotestsrc`'s patterns.
struct PatternRemote(TestPattern);

impl Remote for PatternRemote {
    fn press(&mut self, key: &Key) -> Result<(), Fault> {
        Ok(self.0.show(key)?)
    }

    fn probe(&mut self) -> Result<String, Fault> {
        Ok("changes the test pattern".into())
    }
}
