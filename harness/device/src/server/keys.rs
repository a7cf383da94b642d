//! Pressing keys.

use axum::Json;
use tenfoot_core::KeyAction;

use super::call::{Body, Call, DevicePath, Failure, Reply};
use crate::wire::WireFrame;
use crate::{KeyRequest, Keypress};

type Pressed = Reply<Json<Keypress<WireFrame>>>;

async fn send(call: Call, action: KeyAction, request: KeyRequest) -> Pressed {
    call.run(move |call, cancel| {
        call.device.send(action, &request, cancel)?.map_frame(|frame| call.pack(frame)).map(Json)
    })
    .await
}

/// Press a key
///
/// Answers once the key has been sent, or 409 if someone else has the lease.
#[utoipa::path(post, path = "/devices/{name}/press", request_body = KeyRequest,
    params(DevicePath, ("Tenfoot-Lease" = Option<String>, Header)),
    responses((status = 200, description = "Success", body = Keypress<WireFrame>), Failure))]
pub async fn press(call: Call, Body(request): Body<KeyRequest>) -> Pressed {
    send(call, KeyAction::Press, request).await
}

/// Hold a key down, until it is released or the lease ends
#[utoipa::path(post, path = "/devices/{name}/keydown", request_body = KeyRequest,
    params(DevicePath, ("Tenfoot-Lease" = String, Header)),
    responses((status = 200, description = "Success", body = Keypress<WireFrame>), Failure))]
pub async fn keydown(call: Call, Body(request): Body<KeyRequest>) -> Pressed {
    send(call, KeyAction::Down, request).await
}

/// Release a key
#[utoipa::path(post, path = "/devices/{name}/keyup", request_body = KeyRequest,
    params(DevicePath, ("Tenfoot-Lease" = String, Header)),
    responses((status = 200, description = "Success", body = Keypress<WireFrame>), Failure))]
pub async fn keyup(call: Call, Body(request): Body<KeyRequest>) -> Pressed {
    send(call, KeyAction::Up, request).await
}
