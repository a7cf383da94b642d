//! Power, apps, and the mouse and keyboard.

use axum::Json;
use tenfoot_remote::{App, Gesture};

use super::call::{Body, Call, DevicePath, Failure, Reply};
use crate::wire::{LaunchRequest, PowerRequest, PowerState};

/// Whether the device's outlet is on
#[utoipa::path(get, path = "/devices/{name}/power", params(DevicePath),
    responses((status = 200, description = "Success", body = PowerState), Failure))]
pub async fn power(call: Call) -> Reply<Json<PowerState>> {
    call.run(|call, cancel| Ok(Json(PowerState { on: call.device.power(None, cancel)? }))).await
}

/// Switch the device's outlet
///
/// Answers once the outlet reports the new state, or 409 if someone else has the lease.
#[utoipa::path(post, path = "/devices/{name}/power", request_body = PowerRequest,
    params(DevicePath, ("Tenfoot-Lease" = Option<String>, Header)),
    responses((status = 200, description = "Success", body = PowerState), Failure))]
pub async fn switch(call: Call, Body(request): Body<PowerRequest>) -> Reply<Json<PowerState>> {
    call.run(move |call, cancel| Ok(Json(PowerState { on: call.device.power(Some(request.on), cancel)? })))
        .await
}

/// The apps that are installed
#[utoipa::path(get, path = "/devices/{name}/apps", params(DevicePath),
    responses((status = 200, description = "Success", body = Vec<App>), Failure))]
pub async fn apps(call: Call) -> Reply<Json<Vec<App>>> {
    call.run(|call, cancel| call.device.apps(cancel).map(Json)).await
}

/// Launch an app
///
/// Answers once the device has been told, or 409 if someone else has the lease.
#[utoipa::path(post, path = "/devices/{name}/launch", request_body = LaunchRequest,
    params(DevicePath, ("Tenfoot-Lease" = Option<String>, Header)),
    responses((status = 200, description = "Success", body = App), Failure))]
pub async fn launch(call: Call, Body(request): Body<LaunchRequest>) -> Reply<Json<App>> {
    call.run(move |call, cancel| call.device.launch_app(&request.app, cancel).map(Json)).await
}

/// Click or type, on an X display
#[utoipa::path(post, path = "/devices/{name}/gesture", request_body = Gesture,
    params(DevicePath, ("Tenfoot-Lease" = Option<String>, Header)),
    responses((status = 200, description = "Success"), Failure))]
pub async fn gesture(call: Call, Body(gesture): Body<Gesture>) -> Reply<Json<()>> {
    call.run(move |call, cancel| call.device.gesture(&gesture, cancel).map(Json)).await
}
