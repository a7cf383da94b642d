//! Flashes and beeps at known times, from this machine's own display and sound output.

use gst::prelude::*;
use tenfoot_core::clock::{self, Time};
use tenfoot_core::{Error, Result};

use crate::pipeline;

/// It stops when dropped.
pub struct Beacon {
    pipeline: gst::Pipeline,
    /// The time of one of each. They come every second.
    pub flash: Time,
    pub beep: Time,
}

impl Beacon {
    /// The sinks are the ends of GStreamer pipelines.
    pub fn start(video_sink: &str, audio_sink: Option<&str>) -> Result<Self> {
        let beeps = audio_sink.map(|sink| {
            format!("audiotestsrc wave=ticks freq=1000 sine-periods-per-tick=100 volume=0.4 ! audioconvert ! audioresample ! {sink}")
        });
        let pipeline = pipeline::launch(&format!(
            "videotestsrc pattern=blink ! video/x-raw,width=640,height=360,framerate=2/1 ! videoconvert ! videoscale ! {video_sink} {}",
            beeps.unwrap_or_default()
        ))?;
        pipeline.use_clock(Some(&gst::SystemClock::obtain()));
        let mut beacon = Self { pipeline, flash: 0.0, beep: 0.0 };
        let _ = beacon.pipeline.set_state(gst::State::Playing);
        let is_playing = beacon.pipeline.state(gst::ClockTime::from_seconds(10)).1 == gst::State::Playing;
        let Some(base) = beacon.pipeline.base_time().filter(|_| is_playing) else {
            let error = beacon.pipeline.bus().and_then(|bus| bus.pop_filtered(&[gst::MessageType::Error]));
            let cause = error.map_or("it would not start".into(), |message| pipeline::cause(&message));
            return Err(Error::config(format!("cannot show the pattern: {cause}")));
        };
        beacon.beep = clock::from_monotonic(base.into());
        // The first of its two pictures is the black one.
        beacon.flash = beacon.beep + 0.5;
        Ok(beacon)
    }
}

impl Drop for Beacon {
    fn drop(&mut self) {
        let _ = self.pipeline.set_state(gst::State::Null);
    }
}
