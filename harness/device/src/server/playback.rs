//! What playback is judged by. None of this needs the lease.

use axum::Json;
use tenfoot_capture::SoundQuery;
use tenfoot_core::Sound;

use super::call::{Call, DevicePath, Failure, Options, Reply};
use crate::playback::{Glimpse, GlimpseQuery};

/// Up to 5 s of sound with no gap in it, or null if there is not enough yet
#[utoipa::path(get, path = "/devices/{name}/sound", params(DevicePath, SoundQuery),
    responses((status = 200, description = "Success", body = Option<Sound>), Failure))]
pub async fn sound(call: Call, Options(query): Options<SoundQuery>) -> Reply<Json<Option<Sound>>> {
    call.run(move |call, cancel| call.device.sound(query, cancel).map(Json)).await
}

/// The brightness of recent frames, on a coarse grid
#[utoipa::path(get, path = "/devices/{name}/glimpses", params(DevicePath, GlimpseQuery),
    responses((status = 200, description = "Success", body = Vec<Glimpse>), Failure))]
pub async fn glimpses(call: Call, Options(query): Options<GlimpseQuery>) -> Reply<Json<Vec<Glimpse>>> {
    call.run(move |call, cancel| call.device.glimpses(query, cancel).map(Json)).await
}
