//! One narrow port to a box, with two implementations: the hardware itself, and a client of a daemon.

mod checkup;
mod client;
pub mod config;
mod desktop;
pub mod discovery;
pub mod explain;
mod hardware;
mod keypad;
mod local;
mod open;
pub mod playback;
mod port;
mod reading;
mod recording;
mod secrecy;
pub mod server;
mod session;
mod shared_memory;
pub mod tags;
mod trace;
pub mod waits;
mod wire;

pub use checkup::Service;
pub use client::{Booking, Pool};
pub use hardware::Hardware;
pub use open::{Booked, Selection, variable};
pub use port::{Counts, Device, Health, KeyRequest, Keypress, RecentKey, VIDEO_PATIENCE};
pub use reading::{prepare_reading, read_text, system_tls};
pub use recording::Recording;
pub use session::Session;
pub use tags::{Candidate, Tags};
pub use tenfoot_capture::{AudioStatus, Beacon, Destination, FrameQuery, Pick, SoundQuery, VideoStatus};
pub use tenfoot_demo_box::{DemoCommand, DemoState};
pub use tenfoot_remote::{App, Gesture};
pub use trace::Trace;

/// 128 random bits, as hex.
pub fn random_token() -> tenfoot_core::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(tenfoot_core::Error::internal)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
