use serde::{Deserialize, Serialize};
use tenfoot_capture::Capture;
use tenfoot_core::{Frame, PixelFormat, Result, base64_bytes};
use tenfoot_vision::glance::brightness;
use utoipa::{IntoParams, ToSchema};

const MOST_AT_ONCE: usize = 120;
/// Decoding all of 1080p60 would take a third of a core.
const SPARING_JPEG_SECS: f64 = 0.05;
/// With no signal, frames may come only as often as the card is asked about it.
const NO_SIGNAL_SECS: f64 = 0.25;

/// Enough of a frame to tell whether it moved, flashed or was black, at a three-hundredth of its size.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Glimpse {
    pub time: f64,
    /// Until the next is due.
    pub secs: f64,
    /// Brightness from 0 to 255, in 90 rows of 160.
    #[serde(with = "base64_bytes")]
    #[schema(value_type = String, format = Byte)]
    pub cells: Vec<u8>,
}

#[derive(Clone, Copy, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct GlimpseQuery {
    /// Only frames captured later than this.
    pub after: f64,
    /// Takes about 20 a second of MJPEG, in place of every frame.
    #[serde(default)]
    pub sparing: bool,
}

impl Glimpse {
    pub fn of(frame: &Frame, secs: f64) -> Result<Self> {
        Ok(Self { time: frame.time, secs, cells: brightness(frame.picture())? })
    }
}

pub fn glimpses(capture: &Capture, query: GlimpseQuery) -> Vec<Glimpse> {
    let interval = 1.0 / capture.health().fps.unwrap_or(30.0);
    let (mut taken, mut last): (Vec<Glimpse>, Option<Frame>) = (Vec::new(), None);
    for frame in capture.frames_after(query.after, MOST_AT_ONCE) {
        let is_spared = query.sparing && frame.picture().layout.format == PixelFormat::Jpeg;
        let frames = if is_spared { (SPARING_JPEG_SECS / interval).round().max(1.0) } else { 1.0 };
        let since = frame.time - taken.last().map_or(query.after, |last| last.time);
        if frames > 1.0 && since < (frames - 0.5) * interval {
            continue;
        }
        let secs = if frame.signal { frames * interval } else { NO_SIGNAL_SECS };
        let same = taken.last().filter(|_| last.as_ref().is_some_and(|last| last.shares_picture(&frame)));
        // A frame that cannot be decoded is as good as lost.
        let repeated = same.map(|same| Glimpse { time: frame.time, ..same.clone() });
        if let Some(glimpse) = repeated.or_else(|| Glimpse::of(&frame, secs).ok()) {
            taken.push(glimpse);
            last = Some(frame);
        }
    }
    taken
}
