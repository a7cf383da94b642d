//! Describing and navigating over HTTP.

use std::collections::HashMap;
use std::sync::Arc;

use axum::{Extension, Json};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tenfoot_core::{Error, Result};
use tenfoot_device::Session;
use tenfoot_device::server::{Body, Call, DevicePath, Failure, Reply, Routes};
use tenfoot_screen::Screen;
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::{Mind, Pilot, USUAL_TIMEOUT_SECS};

const LONGEST_TIMEOUT_SECS: f64 = 600.0;

/// What has been learned of each device, for as long as the daemon runs.
type Minds = Arc<Mutex<HashMap<String, Arc<Mutex<Option<Mind>>>>>>;

pub fn routes() -> Routes {
    let routes = Routes::new()
        .routes(routes!(describe))
        .routes(routes!(goto))
        .routes(routes!(select))
        .routes(routes!(type_text));
    routes.layer(Extension(Minds::default()))
}

#[derive(Serialize, ToSchema)]
pub struct Described {
    #[serde(flatten)]
    screen: Screen,
    /// All of it in a few lines, for a person or a model to read.
    text: String,
}

impl From<Screen> for Described {
    fn from(screen: Screen) -> Self {
        Self { text: screen.to_string(), screen }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct GotoRequest {
    label: String,
    /// 60 if not given, and at most 600.
    timeout_secs: Option<f64>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SelectRequest {
    labels: Vec<String>,
    /// For each label.
    timeout_secs: Option<f64>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct TypeRequest {
    text: String,
    /// Deletes what the field has first.
    #[serde(default)]
    clear: bool,
}

/// A caller who `acts` without a lease has one for the call, so that nobody else's keys come between.
async fn fly(
    call: Call,
    minds: Minds,
    acts: bool,
    timeout_secs: Option<f64>,
    work: impl FnOnce(&mut Pilot) -> Result<Screen> + Send + 'static,
) -> Reply<Json<Described>> {
    call.run(move |call, cancel| {
        let timeout_secs = timeout_secs.unwrap_or(USUAL_TIMEOUT_SECS);
        if timeout_secs > LONGEST_TIMEOUT_SECS {
            return Err(Error::invalid(format!("timeout_secs must be at most {LONGEST_TIMEOUT_SECS}")));
        }
        if acts && !call.has_a_lease() {
            call.device.lease("a caller who is navigating", cancel)?;
        }
        let (settings, shared) =
            (call.settings(), minds.lock().entry(call.opening().into()).or_default().clone());
        // While someone else navigates, a look goes by the saved profile alone.
        let (mut turn, mut own) = (if acts { Some(shared.lock()) } else { shared.try_lock() }, None);
        let mind = match turn.as_deref_mut().unwrap_or(&mut own) {
            Some(mind) => mind,
            unset => unset.insert(Mind::new(&settings, cancel)?),
        };
        let session = Session::new(call.device, Arc::default(), cancel)?;
        work(&mut Pilot::new(&session, mind, timeout_secs, None, cancel)?).map(|screen| Json(screen.into()))
    })
    .await
}

/// What is on the screen, and where the focus is
#[utoipa::path(get, path = "/devices/{name}/describe", params(DevicePath),
    responses((status = 200, description = "Success", body = Described), Failure))]
async fn describe(call: Call, Extension(minds): Extension<Minds>) -> Reply<Json<Described>> {
    fly(call, minds, false, None, |pilot| pilot.describe()).await
}

/// Move the focus to a label
///
/// Answers 422 if it is not there, or is ambiguous.
#[utoipa::path(post, path = "/devices/{name}/goto", request_body = GotoRequest,
    params(DevicePath, ("Tenfoot-Lease" = Option<String>, Header)),
    responses((status = 200, description = "Success", body = Described), Failure))]
async fn goto(
    call: Call,
    Extension(minds): Extension<Minds>,
    Body(request): Body<GotoRequest>,
) -> Reply<Json<Described>> {
    fly(call, minds, true, request.timeout_secs, move |pilot| pilot.goto(&request.label)).await
}

/// Go to each label in turn, and press OK on it
#[utoipa::path(post, path = "/devices/{name}/select", request_body = SelectRequest,
    params(DevicePath, ("Tenfoot-Lease" = Option<String>, Header)),
    responses((status = 200, description = "Success", body = Described), Failure))]
async fn select(
    call: Call,
    Extension(minds): Extension<Minds>,
    Body(request): Body<SelectRequest>,
) -> Reply<Json<Described>> {
    fly(call, minds, true, request.timeout_secs, move |pilot| pilot.select(&request.labels)).await
}

/// Type on the keyboard that is on the screen
#[utoipa::path(post, path = "/devices/{name}/type", request_body = TypeRequest,
    params(DevicePath, ("Tenfoot-Lease" = Option<String>, Header)),
    responses((status = 200, description = "Success", body = Described), Failure))]
async fn type_text(
    call: Call,
    Extension(minds): Extension<Minds>,
    Body(request): Body<TypeRequest>,
) -> Reply<Json<Described>> {
    fly(call, minds, true, None, move |pilot| pilot.type_text(&request.text, request.clear)).await
}
