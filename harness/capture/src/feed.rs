//! A source inside this process, which behaves towards the pipeline as a V4L2 card does.

use std::sync::Arc;
use std::time::Duration;

use gst::prelude::*;
use tenfoot_core::clock::{self, Time};
use tenfoot_core::{Error, Result, Size, Sound, catch_panic};

use crate::audio::CAPS;
use crate::pipeline::{SIGNAL_LOST, SIGNAL_RECOVERED};

const UNPLUGGED: &str = "The card was unplugged";
const SAMPLES_PER_BUFFER: usize = 960;
/// A card that is not read for this long loses samples.
const CARD_BUFFER_SECS: f64 = 1.0;

pub trait Feed: Send + Sync {
    fn mode(&self) -> FeedMode;

    /// Called once for each frame, at about `time`.
    fn output(&self, time: Time) -> Result<FeedOutput>;

    /// Fills `samples` with what was heard from `start` on, each `step` seconds after the last. False if it is unplugged.
    fn sound(&self, start: Time, step: f64, samples: &mut [f32]) -> bool;
}

#[derive(Clone, Copy)]
pub struct FeedMode {
    pub size: Size,
    pub fps: u32,
    /// Pictures are JPEG files if true, and otherwise limited-range BT.709 YUY2.
    pub jpeg: bool,
    /// How much too fast the clock of its sound runs, as a share.
    pub drift: f64,
}

pub enum FeedOutput {
    Picture(Arc<[u8]>),
    NoSignal,
    Unplugged,
}

pub fn source(feed: Arc<dyn Feed>) -> gst::Element {
    let mode = feed.mode();
    let caps = match mode.jpeg {
        true => gst::Caps::builder("image/jpeg"),
        false => gst::Caps::builder("video/x-raw").field("format", "YUY2").field("colorimetry", "bt709"),
    };
    let caps = caps
        .field("width", mode.size.width as i32)
        .field("height", mode.size.height as i32)
        .field("framerate", gst::Fraction::new(mode.fps as i32, 1))
        .build();
    let mut pump = Pump { feed, interval: 1_000_000_000 / u64::from(mode.fps), next_tick: 0, signal: true };
    let callbacks = gst_app::AppSrcCallbacks::builder().need_data(move |source, _| {
        if let Err(error) = catch_panic(|| pump.push(source)) {
            gst::element_error!(source, gst::ResourceError::Read, ["{error}"]);
        }
    });
    let source = gst_app::AppSrc::builder().caps(&caps).is_live(true).format(gst::Format::Time);
    source.callbacks(callbacks.build()).build().upcast()
}

/// Like a sound card's, its buffers come when they are full, and say nothing of the time.
pub fn sound_source(feed: Arc<dyn Feed>) -> Result<gst::Element> {
    let step = 1.0 / (Sound::RATE * (1.0 + feed.mode().drift));
    let (secs, mut next) = (step * SAMPLES_PER_BUFFER as f64, f64::NEG_INFINITY);
    let callbacks = gst_app::AppSrcCallbacks::builder().need_data(move |source, _| {
        let has_overrun = clock::now() - next > CARD_BUFFER_SECS;
        let start = if has_overrun { clock::now() } else { next };
        next = start + secs;
        std::thread::sleep(Duration::from_secs_f64((next - clock::now()).max(0.0)));
        let mut samples = [0.0; SAMPLES_PER_BUFFER];
        if !feed.sound(start, step, &mut samples) {
            return gst::element_error!(source, gst::ResourceError::Read, ["{UNPLUGGED}"]);
        }
        let both = samples.map(|sample| [((sample * 32767.0) as i16).to_le_bytes(); 2]);
        let mut buffer = gst::Buffer::from_slice(both.as_flattened().as_flattened().to_vec());
        if has_overrun {
            buffer.make_mut().set_flags(gst::BufferFlags::DISCONT);
        }
        let _ = source.push_buffer(buffer);
    });
    let caps: gst::Caps = CAPS.parse().map_err(Error::internal)?;
    Ok(gst_app::AppSrc::builder()
        .caps(&caps)
        .is_live(true)
        .format(gst::Format::Time)
        .callbacks(callbacks.build())
        .build()
        .upcast())
}

struct Pump {
    feed: Arc<dyn Feed>,
    /// Nanoseconds between frames.
    interval: u64,
    next_tick: u64,
    signal: bool,
}

impl Pump {
    fn push(&mut self, source: &gst_app::AppSrc) -> Result<()> {
        let base = source.base_time().unwrap_or_default();
        let running = source.current_running_time().unwrap_or_default().nseconds();
        // Ticks that have passed are skipped, and the gap in the offsets says so.
        let tick = self.next_tick.max(running / self.interval);
        let due = gst::ClockTime::from_nseconds(tick * self.interval);
        self.next_tick = tick + 1;
        std::thread::sleep(Duration::from_nanos(due.nseconds().saturating_sub(running)));

        let picture = match self.feed.output(clock::from_monotonic((base + due).into()))? {
            FeedOutput::Picture(picture) => Some(picture),
            FeedOutput::NoSignal => None,
            FeedOutput::Unplugged => {
                gst::element_error!(source, gst::ResourceError::Read, ["{UNPLUGGED}"]);
                return Ok(());
            }
        };
        match (std::mem::replace(&mut self.signal, picture.is_some()), self.signal) {
            (true, false) => gst::element_warning!(source, gst::ResourceError::Read, ("{SIGNAL_LOST}")),
            (false, true) => gst::element_info!(source, gst::ResourceError::Read, ("{SIGNAL_RECOVERED}")),
            _ => {}
        }
        // Like a real card, it goes on sending something while there is no signal.
        let size = self.feed.mode().size;
        let mut buffer = gst::Buffer::from_slice(picture.unwrap_or_else(|| vec![0; size.area() * 2].into()));
        buffer.make_mut().set_pts(due);
        buffer.make_mut().set_offset(tick);
        // This fails only while the pipeline is being stopped.
        let _ = source.push_buffer(buffer);
        Ok(())
    }
}
