//! The right to act on a device, which lasts as long as the answer that grants it.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use tenfoot_core::Error;
use tokio::sync::mpsc::{self, Sender};

use super::Rig;
use super::call::{Body, Call, DevicePath, Failure, Reply, blocking};
use crate::Device;
use crate::local::Local;
use crate::wire::{BookingAnswer, BookingRequest, ErrorBody, LeaseGrant, LeaseRequest, NamedLease};

const HOLDER_CHECK: Duration = Duration::from_millis(200);
/// Writing now and then shows up a host that has vanished, and keeps proxies from timing out.
const CHECKS_PER_HEARTBEAT: u32 = 10;

fn open_answer() -> (Sender<String>, Response) {
    let (lines, mut unsent) = mpsc::channel(1);
    let stream = futures_util::stream::poll_fn(move |context| {
        unsent.poll_recv(context).map(|line| line.map(Ok::<_, !>))
    });
    (
        lines,
        ([(header::CONTENT_TYPE, "application/json")], axum::body::Body::from_stream(stream)).into_response(),
    )
}

async fn say(lines: &Sender<String>, answer: impl Serialize) {
    let _ = lines.send(serde_json::to_string(&answer).unwrap_or_default() + "\n").await;
}

/// Keeps the leases until the holder has gone, or has given them all back.
async fn hold(rig: Arc<Rig>, devices: Vec<Arc<Local>>, lines: Sender<String>, pid: Option<u32>) {
    for device in &devices {
        tracing::info!(device = device.name(), holder = device.hardware.keypad.holder(), "leased");
    }
    for check in 1.. {
        let hung_up = tokio::time::timeout(HOLDER_CHECK, lines.closed()).await.is_ok();
        let has_ended = |device: &Arc<Local>| device.hardware.keypad.admit(device.token()).is_err();
        if hung_up || pid.is_some_and(has_died) || devices.iter().all(has_ended) {
            break;
        }
        if check % CHECKS_PER_HEARTBEAT == 0 {
            let _ = lines.try_send(" ".into());
        }
    }
    devices.iter().for_each(|device| tracing::info!(device = device.name(), "lease ended"));
    // Dropping a device ends its lease, and releasing a key may block.
    tokio::task::spawn_blocking(move || {
        drop(devices);
        rig.queue.wake();
    });
}

/// Take the device
///
/// The first line of the answer holds the token. The answer then stays open, and the lease ends when it is closed.
#[utoipa::path(post, path = "/devices/{name}/lease", params(DevicePath), request_body = LeaseRequest,
    responses((status = 200, description = "Success", body = LeaseGrant), Failure))]
pub async fn lease(
    State(rig): State<Arc<Rig>>,
    call: Call,
    Body(request): Body<LeaseRequest>,
) -> Reply<Response> {
    let LeaseRequest { holder, pid } = request;
    let Some(device) = call.local.clone() else {
        // A guest acts under the lease of whoever lent it the device.
        return Ok(concat!(r#"{"token": "lent"}"#, "\n").into_response());
    };
    call.run(move |call, cancel| call.device.lease(&holder, cancel)).await?;
    let (lines, answer) = open_answer();
    say(&lines, LeaseGrant { token: device.token().unwrap_or_default().into() }).await;
    tokio::spawn(hold(rig, vec![device], lines, pid));
    Ok(answer)
}

/// Queue for devices by their tags
///
/// The answer has only spaces until it is the caller's turn, and then a line with the leases. They end when it is closed.
#[utoipa::path(post, path = "/bookings", request_body = BookingRequest,
    responses((status = 200, description = "Success", body = BookingAnswer), Failure))]
pub async fn book(State(rig): State<Arc<Rig>>, Body(request): Body<BookingRequest>) -> Reply<Response> {
    let queued_at = rig.clone();
    let mut turn = blocking(move |_| queued_at.enqueue(&request.holder, request.devices)).await?;
    let (lines, answer) = open_answer();
    tokio::spawn(async move {
        let grant = loop {
            tokio::select! {
                grant = &mut turn => break grant.unwrap_or(Err(Error::Cancelled)),
                () = lines.closed() => return,
                () = tokio::time::sleep(HOLDER_CHECK * CHECKS_PER_HEARTBEAT) => drop(lines.try_send(" ".into())),
            }
        };
        match grant {
            Err(detail) => {
                say(&lines, BookingAnswer::Refused(ErrorBody { error: detail.to_string(), detail })).await
            }
            Ok(devices) => {
                let named = |device: &Local| NamedLease {
                    device: device.name().into(),
                    token: device.token().unwrap_or_default().into(),
                };
                say(&lines, BookingAnswer::Granted { leases: devices.iter().map(named).collect() }).await;
                hold(rig, devices.into_iter().map(Arc::new).collect(), lines, None).await;
            }
        }
    });
    Ok(answer)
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
pub async fn release(State(rig): State<Arc<Rig>>, call: Call) -> Reply<StatusCode> {
    call.run(move |call, _| {
        if let Some(device) = call.local {
            let token =
                device.token().ok_or_else(|| Error::invalid("the Tenfoot-Lease header is missing"))?;
            device.hardware.keypad.admit(Some(token))?;
            device.hardware.keypad.release(token);
            rig.queue.wake();
        }
        Ok(StatusCode::NO_CONTENT)
    })
    .await
}
