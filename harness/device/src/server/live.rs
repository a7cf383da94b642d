//! The picture for a viewer, who asks for each frame. A slow one just asks less often, and nothing queues up.

use std::time::Duration;

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use tenfoot_capture::{FrameQuery, Pick};
use tenfoot_core::{Cancel, Frame, Result, Size};
use tenfoot_vision::{files, pixels, resize};
use utoipa::IntoParams;

use super::call::{Call, DevicePath, Failure, Options, Reply};

/// A still picture is confirmed this often, so that the viewer can tell it from a lost connection.
const STILL_SECS: f64 = 1.0;
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct Viewer {
    /// The `Tenfoot-Time` of the last answer.
    after: Option<f64>,
    /// A wider picture is scaled down to this.
    width: Option<u16>,
}

/// The newest frame, and whether it differs from that at a time.
fn next_picture(call: &Call, after: Option<f64>, cancel: &Cancel) -> Result<(Frame, bool)> {
    let get = |after, pick| call.device.frame(FrameQuery { after, pick }, PATIENCE, cancel);
    let mut newest = get(None, Pick::Newest)?;
    // A viewer may have been away for long, or have been watching a daemon that has since restarted.
    let Some(time) = after.filter(|time| (newest.time - 10.0..=newest.time).contains(time)) else {
        return Ok((newest, true));
    };
    let (known, start) = (get(Some(time - 1e-4), Pick::Next)?, newest.time);
    let is_known = |frame: &Frame| (known.time - time).abs() < 1e-4 && frame.shares_picture(&known);
    while is_known(&newest) && newest.time - start < STILL_SECS {
        newest = get(Some(newest.time), Pick::Newest)?;
    }
    let is_new = !is_known(&newest);
    Ok((newest, is_new))
}

/// The screen, as soon as it differs from what the viewer has
#[utoipa::path(get, path = "/devices/{name}/live.jpg", params(DevicePath, Viewer),
    responses((status = 200, description = "Success", content_type = "image/jpeg"),
              (status = 204, description = "It has not changed for a second"), Failure))]
pub async fn live(call: Call, Options(viewer): Options<Viewer>) -> Reply<Response> {
    call.run(move |call, cancel| {
        let (frame, is_new) = next_picture(&call, viewer.after, cancel)?;
        let encode = || {
            let (picture, Size { width, height }) = (pixels(&frame)?, frame.size());
            match viewer.width.map(|most| usize::from(most).max(16)).filter(|most| *most < width) {
                Some(most) => files::encode_jpeg(
                    resize(picture.view(), Size::new(most, (height * most / width).max(1)))?.view(),
                    75,
                ),
                None => files::encode_jpeg(picture.view(), 80),
            }
        };
        let standard = [(header::CONTENT_TYPE, "image/jpeg"), (header::CACHE_CONTROL, "no-store")];
        let ours = [("tenfoot-time", frame.time.to_string()), ("tenfoot-signal", frame.signal.to_string())];
        Ok(if is_new {
            (standard, ours, call.compute(cancel, encode)?).into_response()
        } else {
            (StatusCode::NO_CONTENT, ours).into_response()
        })
    })
    .await
}
