//! Remote controls and power switches: a small trait for each, and a file for each driver.

mod adb;
mod android_keys;
mod apps;
mod cec;
mod drivers;
mod file;
mod gesture;
mod http;
mod ir;
mod keysyms;
mod kodi;
mod lirc;
mod net;
mod power;
mod redrat_hub;
mod remotes;
mod roku;
mod samsung;
mod subprocess;
mod uri;
mod vnc;
mod worker;
mod x11;

use std::time::{Duration, Instant};

use tenfoot_core::{Error, Key};

pub use adb::Adb;
pub use android_keys::{android_key, android_keys};
pub use apps::App;
pub use drivers::{common_keys, from_uri, needs_pairing};
pub use gesture::Gesture;
pub use ir::{Receiver, receiver};
pub use lirc::lirc_remotes;
pub use power::{Outlet, Power};
pub use remotes::Remotes;
pub use roku::find_rokus;
pub use subprocess::set_python;
pub use uri::{Context, PackDefaults, Uri, without_secrets};

/// How long a driver waits for its peer.
const TIMEOUT: Duration = Duration::from_secs(5);

/// Why a driver failed. Whoever runs it adds which one it was.
#[derive(Debug)]
pub enum Fault {
    /// The caller's mistake, such as an unknown key. Nothing was sent.
    Caller(Error),
    /// This kind of remote has no such ability. Nothing was sent.
    Unable,
    /// The peer is away, or refuses.
    Peer(String),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Caller(error)
    }
}

impl Fault {
    fn peer(cause: impl ToString) -> Self {
        Self::Peer(cause.to_string())
    }

    /// For a failure after a request has left.
    fn in_doubt(cause: impl std::fmt::Display) -> Self {
        Self::Peer(format!("{cause}; the request may have arrived, so it was not sent again"))
    }
}

/// Drivers connect when they are first used, and again after a failure. None sends a key twice.
pub trait Remote: Send {
    fn press(&mut self, key: &Key) -> Result<(), Fault>;

    /// Reaches the peer without pressing anything, and says what is there.
    fn probe(&mut self) -> Result<String, Fault>;

    fn key_down(&mut self, key: &Key) -> Result<(), Fault> {
        self.check_key(key)?;
        Err(Fault::Unable)
    }

    fn key_up(&mut self, key: &Key) -> Result<(), Fault> {
        self.check_key(key)?;
        Err(Fault::Unable)
    }

    /// When `repeat` must next be called, for drivers that hold a key by sending over and over.
    fn next_repeat(&self) -> Option<Instant> {
        None
    }

    fn repeat(&mut self) -> Result<(), Fault> {
        Ok(())
    }

    /// Complains of a key that it can tell, without its peer, does not exist.
    fn check_key(&mut self, _: &Key) -> Result<(), Error> {
        Ok(())
    }

    fn apps(&mut self) -> Result<Vec<App>, Fault> {
        Err(Fault::Unable)
    }

    /// `id` is one from `apps`, if the driver can list them.
    fn launch(&mut self, _id: &str) -> Result<(), Fault> {
        Err(Fault::Unable)
    }

    /// Replaces the contents of the text field that has the focus.
    fn set_text(&mut self, _text: &str) -> Result<(), Fault> {
        Err(Fault::Unable)
    }

    fn gesture(&mut self, _: &Gesture) -> Result<(), Fault> {
        Err(Fault::Unable)
    }

    /// The longest that a call may take. It exceeds the driver's own limits, whose messages are better.
    fn patience(&self) -> Duration {
        Duration::from_secs(8)
    }
}
