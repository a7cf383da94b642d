//! What changed between two frames.

mod marks;

use opencv::imgproc;
use serde::{Deserialize, Serialize};
use tenfoot_core::{Error, Frame, Image, PixelFormat, Region, Result, Size, View};
use utoipa::ToSchema;

use crate::convert::Yuy2;
use crate::yuv::ToBgr;
use crate::{cv, pixels, with_channels};
use marks::{Marks, WORD, any_apart, pack};

/// How two frames are compared.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Differ {
    pub measure: Measure,
    pub erode: Erosion,
    /// Changes that fit in a smaller box than this are not motion.
    pub min_size: Option<Size>,
}

impl Default for Differ {
    fn default() -> Self {
        Self { measure: Measure::Color(25.0), erode: Erosion::Cross, min_size: None }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// A pixel has changed if the RMS difference of its channels reaches this (0 to 255).
    Color(f64),
    /// A pixel has changed if its grey level is less alike than this (0 to 1).
    Gray(f64),
}

/// Changes too thin to hold this shape are noise.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Erosion {
    None,
    Cross,
    Kernel(Image),
}

/// The part of a frame to look at.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Mask {
    /// The whole frame if null.
    pub region: Option<Region>,
    /// One channel, as large as the region; 0 is ignored. Every pixel counts if null.
    pub pixels: Option<Image>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Change {
    pub motion: bool,
    /// The box around everything that changed.
    pub region: Option<Region>,
}

impl Differ {
    pub fn compare(&self, before: View, after: View, mask: &Mask) -> Result<Change> {
        let area = mask.area(before.size(), after.size())?;
        if before.channels() != 3 || after.channels() != 3 {
            return Err(Error::invalid("frames must have 3 channels (BGR) to be compared"));
        }
        let (before, after) = (before.crop(area)?, after.crop(area)?);
        match self.measure {
            Measure::Color(threshold) => {
                // The RMS of three differences is no more than the largest of them.
                let (limit, least) = (squared_distance(threshold), threshold.abs() as u8);
                self.locate(
                    area,
                    mask,
                    #[inline(always)]
                    |x, y, marks| {
                        let (a, b) = (
                            &before.row(y)[x * 3..][..marks.len() * 3],
                            &after.row(y)[x * 3..][..marks.len() * 3],
                        );
                        any_apart(a, b, least) && mark_distant(a, b, limit, marks)
                    },
                )
            }
            Measure::Gray(likeness) => {
                let (before, after, limit) =
                    (with_channels(before, 1)?, with_channels(after, 1)?, gray_tolerance(likeness));
                self.locate(
                    area,
                    mask,
                    #[inline(always)]
                    |x, y, marks| {
                        let pairs = before.view().row(y)[x..].iter().zip(&after.view().row(y)[x..]);
                        marks
                            .iter_mut()
                            .zip(pairs)
                            .for_each(|(mark, (a, b))| *mark = u8::from(a.abs_diff(*b) > limit));
                        true
                    },
                )
            }
        }
    }

    /// Gives what `compare` gives for the frames' pixels, but converts only the YUY2 that may have changed.
    pub fn compare_frames(&self, before: &Frame, after: &Frame, mask: &Mask) -> Result<Change> {
        let layout = &after.picture().layout;
        let direct = layout.format == PixelFormat::Yuy2
            && layout.size == layout.scaled
            && *layout == before.picture().layout;
        let (Measure::Color(threshold), true) = (self.measure, direct) else {
            return self.compare(pixels(before)?.view(), pixels(after)?.view(), mask);
        };
        let area = mask.area(before.size(), after.size())?;
        let (convert, frames) =
            (ToBgr::new(layout.colorimetry), [Yuy2::of(before.picture())?, Yuy2::of(after.picture())?]);
        let (limit, least) = (squared_distance(threshold), convert.least_change(threshold.abs()));
        let mut bgr = [[0; 3 * (WORD + 2)]; 2];
        self.locate(
            area,
            mask,
            #[inline(always)]
            |x, y, marks| {
                let (x, y) = (x + area.x as usize, y + area.y as usize);
                let (a, b) = (frames[0].pairs(x, y, marks.len()), frames[1].pairs(x, y, marks.len()));
                if !any_apart(a, b, least) {
                    return false;
                }
                for (yuy2, bgr) in [a, b].into_iter().zip(&mut bgr) {
                    convert.yuy2(yuy2, bgr);
                }
                mark_distant(&bgr[0][x % 2 * 3..], &bgr[1][x % 2 * 3..], limit, marks)
            },
        )
    }

