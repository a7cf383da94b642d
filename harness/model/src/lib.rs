//! The model of an interface that a crawl makes. It touches no device. `docs/models.md` describes the format.

mod accept;
mod diff;
pub mod export;
mod graph;
pub mod look;
mod pairing;
pub mod report;
mod store;
mod ways;

pub use accept::accept;
pub use diff::{Change, ChangeKind, Diff};
pub use graph::{
    Back, Id, Input, Item, ItemKind, Kind, Model, Outcome, Screen, is_the_same_title, key_of, pseudo,
};
pub use ways::{Hop, Ways};
