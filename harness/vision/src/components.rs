//! The connected parts of a picture's non-zero pixels.

use opencv::core::{CV_32S, Mat, MatTraitConstManual};
use opencv::imgproc;
use tenfoot_core::{Region, Result, View};

use crate::cv;

pub struct Components {
    width: usize,
    /// For each pixel, one more than the index of its part, or 0.
    labels: Mat,
    pub parts: Vec<Component>,
}

#[derive(Debug, Clone, Copy)]
pub struct Component {
    pub region: Region,
    pub pixels: i32,
}

impl Components {
    /// With `diagonally`, pixels that touch only at a corner are connected too.
    pub fn find(marks: View, diagonally: bool) -> Result<Self> {
        let (mut labels, width) = (Mat::default(), marks.size().width);
        let neighbours = if diagonally { 8 } else { 4 };
        let count =
            cv::run(|| imgproc::connected_components(&*cv::borrow(marks)?, &mut labels, neighbours, CV_32S))?;
        let mut parts = vec![Component { region: Region::new(0, 0, 0, 0), pixels: 0 }; count as usize - 1];
        for (y, labels) in cv::run(|| labels.data_typed::<i32>())?.chunks(width).enumerate() {
            let mut x = 0;
            for run in labels.chunk_by(|one, next| one == next) {
                if let Some(part) = parts.get_mut((run[0] as usize).wrapping_sub(1)) {
                    let region = Region::new(x as i32, y as i32, run.len() as i32, 1);
                    part.region = if part.pixels == 0 { region } else { part.region.union(region) };
                    part.pixels += region.width;
                }
                x += run.len();
            }
        }
        Ok(Self { width, labels, parts })
    }

    /// Tells whether a pixel, which must be in the picture, is of the part with this index.
    pub fn membership(&self, index: usize) -> impl Fn(i32, i32) -> bool {
        let labels = self.labels.data_typed::<i32>().unwrap_or_default();
        move |x, y| labels[y as usize * self.width + x as usize] == index as i32 + 1
    }
}
