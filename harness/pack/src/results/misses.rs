//! The pictures of a failed match, and the image that would mend it.

use std::path::{Path, PathBuf};

use tenfoot_core::{Match, Result, View};
use tenfoot_vision::{files, outlines, with_channels};

use super::Miss;

/// A channel that differs by less than this is taken for noise.
const TOLERANCE: u8 = 32;
const MARK: [u8; 3] = [60, 40, 255];

impl Miss {
    pub fn picture(&self, folder: &Path, kind: &str) -> PathBuf {
        folder.join(format!("miss-{}-{kind}.png", self.number))
    }

    /// `frame` is BGR.
    pub fn save(
        folder: &Path,
        number: usize,
        image: String,
        reference: View,
        frame: View,
        nearest: Match,
    ) -> Result<Self> {
        let likely = outlines::locate(reference, frame)?;
        let miss = Self { number, image, nearest, new_region: likely.region, likeness: likely.score };
        let wanted = with_channels(reference, 4)?;
        let mut difference = frame.crop(nearest.region)?.to_image();
        for (seen, wanted) in difference.data_mut().chunks_mut(3).zip(wanted.data().chunks(4)) {
            match wanted[3] == 255
                && seen.iter().zip(wanted).any(|(seen, wanted)| seen.abs_diff(*wanted) >= TOLERANCE)
            {
                true => seen.copy_from_slice(&MARK),
                false => seen.iter_mut().for_each(|channel| *channel /= 4),
            }
        }
        // The new image leaves out what the old one did.
        let mut new = with_channels(frame.crop(likely.region)?, 4)?;
        new.data_mut().chunks_mut(4).zip(wanted.data().chunks(4)).for_each(|(new, old)| new[3] = old[3]);
        let new = with_channels(new.view(), reference.channels())?;
        let nearest = frame.crop(nearest.region)?;
        for (kind, picture) in [
            ("reference", reference),
            ("frame", frame),
            ("nearest", nearest),
            ("difference", difference.view()),
            ("new", new.view()),
        ] {
            files::save(picture, &miss.picture(folder, kind))?;
        }
        Ok(miss)
    }
}
