//! How a screen looks, as the mean colour of each small square. What may change by itself is transparent.

use std::path::Path;

use tenfoot_core::{Image, Region, Result, Size, View, replace_file};
use tenfoot_screen::changes::{CELL, merged, patches};
use tenfoot_vision::{files, with_channels};

use crate::{Id, Model};

const QUALITY: u8 = 80;
/// Noise and another capture card stay under this difference in a square's mean.
const LEAST_DIFFERENCE: u8 = 20;
const LEAST_CELLS: usize = 2;

impl Model {
    /// `counts` tells, for the middle of each square, whether it is to be compared.
    pub fn save_pictures(&self, id: &Id, picture: View, counts: impl Fn((i32, i32)) -> bool) -> Result<()> {
        let size = Size::new(picture.size().width / CELL, picture.size().height / CELL);
        let mut look = Image::black(Size::new(size.width.max(1), size.height.max(1)), 4);
        for (y, row) in look.rows_mut().enumerate().take(size.height) {
            for (x, cell) in row.as_chunks_mut::<4>().0.iter_mut().enumerate().take(size.width) {
                let values = |channel: usize| {
                    (0..CELL * CELL).map(move |n| {
                        usize::from(picture.row(CELL * y + n / CELL)[3 * (CELL * x + n % CELL) + channel])
                    })
                };
                let mean = |channel| (values(channel).sum::<usize>() / (CELL * CELL)) as u8;
                if counts(((CELL * x + CELL / 2) as i32, (CELL * y + CELL / 2) as i32)) {
                    *cell = [mean(0), mean(1), mean(2), u8::MAX];
                }
            }
        }
        replace_file(&self.picture(id), files::encode_jpeg(picture, QUALITY)?)?;
        replace_file(&self.look(id), files::encode_png(look.view())?)
    }
}

/// Where two looks differ, in the pixels of their screens' pictures.
pub(crate) fn differences(old: &Path, new: &Path) -> Result<Vec<Region>> {
    let load = |path| with_channels(files::load(path)?.view(), 4);
    let (old, new) = (load(old)?, load(new)?);
    if old.size() != new.size() {
        return Ok(vec![Size::new(CELL * new.size().width, CELL * new.size().height).region()]);
    }
    let mut cells = Image::black(new.size(), 1);
    for ((cell, old), new) in
        cells.data_mut().iter_mut().zip(old.data().as_chunks::<4>().0).zip(new.data().as_chunks::<4>().0)
    {
        *cell = u8::from(
            old[3] > 0
                && new[3] > 0
                && (0..3).any(|channel| old[channel].abs_diff(new[channel]) >= LEAST_DIFFERENCE),
        );
    }
    if cells.data().iter().filter(|&&cell| cell != 0).count() < LEAST_CELLS {
        return Ok(Vec::new());
    }
    Ok(merged(patches(&cells)?.into_iter().map(|patch| patch.dilate(CELL as i32)).collect()))
}
