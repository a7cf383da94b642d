//! Compares pictures by their edges, which stay when colours change.

use opencv::imgproc;
use tenfoot_core::{Image, Match, Result, Size, View};

use crate::matching::{self, ConfirmMethod, MatchMethod, MatchParameters, Reference};
use crate::{cv, resize, with_channels};

const SKETCH_SIZE: Size = Size::new(320, 180);
const FAINTEST_EDGE: u8 = 40;

/// How much the brightness varies around each pixel.
fn edges(picture: View) -> Result<Image> {
    let gray = with_channels(picture, 1)?;
    cv::map(gray.view(), |gray, out| {
        imgproc::morphology_ex_def(gray, out, imgproc::MORPH_GRADIENT, &cv::cross()?)
    })
}

/// Where a reference image most likely is in a BGR frame, whatever its colours have become.
pub fn locate(reference: View, frame: View) -> Result<Match> {
    let outlined = |picture| with_channels(edges(picture)?.view(), 3);
    let mut wanted = outlined(reference)?;
    if reference.channels() == 4 {
        let opacities = reference.rows().flat_map(|row| row.chunks(4).map(|pixel| pixel[3]));
        wanted
            .data_mut()
            .chunks_mut(3)
            .zip(opacities)
            .filter(|(_, opacity)| *opacity < 255)
            .for_each(|(pixel, _)| pixel.fill(0));
    }
    let parameters = MatchParameters {
        match_method: MatchMethod::CcoeffNormed,
        confirm_method: ConfirmMethod::None,
        ..MatchParameters::default()
    };
    let found = matching::find(outlined(frame)?.view(), &Reference::new(wanted.view())?, None, &parameters)?;
    // With no edges, every place is as good as any other.
    Ok(Match { score: if wanted.data().iter().any(|&edge| edge > 0) { found.score } else { 0.0 }, ..found })
}

/// Where a screen has edges, small enough to keep.
#[derive(Clone)]
pub struct Sketch(Vec<bool>);

impl Sketch {
    pub fn of(picture: View) -> Result<Self> {
        Ok(Self(
            edges(resize(picture, SKETCH_SIZE)?.view())?
                .data()
                .iter()
                .map(|&edge| edge >= FAINTEST_EDGE)
                .collect(),
        ))
    }

    /// The share of this one's edges that another has too.
    pub fn share_in(&self, other: &Self) -> f32 {
        let shared = self.0.iter().zip(&other.0).filter(|(ours, theirs)| **ours && **theirs).count();
        shared as f32 / self.0.iter().filter(|edge| **edge).count().max(1) as f32
    }
}
