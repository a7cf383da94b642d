use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call could not be carried out: the test or the rig is broken.
///
/// A device that fails a test is no error here; that is a result, such as a match that is false.
/// Errors cross the wire whole, so a call fails the same way through the daemon as in process.
#[derive(Debug, Clone, PartialEq, thiserror::Error, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Error {
    #[error("{problem}")]
    Invalid { problem: String },
    #[error(transparent)]
    Unknown(Box<UnknownName>),
    #[error("{}{problem}", place.as_ref().map_or_default(|place| format!("{place}: ")))]
    Config { place: Option<String>, problem: String },
    #[error("{path}: {cause}")]
    File { path: String, cause: String },
    #[error("no video from {device}: {cause}")]
    NoVideo { device: String, cause: String },
    #[error("no audio from {device}: {cause}")]
    NoAudio { device: String, cause: String },
    #[error("remote {remote}: {cause}")]
    Remote { remote: String, cause: String },
    #[error("power switch {switch}: {cause}")]
    Power { switch: String, cause: String },
    /// The one error that is the device's failure: what was asked for is not on its screen.
    #[error("{problem}")]
    Navigation { problem: String },
    #[error("{device} is in use by {holder}")]
    Busy { device: String, holder: String },
    /// No device that is in service has the tags that were asked for.
    #[error("{problem}")]
    NoDevice { problem: String },
    #[error("the lease on {device} has ended")]
    LeaseEnded { device: String },
    #[error("{device} cannot {ability}")]
    Unsupported { device: String, ability: String },
    #[error("OCR: {cause}")]
    Ocr { cause: String },
    #[error("daemon at {address}: {cause}")]
    Daemon { address: String, cause: String },
    #[error("the lab: {cause}")]
    Lab { cause: String },
    #[error("the model's server: {cause}")]
    Llm { cause: String },
    #[error("refused: {reason}")]
    Forbidden { reason: String },
    #[error("the daemon's token is missing or wrong; set TENFOOT_TOKEN, or send it as a bearer token")]
    Unauthorized,
    #[error("interrupted")]
    Cancelled,
    #[error("a fault in Tenfoot, please report it: {cause}")]
    Internal { cause: String },
}

impl Error {
    pub fn invalid(problem: impl Display) -> Self {
        Self::Invalid { problem: problem.to_string() }
    }

    pub fn config(problem: impl Display) -> Self {
        Self::Config { place: None, problem: problem.to_string() }
    }

    pub fn config_at(path: &Path, line: Option<usize>, problem: impl Display) -> Self {
        let line = line.map_or_default(|line| format!(":{line}"));
        Self::Config { place: Some(format!("{}{line}", path.display())), problem: problem.to_string() }
    }

    pub fn file(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.display().to_string(), cause: cause.to_string() }
    }

    pub fn lab(cause: impl Display) -> Self {
        Self::Lab { cause: cause.to_string() }
    }

    pub fn internal(cause: impl Display) -> Self {
        Self::Internal { cause: cause.to_string() }
    }

    pub fn unknown(what: NameKind, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::Unknown(Box::new(UnknownName::new(what, name, known)))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum NameKind {
    Key,
    Device,
    Remote,
    App,
    Protocol,
    Setting,
    Screen,
    Change,
    Value,
    Tool,
    Method,
}

/// A failed look-up, with what does exist.
#[derive(Debug, Clone, PartialEq, thiserror::Error, Serialize, Deserialize, ToSchema)]
pub struct UnknownName {
    pub what: NameKind,
    pub name: String,
    pub nearest: Option<String>,
    pub known: Vec<String>,
}

impl UnknownName {
    /// Longer names are cut before they are compared, which takes quadratic time.
    const LONGEST_NAME: usize = 100;
    const MOST_LISTED: usize = 12;

    fn new(what: NameKind, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let name: String = name.chars().take(Self::LONGEST_NAME).collect();
        let known: Vec<String> = known.into_iter().map(|known| known.as_ref().to_owned()).collect();
        // Nearly every key starts with KEY_, which would make them all look alike.
        let stem = |text: &str| text.to_lowercase().trim_start_matches("key_").to_owned();
        let wanted = stem(&name);
        let likeness = |other: &String| {
            let other = stem(other);
            strsim::normalized_damerau_levenshtein(&wanted, &other) + strsim::jaro_winkler(&wanted, &other)
        };
        let nearest = known.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).cloned();
        Self { what, name, nearest, known }
    }
}

impl Display for UnknownName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "unknown {} {:?}", format!("{:?}", self.what).to_lowercase(), self.name)?;
        if let Some(nearest) = &self.nearest {
            write!(f, "; did you mean {nearest:?}?")?;
        }
        if (2..=Self::MOST_LISTED).contains(&self.known.len()) {
            write!(f, " (known: {})", self.known.join(", "))?;
        }
        Ok(())
    }
}

/// Turns a panic into an error, at the borders with Python, HTTP and GStreamer.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        Err(Error::internal(text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("panic")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_key_is_suggested() {
        let keys = ["KEY_UP", "KEY_DOWN", "KEY_OK", "KEY_O", "KEY_HOME", "KEY_VOLUMEUP"];
        for (typed, meant) in [
            ("KEY_DWON", "KEY_DOWN"),
            ("down", "KEY_DOWN"),
            ("KEY_OKAY", "KEY_OK"),
            ("KEY_VOLUME_UP", "KEY_VOLUMEUP"),
        ] {
            assert_eq!(UnknownName::new(NameKind::Key, typed, keys).nearest.as_deref(), Some(meant));
        }
    }

    #[test]
    fn a_panic_becomes_an_error() {
        let result: Result<()> = catch_panic(|| panic!("row {}", 3));
        assert_eq!(result, Err(Error::internal("row 3")));
    }
}
