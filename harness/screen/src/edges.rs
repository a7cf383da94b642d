use tenfoot_core::{Image, View};
use tenfoot_vision::vectorised;

/// For each pixel, how much its neighbours on opposite sides differ. Compression smears colour far more than
/// brightness, so a difference in one channel alone counts for half.
pub fn edge_strength(picture: View) -> Image {
    let size = picture.size();
    let mut brightness = Image::black(size, 1);
    for (row, pixels) in brightness.rows_mut().zip(picture.rows()) {
        vectorised(
            #[inline(always)]
            || {
                for (value, &[blue, green, red]) in row.iter_mut().zip(pixels.as_chunks().0) {
                    *value =
                        ((29 * u16::from(blue) + 150 * u16::from(green) + 77 * u16::from(red)) >> 8) as u8;
                }
            },
        );
    }
    let (mut edges, mut by_channel) = (Image::black(size, 1), vec![0u8; 3 * size.width]);
    for (y, edges) in edges.rows_mut().enumerate().filter(|_| size.width > 2) {
        vectorised(
            #[inline(always)]
            || {
                differences(brightness.view(), y, 1, edges);
                differences(picture, y, 3, &mut by_channel);
                for (edge, [blue, green, red]) in edges.iter_mut().zip(by_channel.as_chunks().0) {
                    *edge = (*edge).max(*blue.max(green).max(red) / 2);
                }
            },
        );
    }
    edges
}

#[inline(always)]
fn differences(picture: View, y: usize, channels: usize, strengths: &mut [u8]) {
    let (above, row, below) = (
        picture.row(y.saturating_sub(1)),
        picture.row(y),
        picture.row((y + 1).min(picture.size().height - 1)),
    );
    for ((strength, above), below) in strengths.iter_mut().zip(above).zip(below) {
        *strength = above.abs_diff(*below);
    }
    for ((strength, left), right) in strengths[channels..].iter_mut().zip(row).zip(&row[2 * channels..]) {
        *strength = (*strength).max(left.abs_diff(*right));
    }
}

/// 1 where `wanted` says so of the value.
pub fn marked(values: View, wanted: impl Fn(u8) -> bool) -> Image {
    let mut marks = values.to_image();
    marks.data_mut().iter_mut().for_each(|value| *value = wanted(*value).into());
    marks
}
