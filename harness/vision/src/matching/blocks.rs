//! Lower bounds on the squared difference, from sums over blocks.
//!
//! If two blocks of n bytes have sums that differ by d, their squared difference is at least d²/n. An
//! integral image gives any block's sum in four reads, and neighbouring positions share a vector.
//!
//! A block's spread is the length of what is left once its mean is taken off, and spreads that differ by s
//! add s² to that bound. This tells text from a flat patch of the same mean, but needs a second integral.
//!
//! The integral is only kept for every `step`th row, which makes it that much quicker to build. Blocks
//! therefore start on those rows of the frame, and the reference has a sum for each way that it can lie
//! across them. The `step` rows of positions that share the same blocks of the frame are a group.

use std::ops::Range;

use tenfoot_core::{Size, View};

use super::Reference;

/// How many neighbouring positions are bounded at once.
pub const LANES: usize = 16;
pub const LONGEST_STEP: usize = 8;
/// Roughly how many blocks each level has.
const BLOCKS_PER_LEVEL: [usize; 3] = [4, 24, 300];
/// A step is only used if its blocks still cover this share of the reference.
const LEAST_COVER: f64 = 0.7;
/// Keeps a block's sum within 31 bits.
const LONGEST_SIDE: usize = 1024;
/// Covers rounding, so that a bound is never too high.
const SAFETY: f32 = 0.999;

pub type Lanes = [f32; LANES];

/// A rectangle of the reference. Its rows are counted in steps.
#[derive(Clone, Default)]
pub struct Block {
    pub x: usize,
    pub y: usize,
    pub width: usize,
    pub height: usize,
    /// Its sum for each phase: how many rows above the group's own the reference's top is.
    pub sums: [u32; LONGEST_STEP],
    /// The middle of those sums, and how far they reach from it.
    middle: u32,
    reach: f32,
    /// Likewise for its spread. `slack` covers rounding, and is infinite where the squares would overflow.
    spreads: [f32; LONGEST_STEP],
    middle_spread: f32,
    spread_reach: f32,
    slack: f32,
    /// One over its number of bytes.
    pub weight: f32,
}

/// Ways to tile a reference's opaque part, from few large blocks to many small ones.
pub struct Tiling {
    pub step: usize,
    pub levels: Vec<Vec<Block>>,
}

/// Sums above and to the left of each pixel of every `step`th row, modulo 2³².
pub struct Integral {
    sums: Vec<u32>,
    stride: usize,
}

impl Integral {
    /// Of all three channels together.
    pub fn new(bgr: View, step: usize) -> Self {
        let mut columns = vec![0u16; bgr.size().width * 3];
        Self::of(
            bgr.size(),
            step,
            #[inline(always)]
            |rows, pixels| {
                columns.fill(0);
                for y in rows {
                    for (column, &value) in columns.iter_mut().zip(bgr.row(y)) {
                        *column += u16::from(value);
                    }
                }
                for (pixel, channels) in pixels.iter_mut().zip(columns.as_chunks::<3>().0) {
                    *pixel = u32::from(channels[0] + channels[1] + channels[2]);
                }
            },
        )
    }

    /// Of each pixel's squared length, if it were grey. Its colour would hide the spread of its brightness.
    pub fn of_squares(bgr: View, step: usize) -> Self {
        Self::of(
            bgr.size(),
            step,
            #[inline(always)]
            |rows, pixels| {
                pixels.fill(0);
                for y in rows {
                    for (pixel, &[blue, green, red]) in pixels.iter_mut().zip(bgr.row(y).as_chunks::<3>().0) {
                        *pixel += u32::from(u16::from(blue) + u16::from(green) + u16::from(red)).pow(2);
                    }
                }
                for pixel in pixels {
                    *pixel /= 3;
                }
            },
        )
    }

