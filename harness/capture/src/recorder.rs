//! Sends pictures and sound to a WebM file, or to a sink of the user's.

use std::path::PathBuf;
use std::sync::Arc;

use gst::prelude::*;
use serde::Deserialize;
use tenfoot_core::clock::Time;
use tenfoot_core::{Error, Image, Result, Size, Sound};

use crate::audio::CAPS;
use crate::pipeline;

const WEBM: &str =
    "video/x-raw,format=I420 ! vp8enc deadline=1 cpu-used=8 target-bitrate=2000000 keyframe-max-dist=60";
/// The encoder's quickest settings, since this runs beside every test.
const EVIDENCE: &str = "vp8enc deadline=1 cpu-used=-16 static-threshold=1000 threads=1 lag-in-frames=0 \
                        target-bitrate=1500000 keyframe-max-dist=120";
/// Unbuffered, so that it is playable even if the test is killed.
const FILE: &str = "queue ! webmmux name=mux ! filesink name=file buffer-mode=unbuffered";
const OPUS: &str = "opusenc bitrate=48000 bitrate-type=vbr complexity=0 frame-size=60 ! mux.";
/// Sound that is further from its place than this is cut or padded.
const MOST_SLIP_SECS: f64 = 0.02;
/// Opus starts a little before its first sample. If that is before zero, Chromium cannot rewind a killed test's film.
const FIRST_SAMPLE: u64 = (0.03 * Sound::RATE) as u64;
const MOST_QUEUED_FRAMES: usize = 8;

#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Destination {
    File(PathBuf),
    /// A test's own video, which has no captions and takes its pictures as I420.
    Evidence(PathBuf),
    /// The end of a GStreamer pipeline, such as `xvimagesink`.
    Pipeline(String),
}

pub struct Recorder {
    pipeline: gst::Pipeline,
    source: gst_app::AppSrc,
    captions: Option<gst::Element>,
    first_time: Time,
    /// Its source, and the number of the next sample.
    soundtrack: Option<(gst_app::AppSrc, u64)>,
}

struct Pixels(Arc<Image>);

impl AsRef<[u8]> for Pixels {
    fn as_ref(&self) -> &[u8] {
        self.0.data()
    }
}

impl Recorder {
    /// A recorder that `has_sound` holds its pictures back until it has been given their sound.
    pub fn start(destination: &Destination, size: Size, first_time: Time, has_sound: bool) -> Result<Self> {
        let captioned = |sink: &str| {
            format!(
                "format=BGR ! videoconvert ! textoverlay name=captions valignment=top halignment=left \
                 line-alignment=left shaded-background=true font-desc=\"Sans 14\" ! videoconvert ! {sink}"
            )
        };
        let soundtrack = format!("appsrc name=sound format=time caps={CAPS} ! {OPUS}");
        let file = format!("{FILE} {}", if has_sound { &soundtrack } else { "" });
        let rest = match destination {
            Destination::File(_) => captioned(&format!("{WEBM} ! {file}")),
            Destination::Pipeline(sink) => captioned(sink),
            Destination::Evidence(_) => format!("format=I420,colorimetry=bt601 ! {EVIDENCE} ! {file}"),
        };
        let (width, height, queue) = (size.width, size.height, size.area() * 3 * MOST_QUEUED_FRAMES);
        let pipeline = pipeline::launch(&format!(
            "appsrc name=frames format=time max-bytes={queue} leaky-type=downstream \
               caps=video/x-raw,width={width},height={height},framerate=30/1,{rest}"
        ))?;
        let part = |name| {
            pipeline.by_name(name).ok_or_else(|| Error::internal(format!("the recorder has no {name}")))
        };
        if let Destination::File(path) | Destination::Evidence(path) = destination {
            part("file")?.set_property("location", path.to_string_lossy().as_ref());
        }
        let source = part("frames")?.downcast().map_err(|_| Error::internal("the recorder has no appsrc"))?;
        let soundtrack = pipeline.by_name("sound").and_downcast().map(|source| (source, FIRST_SAMPLE));
        let recorder =
            Self { captions: pipeline.by_name("captions"), source, soundtrack, pipeline, first_time };
        if recorder.pipeline.set_state(gst::State::Playing).is_err() {
            recorder.check(gst::ClockTime::ZERO)?;
        }
        Ok(recorder)
    }

    /// `image` is of the size that was given at the start.
    pub fn add(&mut self, image: Arc<Image>, time: Time, caption: &str) -> Result<()> {
        let size = image.size();
        let mut buffer = gst::Buffer::from_slice(Pixels(image));
        if let Some(captions) = &self.captions {
            // The overlay reads its text as markup.
            captions.set_property("text", gst::glib::markup_escape_text(&caption.replace('\0', "")).as_str());
            let (width, height, stride) = (size.width as u32, size.height as u32, [size.width as i32 * 3]);
            let (flags, format) = (gst_video::VideoFrameFlags::empty(), gst_video::VideoFormat::Bgr);
            gst_video::VideoMeta::add_full(buffer.make_mut(), flags, format, width, height, &[0], &stride)
                .map_err(Error::internal)?;
        }
        buffer.make_mut().set_pts(gst::ClockTime::from_seconds_f64(time - self.first_time));
        // If this fails, the bus says why.
        let _ = self.source.push_buffer(buffer);
        self.check(gst::ClockTime::ZERO)
    }

    /// `data` is as in a `Sound`. What is missing before `time` becomes silence.
    pub fn add_sound(&mut self, time: Time, data: &[u8]) {
        let Some((source, count)) = &mut self.soundtrack else { return };
        let slip = time - self.first_time - *count as f64 / Sound::RATE;
        let bytes = |secs: f64| {
            if secs > MOST_SLIP_SECS { (secs * Sound::RATE) as usize * Sound::SAMPLE_BYTES } else { 0 }
        };
        let mut placed = vec![0; bytes(slip)];
        placed.extend(data.get(bytes(-slip)..).unwrap_or_default());
        if !placed.is_empty() {
            let start = gst::ClockTime::from_seconds_f64(*count as f64 / Sound::RATE);
            *count += (placed.len() / Sound::SAMPLE_BYTES) as u64;
            let mut buffer = gst::Buffer::from_slice(placed);
            buffer.make_mut().set_pts(start);
            let _ = source.push_buffer(buffer);
        }
    }

    pub fn finish(mut self) -> Result<()> {
        // The muxer refuses a track that has nothing in it.
        self.add_sound(self.first_time + 0.1, &[]);
        self.soundtrack.iter().for_each(|(source, _)| _ = source.end_of_stream());
        let _ = self.source.end_of_stream();
        self.check(gst::ClockTime::from_seconds(10))
    }

    /// Waits this long for the end, or for an error.
    fn check(&self, wait: gst::ClockTime) -> Result<()> {
        let endings = [gst::MessageType::Error, gst::MessageType::Eos];
        match self.pipeline.bus().and_then(|bus| bus.timed_pop_filtered(wait, &endings)) {
            Some(message) if message.type_() == gst::MessageType::Error => {
                Err(Error::config(format!("cannot record: {}", pipeline::cause(&message))))
            }
            _ => Ok(()),
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let _ = self.pipeline.set_state(gst::State::Null);
    }
}
