//! From the card's format to BGR, at the size used for analysis.

use std::sync::Arc;

use opencv::imgproc;
use tenfoot_core::{Colorimetry, Error, Frame, Image, Picture, PixelFormat, Result, Size, View};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

use crate::cv;
use crate::yuv::ToBgr;

/// A frame's BGR pixels. They are converted and scaled once, however often this is called.
pub fn pixels(frame: &Frame) -> Result<Arc<Image>> {
    frame.pixels_with(|picture| {
        let (image, scaled) = (to_bgr(picture)?, picture.layout.scaled);
        if image.size() == scaled { Ok(image) } else { resize(image.view(), scaled) }
    })
}

pub fn resize(image: View, size: Size) -> Result<Image> {
    size.checked()?;
    // Bilinear scaling skips pixels once it shrinks by more than half, and then thin lines flicker.
    let method =
        if image.size().width > 2 * size.width { imgproc::INTER_AREA } else { imgproc::INTER_LINEAR };
    let size = opencv::core::Size::new(size.width as i32, size.height as i32);
    cv::map(image, |from, to| imgproc::resize(from, to, size, 0.0, 0.0, method))
}

/// BGR pixels of an even size as three planes of BT.601, one under another.
pub fn to_i420(bgr: View) -> Result<Image> {
    cv::map(bgr, |bgr, out| imgproc::cvt_color_def(bgr, out, imgproc::COLOR_BGR2YUV_I420))
}

/// Converts between grey (1 channel), BGR (3) and BGRA (4).
pub fn with_channels(image: View, channels: usize) -> Result<Image> {
    let code = match (image.channels(), channels) {
        (from, to) if from == to => return Ok(image.to_image()),
        (1, 3) => imgproc::COLOR_GRAY2BGR,
        (1, 4) => imgproc::COLOR_GRAY2BGRA,
        (3, 1) => imgproc::COLOR_BGR2GRAY,
        (3, 4) => imgproc::COLOR_BGR2BGRA,
        (4, 1) => imgproc::COLOR_BGRA2GRAY,
        (4, 3) => imgproc::COLOR_BGRA2BGR,
        _ => return Err(Error::invalid(format!("an image has 1, 3 or 4 channels, not {channels}"))),
    };
    recolor(image, code)
}

pub(crate) fn recolor(image: View, code: i32) -> Result<Image> {
    cv::map(image, |from, to| imgproc::cvt_color_def(from, to, code))
}

fn to_bgr(picture: &Picture) -> Result<Image> {
    let size = picture.layout.size.checked()?;
    let (pairs, half_height) = (size.width.div_ceil(2), size.height.div_ceil(2));
    let plane = |index, bytes, rows| Rows::of(picture, index, bytes, rows);
    let packed = |channels| {
        let rows = plane(0, size.width * channels, size.height)?;
        View::new(rows.data, size, channels, rows.stride)
    };
    let luma = || plane(0, size.width, size.height);
    let rows = match picture.layout.format {
        PixelFormat::Bgr => return Ok(packed(3)?.to_image()),
        PixelFormat::Rgb => return recolor(packed(3)?, imgproc::COLOR_RGB2BGR),
        PixelFormat::Bgrx => return recolor(packed(4)?, imgproc::COLOR_BGRA2BGR),
        PixelFormat::Rgbx => return recolor(packed(4)?, imgproc::COLOR_RGBA2BGR),
        PixelFormat::Jpeg => return jpeg_to_bgr(&picture.data, picture.layout.colorimetry),
        PixelFormat::Yuy2 => Yuv::Yuy2(plane(0, pairs * 4, size.height)?),
        PixelFormat::Uyvy => Yuv::Uyvy(plane(0, pairs * 4, size.height)?),
        PixelFormat::Nv12 => Yuv::Nv12(luma()?, plane(1, pairs * 2, half_height)?),
        PixelFormat::I420 => Yuv::I420(luma()?, plane(1, pairs, half_height)?, plane(2, pairs, half_height)?),
        PixelFormat::Y444 => {
            Yuv::Y444(luma()?, plane(1, size.width, size.height)?, plane(2, size.width, size.height)?)
        }
    };
    Ok(yuv_to_bgr(&rows, size, picture.layout.colorimetry))
}

pub(crate) fn decode_jpeg(jpeg: &[u8], space: ColorSpace) -> Result<Image> {
    let options = DecoderOptions::new_fast()
        .set_max_width(Size::LONGEST_SIDE)
        .set_max_height(Size::LONGEST_SIDE)
        .jpeg_set_out_colorspace(space);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(jpeg), options);
    let data = decoder.decode().map_err(|cause| Error::invalid(format!("damaged MJPEG frame: {cause}")))?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    Image::new(Size::new(width, height), space.num_components(), data)
}