    /// `sum_band` gives each column's sum over some rows.
    #[inline(always)]
    fn of(size: Size, step: usize, mut sum_band: impl FnMut(Range<usize>, &mut [u32])) -> Self {
        let (Size { width, height }, stride) = (size, size.width + 1);
        let mut sums = Vec::with_capacity(stride * (height / step + 1) + LANES);
        sums.resize(stride, 0u32);
        let (mut pixels, mut totals) = (vec![0; width], vec![0u32; stride]);
        crate::vectorised(
            #[inline(always)]
            || {
                for band in 0..height / step {
                    sum_band(band * step..(band + 1) * step, &mut pixels);
                    let mut left = 0u32;
                    for (total, &pixel) in totals[1..].iter_mut().zip(&pixels) {
                        left = left.wrapping_add(pixel);
                        *total = total.wrapping_add(left);
                    }
                    sums.extend_from_slice(&totals);
                }
            },
        );
        // The last vector of the last row reads past the picture.
        sums.resize(sums.len() + LANES, 0);
        Self { sums, stride }
    }

    /// The block's sum in the frame, for `LANES` positions of a group from x rightwards.
    #[inline(always)]
    pub fn sums(&self, block: &Block, x: usize, group: usize) -> [u32; LANES] {
        let top = (group + block.y) * self.stride + x + block.x;
        let upper = &self.sums[top..][..block.width + LANES];
        let lower = &self.sums[top + block.height * self.stride..][..block.width + LANES];
        let (a, b, c, d) = (&upper[..LANES], &upper[block.width..], &lower[..LANES], &lower[block.width..]);
        let mut sums = [0; LANES];
        for i in 0..LANES {
            sums[i] = d[i].wrapping_sub(c[i]).wrapping_sub(b[i]).wrapping_add(a[i]);
        }
        sums
    }

    /// Bounds for one phase, or for all at once. It stops as soon as every lane is above `limit`, and
    /// counts the blocks that it reads into `work`.
    #[inline(always)]
    pub fn bounds(
        &self,
        squares: Option<&Self>,
        blocks: &[Block],
        (x, group, phase): (usize, usize, Option<usize>),
        limit: f32,
        work: &mut usize,
    ) -> Lanes {
        let mut bounds = [0f32; LANES];
        for pair in blocks.chunks(2) {
            for block in pair {
                let sums = self.sums(block, x, group);
                let (wanted, reach) =
                    phase.map_or((block.middle, block.reach), |phase| (block.sums[phase], 0.0));
                for i in 0..LANES {
                    let apart = (sums[i].wrapping_sub(wanted) as i32 as f32).abs() - reach;
                    let apart = if apart > 0.0 { apart } else { 0.0 };
                    bounds[i] += apart * apart * (block.weight * SAFETY);
                }
                if let Some(squares) = squares {
                    let squares = squares.sums(block, x, group);
                    let (wanted, reach) = phase.map_or((block.middle_spread, block.spread_reach), |phase| {
                        (block.spreads[phase], 0.0)
                    });
                    for i in 0..LANES {
                        let apart =
                            (block.spread(sums[i], squares[i]) - wanted).abs() - (reach + block.slack);
                        let apart = if apart > 0.0 { apart } else { 0.0 };
                        bounds[i] += apart * apart * SAFETY;
                    }
                    *work += 1;
                }
            }
            *work += 2;
            if !any_within(&bounds, limit) {
                break;
            }
        }
        bounds
    }
}

#[inline(always)]
pub fn any_within(bounds: &Lanes, limit: f32) -> bool {
    bounds.iter().fold(false, |any, &bound| any | (bound <= limit))
}

impl Tiling {
    pub fn new(reference: &Reference) -> Self {
        let opaque = reference.opaque_bytes / 3;
        let cover = |step, bands: &[Band]| bands.iter().map(|band| band.width * step).sum::<usize>() as f64;
        let steps = [LONGEST_STEP, 4, 2].into_iter().map(|step| (step, bands(reference, step)));
        let mut usable = steps.filter(|(step, bands)| cover(*step, bands) >= LEAST_COVER * opaque as f64);
        let (step, bands) = usable.next().unwrap_or_else(|| (1, bands(reference, 1)));

        let (integral, squares) =
            (Integral::new(reference.bgr.view(), 1), Integral::of_squares(reference.bgr.view(), 1));
        let level = |count: usize| {
            let side = (opaque / count).isqrt().clamp(2, LONGEST_SIDE);
            let height = (side / step).max(1);
            let mut blocks = tile(
                &bands,
                (side * side / (height * step)).clamp(1, LONGEST_SIDE),
                height,
                reference.size().width,
            );
            // Any subset still gives a bound, and a ragged outline would make thousands of slivers.
            blocks.sort_by_key(|block| std::cmp::Reverse(block.width * block.height));
            blocks.truncate(count * 4);
            blocks.iter_mut().for_each(|block| block.measure(&integral, &squares, step));
            // The blocks least like the rest rule positions out soonest.
            let bytes: f32 = blocks.iter().map(|block| 1.0 / block.weight).sum();
            let mean = blocks.iter().map(|block| block.middle as f32).sum::<f32>() / bytes;
            let oddness = |block: &Block| {
                ((block.middle as f32 - mean / block.weight).abs() - block.reach) * block.weight.sqrt()
            };
            blocks.sort_by(|a, b| oddness(b).total_cmp(&oddness(a)));
            blocks
        };
        Self { step, levels: BLOCKS_PER_LEVEL.map(level).into() }
    }
}

