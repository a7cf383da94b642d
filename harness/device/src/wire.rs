//! What the client and the server say to each other, beyond the port's own types.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tenfoot_capture::Pick;
use tenfoot_core::{Error, Frame, Layout, Picture, Result, base64_bytes};
use utoipa::{IntoParams, ToSchema};

use crate::shared_memory::{SharedMemory, Ticket};
use crate::{Health, Tags};

pub const API: &str = "/api/v1";
/// Carries the token of the caller's lease.
pub const LEASE_HEADER: &str = "tenfoot-lease";
/// Carries the id of the shared memory that the caller has open.
pub const MEMORY_HEADER: &str = "tenfoot-shared-memory";

/// A frame in the card's own format, so nothing is lost and nothing is converted twice.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct WireFrame {
    pub number: u64,
    pub time: f64,
    pub signal: bool,
    pub layout: Layout,
    /// Empty if the picture is in shared memory.
    #[serde(with = "base64_bytes")]
    #[schema(value_type = String, format = Byte)]
    pub data: Vec<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ticket: Option<Ticket>,
}

impl WireFrame {
    pub fn new(frame: &Frame, ticket: Option<Ticket>) -> Self {
        let Picture { layout, data } = &**frame.picture();
        let data = if ticket.is_some() { Vec::new() } else { data.clone() };
        Self {
            number: frame.number,
            time: frame.time,
            signal: frame.signal,
            layout: layout.clone(),
            data,
            ticket,
        }
    }

    pub fn to_frame(&self, data: Vec<u8>) -> Result<Frame> {
        self.layout.scaled.checked()?;
        Ok(Frame::new(
            self.number,
            self.time,
            self.signal,
            Arc::new(Picture { layout: self.layout.clone(), data }),
        ))
    }
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct FrameRequest {
    /// Only a frame captured later than this will do.
    pub after: Option<f64>,
    #[param(inline)]
    pub pick: Option<Pick>,
    /// How long to wait if the capture has failed; 10 if not given.
    pub patience_secs: Option<f64>,
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct EventsRequest {
    /// Only events later than this.
    pub after: Option<f64>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct DeviceInfo {
    #[serde(flatten)]
    pub health: Health,
    pub shared_memory: SharedMemory,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LeaseRequest {
    /// What others are told when they find the device in use.
    pub holder: String,
    /// A process on the daemon's host whose death ends the lease, even if a child keeps the connection.
    pub pid: Option<u32>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct LeaseGrant {
    /// To be sent in the `Tenfoot-Lease` header.
    pub token: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BookingRequest {
    pub holder: String,
    /// The tags of each device that is wanted.
    #[schema(min_items = 1, max_items = 16)]
    pub devices: Vec<Tags>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct NamedLease {
    pub device: String,
    pub token: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
pub enum BookingAnswer {
    Granted {
        leases: Vec<NamedLease>,
    },
    /// The devices went out of service during the wait.
    Refused(ErrorBody),
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PowerRequest {
    pub on: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct PowerState {
    /// Null if the device has no power switch.
    pub on: Option<bool>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LaunchRequest {
    /// Its name or its id.
    pub app: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ErrorBody {
    /// The whole message, for people.
    pub error: String,
    #[serde(flatten)]
    pub detail: Error,
}
