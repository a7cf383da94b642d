//! Looking at the screen. None of this needs the lease, and none of it presses a key.

use axum::Json;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tenfoot_capture::FrameQuery;
use tenfoot_core::{Cancel, Error, Frame, Match, Region, Result, View, base64_bytes, seconds};
use tenfoot_vision::matching::{self, MatchParameters, Reference};
use tenfoot_vision::ocr::OcrParameters;
use tenfoot_vision::{files, pixels};
use utoipa::{IntoParams, ToSchema};

use super::call::{Body, Call, DevicePath, Failure, Options, Reply};
use crate::waits::{Outcome, Wait};
use crate::wire::{FrameRequest, WireFrame};
use crate::{VIDEO_PATIENCE, read_text};

type Overrides = serde_json::Map<String, serde_json::Value>;

fn overridden<T: Serialize + DeserializeOwned>(usual: &T, overrides: Overrides) -> Result<T> {
    let mut all: Overrides =
        serde_json::to_value(usual).and_then(serde_json::from_value).map_err(Error::internal)?;
    all.extend(overrides);
    serde_json::from_value(all.into()).map_err(|cause| Error::invalid(format!("parameters: {cause}")))
}

/// Runs `analyse` on the newest frame's pixels.
fn look<T>(call: &Call, cancel: &Cancel, analyse: impl FnOnce(View) -> Result<T>) -> Result<(Frame, T)> {
    let frame = call.device.frame(FrameQuery::default(), VIDEO_PATIENCE, cancel)?;
    let result = call.compute(cancel, || analyse(pixels(&frame)?.view()))?;
    Ok((frame, result))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Crop {
    /// X,Y,WIDTH,HEIGHT
    region: Option<String>,
}

async fn screenshot(
    call: Call,
    crop: Crop,
    media_type: &'static str,
    encode: fn(View) -> Result<Vec<u8>>,
) -> Reply<Response> {
    let region = crop.region.map(|text| text.parse()).transpose()?;
    let shoot = move |view: View| encode(view.crop(Region::within(region, view.size())?)?);
    let (frame, file) = call.run(move |call, cancel| look(&call, cancel, shoot)).await?;
    let standard = [(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "no-store")];
    let ours = [("tenfoot-time", frame.time.to_string()), ("tenfoot-signal", frame.signal.to_string())];
    Ok((standard, ours, file).into_response())
}

/// The screen, without loss
#[utoipa::path(get, path = "/devices/{name}/screenshot.png", params(DevicePath, Crop),
    responses((status = 200, description = "Success", content_type = "image/png"), Failure))]
pub async fn screenshot_png(call: Call, Options(crop): Options<Crop>) -> Reply<Response> {
    screenshot(call, crop, "image/png", files::encode_png).await
}

/// The screen, in a smaller file
#[utoipa::path(get, path = "/devices/{name}/screenshot.jpg", params(DevicePath, Crop),
    responses((status = 200, description = "Success", content_type = "image/jpeg"), Failure))]
pub async fn screenshot_jpg(call: Call, Options(crop): Options<Crop>) -> Reply<Response> {
    screenshot(call, crop, "image/jpeg", |view| files::encode_jpeg(view, files::JPEG_QUALITY)).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MatchRequest {
    /// A PNG, JPEG, WebP or BMP file, in base64.
    #[serde(with = "base64_bytes")]
    #[schema(value_type = String, format = Byte)]
    image: Vec<u8>,
    region: Option<Region>,
    /// Any that are left out are as the daemon's configuration has them.
    #[serde(default)]
    #[schema(value_type = MatchParameters)]
    parameters: Overrides,
}

#[derive(Serialize, ToSchema)]
pub struct MatchReply {
    /// When the frame was captured.
    time: f64,
    #[serde(flatten)]
    result: Match,
}

/// Look for an image on the screen
#[utoipa::path(post, path = "/devices/{name}/match", params(DevicePath), request_body = MatchRequest,
    responses((status = 200, description = "Success", body = MatchReply), Failure))]
pub async fn match_image(call: Call, Body(request): Body<MatchRequest>) -> Reply<Json<MatchReply>> {
    let parameters = overridden(&call.settings().matching, request.parameters)?;
    let search = move |view: View| {
        let reference = Reference::new(files::decode(&request.image)?.view())?;
        matching::find(view, &reference, request.region, &parameters)
    };
    let (frame, result) = call.run(move |call, cancel| look(&call, cancel, search)).await?;
    Ok(Json(MatchReply { time: frame.time, result }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OcrRequest {
    region: Option<Region>,
    /// Any that are left out are as the daemon's configuration has them.
    #[serde(default)]
    #[schema(value_type = OcrParameters)]
    parameters: Overrides,
}

#[derive(Serialize, ToSchema)]
pub struct OcrReply {
    /// When the frame was captured.
    time: f64,
    text: String,
}

/// Read the text on the screen
#[utoipa::path(post, path = "/devices/{name}/ocr", params(DevicePath), request_body = OcrRequest,
    responses((status = 200, description = "Success", body = OcrReply), Failure))]
pub async fn ocr(call: Call, Body(request): Body<OcrRequest>) -> Reply<Json<OcrReply>> {
    if let Some(name) =
        ["tesseract_config", "paddle_models"].into_iter().find(|name| request.parameters.contains_key(*name))
    {
        return Err(Error::invalid(format!("{name} can name files, so it is not accepted over HTTP")).into());
    }
    let tesseract = request.parameters.contains_key("engine");
    let mut parameters = overridden(&call.settings().ocr, request.parameters)?;
    parameters.paddle_models.take_if(|_| tesseract);
    let read = move |call: Call, cancel: &Cancel| {
        look(&call, cancel, |view| read_text(view, request.region, &parameters, cancel))
    };
    let (frame, reading) = call.run(read).await?;
    Ok(Json(OcrReply { time: frame.time, text: reading.text }))
}

/// A frame as the card delivered it
#[utoipa::path(get, path = "/devices/{name}/frame", params(DevicePath, FrameRequest),
    responses((status = 200, description = "Success", body = WireFrame), Failure))]
pub async fn frame(call: Call, Options(request): Options<FrameRequest>) -> Reply<Json<WireFrame>> {
    let query = FrameQuery { after: request.after, pick: request.pick.unwrap_or_default() };
    let patience = request.patience_secs.map_or(Ok(VIDEO_PATIENCE), |secs| seconds("patience_secs", secs))?;
    call.run(move |call, cancel| call.pack(call.device.frame(query, patience, cancel)?).map(Json)).await
}

/// Wait for an image to appear, or for the screen to settle
#[utoipa::path(post, path = "/devices/{name}/wait", params(DevicePath), request_body = Wait<WireFrame>,
    responses((status = 200, description = "Success", body = Outcome<WireFrame>), Failure))]
pub async fn wait(call: Call, Body(wait): Body<Wait<WireFrame>>) -> Reply<Json<Outcome<WireFrame>>> {
    call.run(move |call, cancel| {
        let wait = wait.map_frame(|wire| wire.to_frame(wire.data.clone()))?;
        call.device.wait(&wait, cancel)?.map_frame(|decisive| call.pack(decisive)).map(Json)
    })
    .await
}
