//! What is on a screen and where its focus is, from pixels alone. It knows no particular interface.

pub mod changes;
mod color;
mod content;
mod description;
mod drawing;
mod edges;
mod element;
mod focus;
mod grouping;
pub mod keyboard;
pub mod label;
mod layer;
mod layout;
mod reading;
mod shapes;
mod sight;
mod text;

pub use content::{Content, is_a_time};
pub use description::{GroupKind, Item, Screen, ScreenKind};
pub use element::Element;
pub use focus::{Focus, Follower, Look, Profile};
pub use layout::Direction;
pub use sight::{Eyes, Sight, at_working_size};