fn jpeg_to_bgr(jpeg: &[u8], colorimetry: Colorimetry) -> Result<Image> {
    // JPEG's own colours are full-range BT.601, but some cards put video levels inside it.
    let standard = colorimetry == Colorimetry::JPEG;
    let image = decode_jpeg(jpeg, if standard { ColorSpace::BGR } else { ColorSpace::YCbCr })?;
    let width = image.size().width;
    if standard {
        return Ok(image);
    }
    let rows = Rows { data: image.data(), stride: width * 3, length: width * 3 };
    Ok(yuv_to_bgr(&Yuv::Interleaved(rows), image.size(), colorimetry))
}

/// One plane of a picture, known to be long enough.
pub(crate) struct Rows<'a> {
    data: &'a [u8],
    stride: usize,
    length: usize,
}

impl<'a> Rows<'a> {
    pub fn of(picture: &'a Picture, index: usize, length: usize, rows: usize) -> Result<Self> {
        let whole = picture.layout.planes.get(index).and_then(|plane| {
            let needed = plane.stride.checked_mul(rows - 1)?.checked_add(length)?;
            let data = picture.data.get(plane.offset..)?.get(..needed)?;
            Some(Self { data, stride: plane.stride, length })
        });
        whole.ok_or_else(|| Error::invalid(format!("a {} frame is cut short", picture.layout.size)))
    }

    #[inline(always)]
    pub fn row(&self, y: usize) -> &'a [u8] {
        &self.data[y * self.stride..][..self.length]
    }
}

/// A YUY2 picture, for those who convert only parts of it.
pub(crate) struct Yuy2<'a>(Rows<'a>);

impl<'a> Yuy2<'a> {
    pub fn of(picture: &'a Picture) -> Result<Self> {
        let size = picture.layout.size.checked()?;
        Rows::of(picture, 0, size.width.div_ceil(2) * 4, size.height).map(Self)
    }

    /// The whole pairs that hold `count` pixels from (x, y) on.
    #[inline(always)]
    pub fn pairs(&self, x: usize, y: usize, count: usize) -> &'a [u8] {
        &self.0.row(y)[x / 2 * 4..(x + count).div_ceil(2) * 4]
    }
}

enum Yuv<'a> {
    Yuy2(Rows<'a>),
    Uyvy(Rows<'a>),
    Nv12(Rows<'a>, Rows<'a>),
    I420(Rows<'a>, Rows<'a>, Rows<'a>),
    Y444(Rows<'a>, Rows<'a>, Rows<'a>),
    Interleaved(Rows<'a>),
}

fn yuv_to_bgr(source: &Yuv, size: Size, colorimetry: Colorimetry) -> Image {
    let convert = ToBgr::new(colorimetry);
    let mut image = Image::black(size, 3);
    let [mut y, mut u, mut v] = [(); 3].map(|()| vec![0; size.width.next_multiple_of(2)]);
    crate::vectorised(
        #[inline(always)]
        || {
            for (line, bgr) in image.data_mut().chunks_exact_mut(size.width * 3).enumerate() {
                let luma = match source {
                    Yuv::Yuy2(rows) => {
                        convert.yuy2(rows.row(line), bgr);
                        continue;
                    }
                    Yuv::Uyvy(rows) => {
                        pick::<2, 1, 1>(rows.row(line), &mut y);
                        pick::<4, 0, 2>(rows.row(line), &mut u);
                        pick::<4, 2, 2>(rows.row(line), &mut v);
                        &y
                    }
                    Yuv::Interleaved(rows) => {
                        pick::<3, 0, 1>(rows.row(line), &mut y);
                        pick::<3, 1, 1>(rows.row(line), &mut u);
                        pick::<3, 2, 1>(rows.row(line), &mut v);
                        &y
                    }
                    Yuv::Nv12(luma, chroma) => {
                        pick::<2, 0, 2>(chroma.row(line / 2), &mut u);
                        pick::<2, 1, 2>(chroma.row(line / 2), &mut v);
                        luma.row(line)
                    }
                    Yuv::I420(luma, blue, red) => {
                        pick::<1, 0, 2>(blue.row(line / 2), &mut u);
                        pick::<1, 0, 2>(red.row(line / 2), &mut v);
                        luma.row(line)
                    }
                    Yuv::Y444(luma, blue, red) => {
                        pick::<1, 0, 1>(blue.row(line), &mut u);
                        pick::<1, 0, 1>(red.row(line), &mut v);
                        luma.row(line)
                    }
                };
                convert.row(luma, &u, &v, bgr);
            }
        },
    );
    image
}

/// Takes byte `AT` of every `STEP`, and writes it `TIMES` times.
#[inline(always)]
fn pick<const STEP: usize, const AT: usize, const TIMES: usize>(from: &[u8], to: &mut [u8]) {
    for (to, from) in to.as_chunks_mut::<TIMES>().0.iter_mut().zip(from.as_chunks::<STEP>().0) {
        *to = [from[AT]; TIMES];
    }
}
