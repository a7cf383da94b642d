//! One suite on many devices. See `docs/labs.md`.
//!
//! A `Plan` sorts the tests into groups that need the same kinds of device. For each group, `dispatch` queues for
//! such devices and runs tests on them, in a `Workshop`'s Python processes. One rig and a whole lab differ only
//! in the `Source` of the tests.

mod dispatch;
mod local;
mod plan;
mod tally;
mod worker;
mod workshop;

pub use dispatch::{Bench, Ending, Seat, Source, dispatch};
pub use local::run;
pub use plan::{Group, Listed, Listing, Plan, Spread, Task};
pub use tally::Tally;
pub use workshop::Workshop;
