//! Turns GStreamer's buffers into frames.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use gst::prelude::*;
use gst_video::{VideoColorMatrix, VideoColorRange, VideoFormat, VideoInfo, VideoMeta};
use tenfoot_core::clock::{self, Time};
use tenfoot_core::{
    Colorimetry, Error, Layout, Matrix, PixelFormat, Plane, Range, Result, Size, jpeg_is_whole,
};

use crate::store::{Arrival, Store};
use crate::{Settings, Video};

/// The formats that are kept as they come.
pub const RAW_FORMATS: [(VideoFormat, PixelFormat); 11] = [
    (VideoFormat::Yuy2, PixelFormat::Yuy2),
    (VideoFormat::Uyvy, PixelFormat::Uyvy),
    (VideoFormat::Nv12, PixelFormat::Nv12),
    (VideoFormat::I420, PixelFormat::I420),
    (VideoFormat::Y444, PixelFormat::Y444),
    (VideoFormat::Bgr, PixelFormat::Bgr),
    (VideoFormat::Rgb, PixelFormat::Rgb),
    (VideoFormat::Bgrx, PixelFormat::Bgrx),
    (VideoFormat::Bgra, PixelFormat::Bgrx),
    (VideoFormat::Rgbx, PixelFormat::Rgbx),
    (VideoFormat::Rgba, PixelFormat::Rgbx),
];

/// A timestamp further than this from the frame's arrival is not a capture time.
const MOST_LATENCY_SECS: f64 = 1.0;

pub struct Sampler {
    settings: Settings,
    store: Arc<Store>,
    signal: Arc<AtomicBool>,
    generation: u64,
    last_offset: Option<u64>,
}

impl Sampler {
    pub fn new(settings: &Settings, store: Arc<Store>, signal: Arc<AtomicBool>) -> Self {
        Self { settings: settings.clone(), generation: store.generation(), store, signal, last_offset: None }
    }

    pub fn take(
        &mut self,
        buffer: &gst::BufferRef,
        input: &gst::Pad,
        base_time: Option<gst::ClockTime>,
    ) -> Result<()> {
        let Some(caps) = input.current_caps() else { return Ok(()) };
        let layout = self.layout(&caps, buffer)?;
        let bytes = buffer.map_readable().map_err(Error::internal)?;
        let signal = self.signal.load(Ordering::Relaxed);
        // USB cards send torn frames now and then. They count as lost.
        if signal && layout.format == PixelFormat::Jpeg && !jpeg_is_whole(&bytes) {
            return Ok(());
        }
        let rate = caps.structure(0).and_then(|caps| caps.get::<gst::Fraction>("framerate").ok());
        let lost = self.lost_before(buffer);
        self.store.add(Arrival {
            generation: self.generation,
            time: stamped_time(input, buffer, base_time).unwrap_or_else(clock::now),
            lost,
            fps: rate.map(|rate| f64::from(rate.numer()) / f64::from(rate.denom())).filter(|fps| *fps > 0.0),
            layout,
            bytes: signal.then_some(&bytes),
        });
        Ok(())
    }

    /// Cards number their frames. In other pipelines an offset may count bytes.
    fn lost_before(&mut self, buffer: &gst::BufferRef) -> u64 {
        let numbered = matches!(self.settings.video, Video::Card(_) | Video::Feed(_));
        let offset =
            Some(buffer.offset()).filter(|&offset| numbered && offset != gst::ffi::GST_BUFFER_OFFSET_NONE);
        match (std::mem::replace(&mut self.last_offset, offset), offset) {
            (Some(last), Some(offset)) => offset.saturating_sub(last + 1),
            _ => 0,
        }
    }

    fn layout(&self, caps: &gst::CapsRef, buffer: &gst::BufferRef) -> Result<Layout> {
        let unusable = || Error::invalid(format!("cannot use video of the kind {caps}"));
        let structure = caps.structure(0).ok_or_else(unusable)?;
        let side = |name| structure.get::<i32>(name).map(|side| side as usize).map_err(|_| unusable());
        let size = Size::new(side("width")?, side("height")?).checked()?;

        let (format, planes, stated) = if structure.name() == "image/jpeg" {
            (PixelFormat::Jpeg, Vec::new(), Colorimetry::JPEG)
        } else {
            let info = VideoInfo::from_caps(caps).map_err(|_| unusable())?;
            let format =
                RAW_FORMATS.iter().find(|(format, _)| *format == info.format()).ok_or_else(unusable)?.1;
            let meta = buffer.meta::<VideoMeta>();
            let (offsets, strides) =
                meta.as_ref().map_or((info.offset(), info.stride()), |meta| (meta.offset(), meta.stride()));
            let planes = offsets
                .iter()
                .zip(strides)
                .map(|(&offset, &stride)| Plane { offset, stride: stride as usize });
            (format, planes.collect(), colorimetry(&info))
        };
        let colorimetry = Colorimetry {
            matrix: self.settings.matrix.unwrap_or(stated.matrix),
            range: self.settings.range.unwrap_or(stated.range),
        };
        Ok(Layout { format, size, planes, colorimetry, scaled: self.settings.size.unwrap_or(size) })
    }
}

/// Where the caps are silent, GStreamer has already filled in what is usual for the size.
fn colorimetry(info: &VideoInfo) -> Colorimetry {
    let matrix = match info.colorimetry().matrix() {
        VideoColorMatrix::Bt601 | VideoColorMatrix::Fcc => Matrix::Bt601,
        VideoColorMatrix::Bt2020 => Matrix::Bt2020,
        _ => Matrix::Bt709,
    };
    let full = info.colorimetry().range() == VideoColorRange::Range0_255;
    Colorimetry { matrix, range: if full { Range::Full } else { Range::Limited } }
}

/// What the source says of when a buffer was captured, if that is plausible.
pub fn stamped_time(
    input: &gst::Pad,
    buffer: &gst::BufferRef,
    base_time: Option<gst::ClockTime>,
) -> Option<Time> {
    let event = input.sticky_event::<gst::event::Segment>(0)?;
    let running = event.segment().downcast_ref::<gst::ClockTime>()?.to_running_time(buffer.pts()?)?;
    let (time, now) = (clock::from_monotonic(base_time?.checked_add(running)?.into()), clock::now());
    (now - time < MOST_LATENCY_SECS).then(|| time.min(now))
}