    /// `mark` sets a byte to 1 for each changed pixel from (x, y) of the area on, or returns false if none is.
    #[inline(always)]
    fn locate(
        &self,
        area: Region,
        mask: &Mask,
        mut mark: impl FnMut(usize, usize, &mut [u8]) -> bool,
    ) -> Result<Change> {
        let (size, mut marks) = (area.size(), [0; WORD]);
        let mut word = inlined(
            #[inline(always)]
            |x: usize, y: usize| {
                let count = (size.width - x).min(WORD);
                if !mark(x, y, &mut marks[..count]) {
                    return 0;
                }
                if let Some(pixels) = &mask.pixels {
                    marks
                        .iter_mut()
                        .zip(&pixels.view().row(y)[x..])
                        .for_each(|(mark, &counts)| *mark &= u8::from(counts != 0));
                }
                pack(&marks)
            },
        );
        let region = match &self.erode {
            Erosion::Kernel(kernel) => {
                let mut changed = Image::black(size, 1);
                for (y, row) in changed.rows_mut().enumerate() {
                    for (index, marks) in row.chunks_mut(WORD).enumerate() {
                        let word = word(index * WORD, y);
                        marks.iter_mut().enumerate().for_each(|(bit, mark)| *mark = (word >> bit) as u8 & 1);
                    }
                }
                let kernel = with_channels(kernel.view(), 1)?;
                let open = |from: &_, to: &mut _| {
                    imgproc::morphology_ex_def(from, to, imgproc::MORPH_OPEN, &*cv::borrow(kernel.view())?)
                };
                bounding_box(cv::map(changed.view(), open)?.view())
            }
            erosion => crate::vectorised(
                #[inline(always)]
                || Marks::new(size, word).bounding_box(matches!(erosion, Erosion::Cross)),
            ),
        };
        let least = self.min_size.unwrap_or(Size::new(0, 0));
        let motion = region
            .is_some_and(|found| found.size().width >= least.width && found.size().height >= least.height);
        Ok(Change { motion, region: region.map(|region| region.translate(area.x, area.y)) })
    }
}

/// Lets a closure that is bound to a name carry an attribute.
fn inlined<F>(closure: F) -> F {
    closure
}

impl Mask {
    /// The box around the pixels that count and are brighter than `threshold`. A black screen has none.
    pub fn lit(&self, frame: View, threshold: f64) -> Result<Option<Region>> {
        let area = self.area(frame.size(), frame.size())?;
        let (mut grey, darkest) = (with_channels(frame.crop(area)?, 1)?, threshold as u8);
        grey.data_mut().iter_mut().for_each(|level| *level = level.saturating_sub(darkest));
        if let Some(counted) = &self.pixels {
            grey.data_mut()
                .iter_mut()
                .zip(counted.data())
                .for_each(|(level, &counts)| *level = counts.min(*level));
        }
        Ok(bounding_box(grey.view()).map(|lit| Region { x: lit.x + area.x, y: lit.y + area.y, ..lit }))
    }

    /// Whether a pixel of the frame counts.
    pub fn counts(&self, x: usize, y: usize) -> bool {
        let (left, top) =
            self.region.map_or((0, 0), |region| (region.x.max(0) as usize, region.y.max(0) as usize));
        self.region.is_none_or(|region| region.holds((x as i32, y as i32)))
            && self.pixels.as_ref().is_none_or(|pixels| {
                pixels
                    .data()
                    .get((y - top) * pixels.size().width + x - left)
                    .is_some_and(|&counts| counts != 0)
            })
    }

    /// The part of two frames to compare.
    fn area(&self, before: Size, after: Size) -> Result<Region> {
        if before != after {
            return Err(Error::invalid(format!("cannot compare a {before} frame with a {after} one")));
        }
        let area = Region::within(self.region, after)?;
        if self.pixels.as_ref().is_some_and(|pixels| pixels.size() != area.size() || pixels.channels() != 1) {
            return Err(Error::invalid(format!("the mask must be one {} channel", area.size())));
        }
        Ok(area)
    }
}

/// The largest difference of grey levels that still counts as `likeness` (0 to 1).
pub(crate) fn gray_tolerance(likeness: f64) -> u8 {
    ((1.0 - likeness) * 255.0) as u8
}

/// The sum of three squared differences whose RMS is `threshold`.
pub(crate) fn squared_distance(threshold: f64) -> u32 {
    (threshold * threshold * 3.0).ceil() as u32
}

/// Writes 1 for each pair of BGR pixels whose squared distance reaches `limit`, and says if there was any.
#[inline(always)]
pub(crate) fn mark_distant(a: &[u8], b: &[u8], limit: u32, marks: &mut [u8]) -> bool {
    let mut any = 0;
    for ((mark, a), b) in marks.iter_mut().zip(a.as_chunks::<3>().0).zip(b.as_chunks::<3>().0) {
        let square = |channel: usize| u32::from(a[channel].abs_diff(b[channel])).pow(2);
        *mark = u8::from(square(0) + square(1) + square(2) >= limit);
        any |= *mark;
    }
    any != 0
}

/// The box around the pixels of a one-channel image that are not 0.
pub fn bounding_box(image: View) -> Option<Region> {
    let blank = vec![0; image.size().width];
    let boxes = image.rows().enumerate().filter(|(_, row)| **row != blank).filter_map(|(y, row)| {
        let (left, right) = (row.iter().position(|&x| x != 0)?, row.iter().rposition(|&x| x != 0)?);
        Some(Region::from_extents(left as i32, y as i32, right as i32 + 1, y as i32 + 1))
    });
    boxes.reduce(Region::union)
}
