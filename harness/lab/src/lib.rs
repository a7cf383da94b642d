//! Many rigs, on NATS JetStream. See `docs/labs.md`.
//!
//! A job's submitter puts its tests in work queues, and rigs take them. The submitter alone says who may start a
//! test and which result counts, so nothing depends on a message coming only once, or on any two clocks agreeing.

mod access;
mod archive;
mod bus;
mod job;
mod mirror;
mod objects;
mod protocol;
mod rig;
mod server;
mod snapshot;
mod verdicts;

pub use access::{Access, Role};
pub use bus::Lab;
pub use job::Job;
pub use mirror::mirror;
pub use protocol::{JobStatus, RigStatus, Status, Verdict};
pub use rig::{Premises, Prepared, Survey, ThisMachine, join};
pub use server::Server;
pub use snapshot::Snapshot;
pub use verdicts::keep;

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

/// Short enough to type.
fn new_id() -> tenfoot_core::Result<String> {
    Ok(tenfoot_device::random_token()?[..10].into())
}
