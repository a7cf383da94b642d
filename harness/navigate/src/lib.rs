//! Finding the way through an interface, by its pixels alone.

mod expect;
mod keys;
mod map;
mod menu;
mod mind;
mod pilot;
mod routes;
pub mod server;
mod stillness;
mod target;
mod travel;
mod typing;
mod view;

pub use expect::Expectation;
pub use menu::next_in_menu;
pub use mind::Mind;
pub use pilot::{Pilot, USUAL_TIMEOUT_SECS};
pub use routes::{Move, Route, Routes, Step};
pub use server::Described;
