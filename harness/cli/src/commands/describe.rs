use std::path::PathBuf;

use clap::Args;
use tenfoot_core::{Cancel, Region, Result};
use tenfoot_device::{FrameQuery, VIDEO_PATIENCE};
use tenfoot_navigate::{Described, Mind, Pilot, USUAL_TIMEOUT_SECS};
use tenfoot_vision::{files, pixels};

use crate::options::DeviceOptions;
use crate::output::{Output, note};

/// Say what is on the screen, and where the focus is.
#[derive(Args)]
pub struct Describe {
    /// A screenshot to describe, in place of the live screen.
    screenshot: Option<PathBuf>,
    /// Save the picture with a box around everything that was found.
    #[arg(long, value_name = "FILE")]
    draw: Option<PathBuf>,
    /// Learn how the focus looks, by moving it with the arrow keys and putting it back.
    #[arg(long, conflicts_with_all = ["screenshot", "focus"])]
    learn: bool,
    /// Teach it that the focus is here.
    #[arg(long, value_name = "X,Y,WIDTH,HEIGHT")]
    focus: Option<Region>,
    /// Add what was learned or taught to the pack's profile.
    #[arg(long)]
    save: bool,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    device: DeviceOptions,
}

impl Describe {
    pub fn run(&self, cancel: &Cancel) -> Result<i32> {
        let mut mind = Mind::new(&self.device.selection().settings()?, cancel)?;
        let (picture, has_signal) = match &self.screenshot {
            Some(path) => (self.device.pixels(Some(path), cancel)?, true),
            None => {
                let session = self.device.session(self.learn.then_some("describe"), cancel)?;
                let mut pilot = Pilot::new(&session, &mut mind, USUAL_TIMEOUT_SECS, None, cancel)?;
                // Looking learns from the keys that a daemon's device was last sent.
                if self.learn { pilot.learn() } else { pilot.describe() }?;
                let frame = session.frame(FrameQuery::default(), VIDEO_PATIENCE, cancel)?;
                (pixels(&frame)?, frame.signal)
            }
        };
        self.focus.map(|region| mind.teach(picture.clone(), region)).transpose()?;
        let screen = mind.describe(picture.clone(), has_signal)?;
        if let Some(path) = &self.draw {
            files::save(screen.draw(picture.view().to_image())?.view(), path)?;
        }
        self.output.report(&Described::from(screen.clone()), screen);
        if self.save || self.learn || self.focus.is_some() {
            let looks = mind.looks().join(", or ");
            match self.save.then(|| mind.save_profile(None)).transpose()? {
                Some(path) => note(format!("The focus is shown by {looks}. Saved in {}", path.display())),
                None => note(format!("The focus is shown by {looks}. --save keeps that in the pack.")),
            }
        }
        Ok(0)
    }
}
