//! Finding the way through an interface, by its pixels alone.

mod acts;
mod arrows;
mod expect;
pub mod explore;
mod guard;
mod instructions;
mod keys;
mod map;
mod menu;
mod mind;
pub mod monkey;
mod pilot;
mod recognise;
mod routes;
mod routing;
mod rules;
mod safety;
mod scout;
pub mod server;
mod stillness;
mod target;
mod travel;
mod typing;
mod view;

pub use expect::{Expectation, is_checkable};
pub use guard::Guarded;
pub use instructions::Instructions;
pub use menu::next_in_menu;
pub use mind::Mind;
pub use pilot::{Pilot, USUAL_TIMEOUT_SECS};
pub use routes::{Move, Route, Routes, Step};
pub use server::Described;
