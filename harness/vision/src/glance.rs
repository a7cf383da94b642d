//! A picture's brightness on a coarse grid, which is cheap enough to take of every frame for hours.

use tenfoot_core::{Picture, PixelFormat, Range, Result, Size};
use zune_jpeg::zune_core::colorspace::ColorSpace;

use crate::convert::{Rows, decode_jpeg};

pub const GRID: Size = Size::new(160, 90);
const MOST_ROWS_PER_CELL: usize = 4;

/// The mean of each cell, from 0 to 255, row by row.
pub fn brightness(picture: &Picture) -> Result<Vec<u8>> {
    // What each byte of a pixel adds, in 256ths.
    let weights: &[u32] = match picture.layout.format {
        PixelFormat::Bgr => &[29, 150, 77],
        PixelFormat::Rgb => &[77, 150, 29],
        PixelFormat::Bgrx => &[29, 150, 77, 0],
        PixelFormat::Rgbx => &[77, 150, 29, 0],
        PixelFormat::Yuy2 => &[256, 0],
        PixelFormat::Uyvy => &[0, 256],
        PixelFormat::Nv12 | PixelFormat::I420 | PixelFormat::Y444 | PixelFormat::Jpeg => &[256],
    };
    let mut cells = if picture.layout.format == PixelFormat::Jpeg {
        let grey = decode_jpeg(&picture.data, ColorSpace::Luma)?;
        means(|y| grey.view().row(y), grey.size(), weights)
    } else {
        let size = picture.layout.size.checked()?;
        let rows = Rows::of(picture, 0, size.width * weights.len(), size.height)?;
        means(|y| rows.row(y), size, weights)
    };
    if weights.len() < 3 && picture.layout.colorimetry.range == Range::Limited {
        cells
            .iter_mut()
            .for_each(|cell| *cell = (u32::from(cell.saturating_sub(16)) * 255 / 219).min(255) as u8);
    }
    Ok(cells)
}

/// The pixels, along one side, of a cell. There is always at least one.
pub fn span(cell: usize, cells: usize, pixels: usize) -> std::ops::Range<usize> {
    let start = cell * pixels / cells;
    start..((cell + 1) * pixels / cells).max(start + 1)
}

fn means<'a>(row: impl Fn(usize) -> &'a [u8], size: Size, weights: &[u32]) -> Vec<u8> {
    let (mut cells, mut sums) = (Vec::with_capacity(GRID.area()), vec![0u16; size.width * weights.len()]);
    let columns: Vec<_> = (0..GRID.width).map(|x| span(x, GRID.width, size.width)).collect();
    for lines in (0..GRID.height).map(|y| span(y, GRID.height, size.height)) {
        let lines = lines.clone().step_by(lines.len().div_ceil(MOST_ROWS_PER_CELL));
        sums.fill(0);
        for line in lines.clone() {
            sums.iter_mut().zip(row(line)).for_each(|(sum, &value)| *sum += u16::from(value));
        }
        cells.extend(columns.iter().map(|column| {
            let cell = &sums[column.start * weights.len()..column.end * weights.len()];
            let channel = |(index, weight): (usize, &u32)| {
                weight * cell[index..].iter().step_by(weights.len()).map(|&sum| u32::from(sum)).sum::<u32>()
            };
            let total: u32 = weights.iter().enumerate().filter(|(_, weight)| **weight > 0).map(channel).sum();
            (total / (256 * lines.len() * column.len()) as u32) as u8
        }));
    }
    cells
}
