//! The score of every position, by Fourier transform.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use opencv::core::{self as cv_core, CV_64F, Mat, MatExprTraitConst, MatTraitConstManual, MatTraitManual};
use opencv::imgproc;
use tenfoot_core::{Result, Size, View};

use super::{Candidate, MatchMethod, Reference};
use crate::cv;

pub struct Scores {
    width: usize,
    scores: Vec<f64>,
}

impl Scores {
    /// The highest score; of several, the first in reading order.
    pub fn best(&self) -> Candidate {
        let higher =
            |best: usize, next: usize| if self.scores[next] > self.scores[best] { next } else { best };
        let index = (0..self.scores.len()).fold(0, higher);
        Candidate { x: index % self.width, y: index / self.width, score: self.scores[index] }
    }

    /// The positions that reach `threshold`, best first, without any where an image of this size would
    /// overlap one at a better position.
    pub fn ranked(self, size: Size, threshold: f64) -> impl Iterator<Item = Candidate> {
        let Self { width, scores } = self;
        let passing = scores.iter().enumerate().filter(|(_, score)| **score >= threshold);
        // Scores that reach a threshold are not negative, so their bits sort as they do.
        let mut queue: BinaryHeap<_> =
            passing.map(|(index, score)| (score.abs().to_bits(), Reverse(index))).collect();
        let mut taken = vec![false; scores.len()];
        std::iter::from_fn(move || queue.pop())
            .map(move |(_, Reverse(index))| Candidate {
                x: index % width,
                y: index / width,
                score: scores[index],
            })
            .filter(move |&candidate| take(&mut taken, width, candidate, size))
    }
}

/// Marks every position where an image of this size would overlap one at `at`, unless `at` is marked itself.
pub fn take(taken: &mut [bool], width: usize, at: Candidate, size: Size) -> bool {
    let Candidate { x, y, .. } = at;
    let free = !taken[y * width + x];
    for row in taken
        .chunks_mut(width)
        .take(y + size.height)
        .skip((y + 1).saturating_sub(size.height))
        .take_while(|_| free)
    {
        row[(x + 1).saturating_sub(size.width)..width.min(x + size.width)].fill(true);
    }
    free
}

/// How many places the reference fits in, across and down.
pub fn positions(area: View, reference: &Reference) -> Size {
    let (area, reference) = (area.size(), reference.size());
    Size::new(area.width - reference.width + 1, area.height - reference.height + 1)
}

pub fn scores(area: View, reference: &Reference, method: MatchMethod) -> Result<Scores> {
    let code = match method {
        MatchMethod::Sqdiff => return sqdiff_scores(area, reference),
        MatchMethod::SqdiffNormed => imgproc::TM_SQDIFF_NORMED,
        MatchMethod::CcorrNormed => imgproc::TM_CCORR_NORMED,
        MatchMethod::CcoeffNormed => imgproc::TM_CCOEFF_NORMED,
    };
    cv::run(|| {
        let (seen, wanted) = (cv::borrow(area)?, cv::borrow(reference.bgr.view())?);
        let (mask, no_mask) =
            (reference.mask.as_ref().map(|mask| cv::borrow(mask.view())).transpose()?, Mat::default());
        let mask = mask.as_deref().unwrap_or(&no_mask);
        let values = cv::output(|out| imgproc::match_template(&*seen, &*wanted, out, code, mask))?;
        let score = |&value: &f32| match f64::from(value) {
            // With a mask, OpenCV divides by zero wherever the frame is flat.
            value if !value.is_finite() => 0.0,
            value if code == imgproc::TM_SQDIFF_NORMED => 1.0 - value,
            value => value,
        };
        let scores = values.data_typed::<f32>()?.iter().map(score).collect();
        Ok(Scores { width: positions(area, reference).width, scores })
    })
}

/// Expands Σ(seen − wanted)² into correlations. In double precision they round to the exact
/// integers, where `matchTemplate`'s single precision would reorder close positions.
fn sqdiff_scores(area: View, reference: &Reference) -> Result<Scores> {
    let (wanted, positions) = (reference.bgr.view(), positions(area, reference));
    let squares = |pixel: &[u8]| pixel.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>();
    cv::run(|| {
        let columns = cv_core::get_optimal_dft_size(area.size().width as i32)?;
        let rows = cv_core::get_optimal_dft_size(area.size().height as i32)?;
        let stride = columns as usize;
        let zeros = || Mat::zeros(rows, columns, CV_64F)?.to_mat();
        let (mut plane, mut total) = (zeros()?, zeros()?);
        let (mut seen_spectrum, mut wanted_spectrum, mut product) = (zeros()?, zeros()?, zeros()?);

        let mut correlate = |of_seen: &dyn Fn(&[u8]) -> f64, of_wanted: &dyn Fn(&[u8]) -> f64| {
            for (values, row) in plane.data_typed_mut::<f64>()?.chunks_mut(stride).zip(area.rows()) {
                values
                    .iter_mut()
                    .zip(row.as_chunks::<3>().0)
                    .for_each(|(value, pixel)| *value = of_seen(pixel));
            }
            cv_core::dft_def(&plane, &mut seen_spectrum)?;

            let values = plane.data_typed_mut::<f64>()?;
            values.fill(0.0);
            for run in &reference.runs {
                for x in run.x..run.x + run.length {
                    values[run.y * stride + x] = of_wanted(&wanted.row(run.y)[x * 3..][..3]);
                }
            }
            cv_core::dft(&plane, &mut wanted_spectrum, 0, wanted.size().height as i32)?;

            cv_core::mul_spectrums(&seen_spectrum, &wanted_spectrum, &mut product, 0, true)?;
            let sums = total.data_typed_mut::<f64>()?.iter_mut();
            sums.zip(product.data_typed::<f64>()?).for_each(|(sum, term)| *sum += term);
            Ok::<(), opencv::Error>(())
        };
        correlate(&squares, &|_| 1.0)?;
        for channel in 0..3 {
            correlate(&|pixel| f64::from(pixel[channel]), &|pixel| -2.0 * f64::from(pixel[channel]))?;
        }
        let flags = cv_core::DFT_SCALE | cv_core::DFT_REAL_OUTPUT;
        cv_core::idft(&total, &mut plane, flags, positions.height as i32)?;

        let constant: f64 =
            reference.runs.iter().map(|run| squares(&wanted.row(run.y)[run.x * 3..][..run.length * 3])).sum();
        let rows = plane.data_typed::<f64>()?.chunks(stride).take(positions.height);
        let scores = rows
            .flat_map(|row| &row[..positions.width])
            .map(|sum| reference.score((sum + constant + 0.5) as u64))
            .collect();
        Ok(Scores { width: positions.width, scores })
    })
}
