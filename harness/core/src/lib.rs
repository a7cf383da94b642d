//! The vocabulary that every other crate shares.

pub mod clock;
mod deadline;
mod error;
mod event;
mod frame;
mod geometry;
mod image;
mod key;
mod picture;
mod sound;
mod text_file;

pub use deadline::{Cancel, Deadline, seconds};
pub use error::{Error, NameKind, Result, UnknownName, catch_panic};
pub use event::{Event, Happening, KeyAction, Match, TransitionStatus};
pub use frame::Frame;
pub use geometry::{Region, Size};
pub use image::{Image, View, base64_bytes};
pub use key::Key;
pub use picture::{Colorimetry, Layout, Matrix, Picture, PixelFormat, Plane, Range, jpeg_is_whole};
pub use sound::Sound;
pub use text_file::{read_foreign_text_file, read_long_text_file, read_text_file, replace_file};