impl Block {
    #[inline(always)]
    fn spread(&self, sum: u32, squares: u32) -> f32 {
        let sum = sum as i32 as f32;
        (squares as i32 as f32 - sum * sum * self.weight).abs().sqrt()
    }

    fn measure(&mut self, reference: &Integral, squares: &Integral, step: usize) {
        let in_rows = Self { y: self.y * step, height: self.height * step, ..*self };
        for (phase, sum) in self.sums[..step].iter_mut().enumerate() {
            *sum = reference.sums(&in_rows, 0, phase)[0];
        }
        let (least, most) = self.sums[..step]
            .iter()
            .fold((u32::MAX, 0), |(least, most), &sum| (least.min(sum), most.max(sum)));
        self.middle = least.midpoint(most);
        self.reach = (most - self.middle) as f32 * 1.000_001;
        let bytes = 3 * self.width * in_rows.height;
        self.weight = 1.0 / bytes as f32;
        for phase in 0..step {
            self.spreads[phase] = self.spread(self.sums[phase], squares.sums(&in_rows, 0, phase)[0]);
        }
        let (least, most) = self.spreads[..step]
            .iter()
            .fold((f32::MAX, 0f32), |(least, most), &spread| (least.min(spread), most.max(spread)));
        (self.middle_spread, self.spread_reach) = (least.midpoint(most), (most - least) / 2.0);
        self.slack =
            if bytes * 255 * 255 <= i32::MAX as usize { 1.5 * (bytes as f32).sqrt() } else { f32::INFINITY };
    }
}

/// Columns that are opaque for one step of rows, in every phase.
struct Band {
    x: usize,
    y: usize,
    width: usize,
}

fn bands(reference: &Reference, step: usize) -> Vec<Band> {
    let (Size { width, height }, mut bands) = (reference.size(), Vec::new());
    for y in 0..(height + 1).saturating_sub(step) / step {
        let mut opaque = vec![255; width];
        for row in reference
            .mask
            .iter()
            .flat_map(|mask| (y * step..(y + 2) * step - 1).map(|row| mask.view().row(row)))
        {
            opaque.iter_mut().zip(row).for_each(|(all, this)| *all &= this);
        }
        let mut x = 0;
        for run in opaque.chunk_by(|a, b| a == b) {
            bands.extend((run[0] != 0).then_some(Band { x, y, width: run.len() }));
            x += run.len();
        }
    }
    bands
}

/// Covers the bands with disjoint rectangles, each inside one cell of a grid.
fn tile(bands: &[Band], cell_width: usize, cell_height: usize, columns: usize) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut starting_at: Vec<Option<usize>> = vec![None; columns];
    for band in bands {
        let (mut x, end) = (band.x, band.x + band.width);
        while x < end {
            let width = (cell_width - x % cell_width).min(end - x);
            let above = starting_at[x].map(|index| &mut blocks[index]);
            match above.filter(|above| above.width == width && above.y + above.height == band.y) {
                Some(above) if band.y % cell_height != 0 => above.height += 1,
                _ => {
                    starting_at[x] = Some(blocks.len());
                    blocks.push(Block { x, y: band.y, width, height: 1, ..Block::default() });
                }
            }
            x += width;
        }
    }
    blocks
}
