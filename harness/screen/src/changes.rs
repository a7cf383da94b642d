//! Where two pictures differ, on a coarse grid that compression noise does not reach.

use tenfoot_core::{Image, Region, Result, Size, View};
use tenfoot_vision::components::Components;
use tenfoot_vision::vectorised;

pub const CELL: usize = 8;
/// A cell has changed when this many of its values differ by this much.
const LEAST_VALUES: u8 = 5;
const LEAST_DIFFERENCE: u8 = 24;

/// One value for each cell: 1 if it changed. The pictures are BGR, of one size.
pub fn changed_cells(before: View, after: View) -> Image {
    let Size { width, height } = after.size();
    let mut cells = Image::black(Size::new(width.div_ceil(CELL), height.div_ceil(CELL)), 1);
    let mut counts = vec![0u8; 3 * width];
    for (band, cells) in cells.rows_mut().enumerate() {
        counts.fill(0);
        for y in band * CELL..height.min((band + 1) * CELL) {
            vectorised(
                #[inline(always)]
                || {
                    for ((count, old), new) in counts.iter_mut().zip(before.row(y)).zip(after.row(y)) {
                        *count += u8::from(old.abs_diff(*new) >= LEAST_DIFFERENCE);
                    }
                },
            );
        }
        for (cell, counts) in cells.iter_mut().zip(counts.chunks(3 * CELL)) {
            *cell = u8::from(counts.iter().sum::<u8>() >= LEAST_VALUES);
        }
    }
    cells
}

/// The box around each patch of changed cells, in pixels.
pub fn patches(cells: &Image) -> Result<Vec<Region>> {
    let scale = CELL as i32;
    let in_pixels = |at: Region| Region::new(at.x * scale, at.y * scale, at.width * scale, at.height * scale);
    Ok(Components::find(cells.view(), true)?.parts.iter().map(|part| in_pixels(part.region)).collect())
}

/// Joins regions that overlap, until none do.
pub fn merged(mut regions: Vec<Region>) -> Vec<Region> {
    let mut apart: Vec<Region> = Vec::new();
    while let Some(region) = regions.pop() {
        match apart.iter().position(|other| other.intersect(region).is_some()) {
            Some(index) => regions.push(apart.swap_remove(index).union(region)),
            None => apart.push(region),
        }
    }
    apart
}
