//! Pressing keys, and the lease that gives the right to.

use std::convert::Infallible;
use std::time::Duration;

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use tenfoot_core::{Error, KeyAction};
use tokio::sync::mpsc;

use super::call::{Body, Call, DevicePath, Failure, Reply};
use crate::wire::{LeaseGrant, LeaseRequest, WireFrame};
use crate::{Device, KeyRequest, Keypress};

const HOLDER_CHECK: Duration = Duration::from_millis(200);
/// Writing now and then shows up a host that has vanished, and keeps proxies from timing out.
const CHECKS_PER_HEARTBEAT: u64 = 10;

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

/// Take the device
///
/// The first line of the answer holds the token. The answer then stays open, and the lease ends when it is closed.
#[utoipa::path(post, path = "/devices/{name}/lease", params(DevicePath), request_body = LeaseRequest,
    responses((status = 200, description = "Success", body = LeaseGrant), Failure))]
pub async fn lease(call: Call, Body(request): Body<LeaseRequest>) -> Reply<Response> {
    let LeaseRequest { holder, pid } = request;
    let Some(device) = call.local.clone() else {
        // A guest acts under the lease of whoever lent it the device.
        return Ok(concat!(r#"{"token": "lent"}"#, "\n").into_response());
    };
    call.run(move |call, cancel| call.device.lease(&holder, cancel)).await?;
    let grant = LeaseGrant { token: device.token().unwrap_or_default().into() };
    let first_line = serde_json::to_string(&grant).map_err(Error::internal)? + "\n";

    let (lines, mut unsent) = mpsc::channel(1);
    let _ = lines.try_send(first_line);
    tokio::spawn(async move {
        let keypad = &device.hardware.keypad;
        tracing::info!("{}: leased to {}", device.name(), keypad.holder().unwrap_or_default());
        for check in 1.. {
            let hung_up = tokio::time::timeout(HOLDER_CHECK, lines.closed()).await.is_ok();
            if hung_up || pid.is_some_and(has_died) || keypad.admit(device.token()).is_err() {
                break;
            }
            if check % CHECKS_PER_HEARTBEAT == 0 {
                let _ = lines.try_send(" ".into());
            }
        }
        tracing::info!("{}: lease ended", device.name());
        // Dropping the device ends its lease, and releasing a key may block.
        tokio::task::spawn_blocking(move || drop(device));
    });
    let stream = futures_util::stream::poll_fn(move |context| {
        unsent.poll_recv(context).map(|line| line.map(Ok::<_, Infallible>))
    });
    Ok(([(header::CONTENT_TYPE, "application/json")], axum::body::Body::from_stream(stream)).into_response())
}

/// A process that nobody has waited for yet is still listed, in state Z.
fn has_died(pid: u32) -> bool {
    match std::fs::read(format!("/proc/{pid}/stat")) {
        Ok(stat) => stat.rsplit(|&byte| byte == b')').next().is_some_and(|rest| rest.starts_with(b" Z")),
        Err(error) => error.kind() == std::io::ErrorKind::NotFound,
    }
}

/// Give the device back
#[utoipa::path(delete, path = "/devices/{name}/lease", params(DevicePath, ("Tenfoot-Lease" = String, Header)),
    responses((status = 204, description = "Success"), Failure))]
pub async fn release(call: Call) -> Reply<StatusCode> {
    call.run(|call, _| {
        if let Some(device) = call.local {
            let token =
                device.token().ok_or_else(|| Error::invalid("the Tenfoot-Lease header is missing"))?;
            device.hardware.keypad.admit(Some(token))?;
            device.hardware.keypad.release(token);
        }
        Ok(StatusCode::NO_CONTENT)
    })
    .await
}
