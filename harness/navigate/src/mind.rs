//! What is known of one device's interface, from call to call.

use std::path::PathBuf;
use std::sync::Arc;

use tenfoot_core::clock::Time;
use tenfoot_core::{Cancel, Error, Frame, Image, Region, Result};
use tenfoot_device::config::Settings;
use tenfoot_screen::{Direction, Eyes, Follower, Profile, Screen, Sight};
use tenfoot_vision::pixels;

use crate::stillness::Stillness;

pub struct Mind {
    eyes: Eyes,
    pub(crate) follower: Follower,
    profile_path: PathBuf,
    pub(crate) pack: PathBuf,
    pub(crate) model_folder: PathBuf,
    pub(crate) last: Option<(Frame, Arc<Sight>)>,
    /// The sight before an arrow key whose effect has not been seen yet.
    pub(crate) awaited: Option<(Arc<Sight>, Direction)>,
    /// Keys up to this time have been learned from.
    pub(crate) noted: Time,
    pub(crate) stillness: Stillness,
    /// The longest that the box has lately taken to react to an arrow, in seconds.
    pub(crate) slowest: Option<f64>,
    pub(crate) drops_keys: bool,
    pub(crate) doubles_keys: bool,
    /// A label that kept the focus when OK was pressed on it, as a tab does.
    pub(crate) opened_tab: Option<String>,
    /// The labels of settings that were changed by accident, and could not be put back.
    pub(crate) unrestored: Vec<String>,
}

impl Mind {
    pub fn new(settings: &Settings, cancel: &Cancel) -> Result<Self> {
        tenfoot_device::prepare_reading(&settings.ocr, cancel)?;
        Ok(Self {
            eyes: Eyes::new(settings.ocr.clone()),
            follower: Follower::new(Profile::load(&settings.profile)?),
            profile_path: settings.profile.clone(),
            pack: settings.pack.clone(),
            model_folder: settings.model.clone(),
            last: None,
            awaited: None,
            noted: 0.0,
            stillness: Stillness::default(),
            slowest: None,
            drops_keys: false,
            doubles_keys: false,
            opened_tab: None,
            unrestored: Vec::new(),
        })
    }

    pub(crate) fn see(&mut self, frame: &Frame) -> Result<Arc<Sight>> {
        let known = self.last.take().filter(|(last, _)| last.shares_picture(frame));
        let sight =
            known.map_or_else(|| self.eyes.see(pixels(frame)?).map(Arc::new), |(_, sight)| Ok(sight))?;
        if let Some((before, direction)) = self.awaited.take_if(|(before, _)| !Arc::ptr_eq(before, &sight))
            && !self.follower.observe(&before, direction, &sight)
        {
            self.awaited = Some((before, direction));
        }
        self.last = Some((frame.clone(), sight.clone()));
        Ok(sight)
    }

    /// Describes BGR pixels that may be from any time, and so learns nothing from them.
    pub fn describe(&mut self, frame: Arc<Image>, has_signal: bool) -> Result<Screen> {
        let sight = self.eyes.see(frame)?;
        Ok(sight.describe(self.follower.focus(&sight), has_signal))
    }

    /// Takes a user's word that the focus is in this region of these BGR pixels.
    pub fn teach(&mut self, frame: Arc<Image>, region: Region) -> Result<()> {
        let sight = self.eyes.see(frame)?;
        self.follower.teach(&sight, region)
    }

    /// The ways of showing the focus that have been learned, in words.
    pub fn looks(&self) -> Vec<String> {
        self.follower.profile.looks.iter().map(|learned| learned.look.to_string()).collect()
    }

    /// Returns where it was saved: at `path`, or else where the pack keeps it.
    pub fn save_profile(&self, path: Option<PathBuf>) -> Result<PathBuf> {
        if self.follower.profile.looks.is_empty() {
            return Err(Error::invalid(
                "nothing has been learned of the focus yet, so there is no profile to save",
            ));
        }
        let path = path.unwrap_or(self.profile_path.clone());
        self.follower.profile.save(&path).map(|()| path)
    }
}
