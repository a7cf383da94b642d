//! What there is, and how it is doing.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use serde::Serialize;
use tenfoot_capture::VideoStatus;
use tenfoot_core::Event;
use tenfoot_demo_box::{DemoCommand, DemoState};
use utoipa::ToSchema;

use super::Rig;
use super::call::{Body, Call, DevicePath, Failure, Options, Reply, blocking};
use crate::wire::{DeviceInfo, EventsRequest};
use crate::{Health, Service};

#[derive(Serialize, ToSchema)]
pub struct DaemonHealth {
    /// False while any device's capture has failed, or any is out of service.
    ok: bool,
    version: &'static str,
    devices: Vec<Health>,
}

/// The health of the whole rig
#[utoipa::path(get, path = "/health", responses((status = 200, description = "Success", body = DaemonHealth)))]
pub async fn health(State(rig): State<Arc<Rig>>) -> Reply<Json<DaemonHealth>> {
    let devices = blocking(move |cancel| rig.health(cancel)).await?;
    let ok = devices
        .iter()
        .all(|device| device.video.status != VideoStatus::Failed && device.service != Service::Out);
    Ok(Json(DaemonHealth { ok, version: env!("CARGO_PKG_VERSION"), devices }))
}

/// List the devices
#[utoipa::path(get, path = "/devices", responses((status = 200, description = "Success", body = Vec<Health>)))]
pub async fn devices(State(rig): State<Arc<Rig>>) -> Reply<Json<Vec<Health>>> {
    Ok(Json(blocking(move |cancel| rig.health(cancel)).await?))
}

/// The health of one device
#[utoipa::path(get, path = "/devices/{name}", params(DevicePath),
    responses((status = 200, description = "Success", body = DeviceInfo), Failure))]
pub async fn device(call: Call) -> Reply<Json<DeviceInfo>> {
    let shared_memory = call.served.memory.address.clone();
    call.run(|call, cancel| Ok(Json(DeviceInfo { health: call.device.health(cancel)?, shared_memory }))).await
}

/// Reach the remote without pressing anything, and say what is there
#[utoipa::path(get, path = "/devices/{name}/remote", params(DevicePath),
    responses((status = 200, description = "Success", body = String, content_type = "application/json"), Failure))]
pub async fn remote(call: Call) -> Reply<Json<String>> {
    call.run(|call, cancel| call.device.probe_remote(cancel).map(Json)).await
}

/// Losses and recoveries of the signal and of the capture
#[utoipa::path(get, path = "/devices/{name}/events", params(DevicePath, EventsRequest),
    responses((status = 200, description = "Success", body = Vec<Event>), Failure))]
pub async fn events(call: Call, Options(request): Options<EventsRequest>) -> Reply<Json<Vec<Event>>> {
    call.run(move |call, cancel| call.device.events(request.after.unwrap_or(0.0), cancel).map(Json)).await
}

/// Give the demo box a fault, or ask for its true state
#[utoipa::path(post, path = "/devices/{name}/demo", params(DevicePath), request_body = DemoCommand,
    responses((status = 200, description = "Success", body = DemoState), Failure))]
pub async fn demo(call: Call, Body(command): Body<DemoCommand>) -> Reply<Json<DemoState>> {
    call.run(move |call, cancel| call.device.demo(&command, cancel).map(Json)).await
}
