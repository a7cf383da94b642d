//! Sound, captured beside the video and stamped by the same clock.

mod pipeline;
mod stamps;
mod store;

use std::sync::Arc;

use tenfoot_core::{Error, Result};

pub(crate) use pipeline::{CAPS, embed, spawn};
pub(crate) use store::SoundStore;
pub use store::{AudioHealth, AudioStatus, SoundQuery};

use crate::Feed;

/// Where sound comes from.
#[derive(Clone)]
pub enum Audio {
    None,
    /// An ALSA device, such as `hw:CARD=Video`.
    Alsa(String),
    /// A source of PulseAudio or PipeWire.
    Pulse(String),
    /// The video's own pipeline, such as a file or a stream.
    Embedded,
    /// GStreamer's pipeline syntax, up to but not including a sink.
    Pipeline(String),
    Feed(Arc<dyn Feed>),
}

impl Audio {
    /// Reads the `audio` setting.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let (kind, name) = text.split_once(':').map_or((text, ""), |(kind, name)| (kind, name.trim()));
        Ok(match kind.to_lowercase().as_str() {
            "none" => Self::None,
            "embedded" => Self::Embedded,
            "hw" | "plughw" => Self::Alsa(text.into()),
            // The default is usually the PC's microphone, which would be recorded with every test.
            "alsa" | "pulse" if name.is_empty() => {
                return Err(Error::config(
                    "name the device, as in alsa:hw:CARD=Video; `tenfoot doctor` lists ALSA's",
                ));
            }
            "alsa" => Self::Alsa(name.into()),
            "pulse" => Self::Pulse(name.into()),
            _ if text.contains("src") || text.contains('!') => Self::Pipeline(text.into()),
            _ => {
                return Err(Error::config(
                    "`audio` is alsa:DEVICE, pulse:SOURCE, embedded, none or a GStreamer pipeline",
                ));
            }
        })
    }
}
