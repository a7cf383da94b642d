//! What tests may ask of the demo box, and what it tells them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tenfoot_core::Region;
use utoipa::ToSchema;

/// What a test asks of the demo box. With nothing set, it only asks for the state.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DemoCommand {
    /// The share of presses to ignore, from 0 to 1.
    pub drop: Option<f64>,
    /// Seconds before it acts on a key.
    pub lag: Option<f64>,
    /// Compression noise, from 0 to 1.
    pub noise: Option<f64>,
    /// False pulls the HDMI cable out.
    pub signal: Option<bool>,
    /// False unplugs the capture card.
    pub card: Option<bool>,
    /// Restarts the box, which takes this many seconds.
    pub reboot_secs: Option<f64>,
    /// Seconds from acting on a channel key to the new picture and sound.
    pub tuning: Option<f64>,
    /// Seconds by which the sound is ahead of the picture, from -1 to 1.
    pub audio_offset: Option<f64>,
    /// Tunes to it. 0 is the test card.
    pub channel: Option<usize>,
    /// Each of these starts now, and lasts this many seconds.
    pub freeze_secs: Option<f64>,
    pub black_secs: Option<f64>,
    pub silence_secs: Option<f64>,
}

impl DemoCommand {
    pub fn only_asks(&self) -> bool {
        *self == Self::default()
    }
}

/// The truth about the demo box, for tests to check what they saw against.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct DemoState {
    pub screen: String,
    pub title: String,
    /// The title of the dialog that is open.
    pub dialog: Option<String>,
    pub focus: Option<String>,
    /// In the box's own resolution, once it is at rest.
    pub focus_region: Option<Region>,
    pub search_text: String,
    pub settings: BTreeMap<String, String>,
    pub playing: bool,
    pub purchases: Vec<String>,
    pub factory_resets: u32,
    pub signed_in: bool,
    pub signal: bool,
    pub held_key: Option<String>,
    /// The last 1000 keys that reached it.
    pub keys: Vec<ReceivedKey>,
    /// The times of the first and the last frame that the latest key changed.
    pub animation_start_time: Option<f64>,
    pub animation_end_time: Option<f64>,
    /// While it shows live TV: the channel, and when its picture begins.
    pub channel: Option<usize>,
    pub content_start_time: Option<f64>,
    /// When the test card last flashed.
    pub flash_time: Option<f64>,
    pub muted: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ReceivedKey {
    pub key: String,
    pub time: f64,
    pub dropped: bool,
    pub doubled: bool,
}
