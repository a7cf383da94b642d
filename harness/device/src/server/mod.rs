//! The port over HTTP. Nothing that a caller sends names a file, a pipeline or a command.

mod call;
mod control;
mod keys;
mod leases;
mod live;
mod loan;
mod looking;
mod playback;
mod queue;
mod rig;
mod status;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::routing::get;
use axum::{Json, Router};
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use call::{Body, Call, DevicePath, Failure, Options, Reply, blocking};
pub use loan::Loan;
pub use rig::Rig;

use crate::wire::{API, ErrorBody};

/// Room for a 4K reference image and a 4K frame, in base64.
const MOST_BODY_BYTES: usize = 128 << 20;

/// Routes that another crate adds.
pub type Routes = OpenApiRouter<Arc<Rig>>;

#[derive(OpenApi)]
#[openapi(
    info(title = "Tenfoot", description = "Press keys on set-top boxes, and look at their screens."),
    components(schemas(ErrorBody)),
    security((), ("token" = [])),
)]
struct Api;

pub fn router(rig: Arc<Rig>, more: Routes) -> Router {
    let routes = more
        .routes(routes!(status::health))
        .routes(routes!(status::devices))
        .routes(routes!(status::device))
        .routes(routes!(status::remote))
        .routes(routes!(status::events))
        .routes(routes!(status::demo))
        .routes(routes!(keys::press))
        .routes(routes!(keys::keydown))
        .routes(routes!(keys::keyup))
        .routes(routes!(leases::lease, leases::release))
        .routes(routes!(leases::book))
        .routes(routes!(control::power, control::switch))
        .routes(routes!(control::gesture))
        .routes(routes!(control::apps))
        .routes(routes!(control::launch))
        .routes(routes!(looking::screenshot_png))
        .routes(routes!(looking::screenshot_jpg))
        .routes(routes!(live::live))
        .routes(routes!(looking::match_image))
        .routes(routes!(looking::ocr))
        .routes(routes!(looking::frame))
        .routes(routes!(playback::glimpses))
        .routes(routes!(playback::sound))
        .routes(routes!(looking::wait));
    let (router, mut document) =
        OpenApiRouter::with_openapi(Api::openapi()).nest(API, routes).split_for_parts();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", bearer);

    router
        .route(&format!("{API}/openapi.json"), get(move || std::future::ready(Json(document.clone()))))
        .fallback(call::no_such_path)
        .layer(DefaultBodyLimit::max(MOST_BODY_BYTES))
        .with_state(rig)
}
