//! The port over HTTP. Nothing that a caller sends names a file, a pipeline or a command.

mod call;
mod control;
mod keys;
mod live;
mod loan;
mod looking;
mod status;

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::routing::get;
use axum::{Json, Router};
use tenfoot_core::{Error, NameKind, Result};
use tokio::sync::Semaphore;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use call::{Body, Call, DevicePath, Failure, Options, Reply, blocking};
pub use loan::Loan;

use crate::config::Settings;
use crate::local::Local;
use crate::shared_memory::Writer;
use crate::wire::{API, ErrorBody};
use crate::{Device, Hardware};

/// Room for a 4K reference image and a 4K frame, in base64.
const MOST_BODY_BYTES: usize = 128 << 20;

enum Source {
    Hardware(Arc<Hardware>),
    Lent(Arc<dyn Device>),
}

impl Source {
    /// The device, for a caller who shows this token.
    fn handle(&self, token: Option<String>) -> (Arc<dyn Device>, Option<Arc<Local>>) {
        match self {
            Self::Lent(device) => (device.clone(), None),
            Self::Hardware(hardware) => {
                let local = Arc::new(Local::new(hardware.clone(), token));
                (local.clone(), Some(local))
            }
        }
    }
}

struct Served {
    source: Source,
    settings: Settings,
    memory: Writer,
}

/// Routes that another crate adds.
pub type Routes = OpenApiRouter<Arc<Rig>>;

pub struct Rig {
    devices: BTreeMap<String, Arc<Served>>,
    /// Matching, reading and encoding take turns, so that a burst cannot starve the capture.
    processors: Arc<Semaphore>,
}

impl Rig {
    /// A handle with no lease.
    pub fn device(&self, name: &str) -> Result<Arc<dyn Device>> {
        Ok(self.served(name)?.source.handle(None).0)
    }

    fn served(&self, name: &str) -> Result<&Arc<Served>> {
        self.devices.get(name).ok_or_else(|| Error::unknown(NameKind::Device, name, self.devices.keys()))
    }
}

#[derive(OpenApi)]
#[openapi(
    info(title = "Tenfoot", description = "Press keys on set-top boxes, and look at their screens."),
    components(schemas(ErrorBody)),
    security((), ("token" = [])),
)]
struct Api;

pub fn router(devices: &[(Arc<Hardware>, Settings)], more: Routes) -> Result<Router> {
    let source = |(hardware, settings): &(Arc<Hardware>, Settings)| {
        (Source::Hardware(hardware.clone()), settings.clone())
    };
    serving(devices.iter().map(source).collect(), more)
}

fn serving(devices: Vec<(Source, Settings)>, more: Routes) -> Result<Router> {
    let serve = |(source, settings): (Source, Settings)| {
        Ok((
            source.handle(None).0.name().into(),
            Arc::new(Served { source, settings, memory: Writer::new()? }),
        ))
    };
    let processors = std::thread::available_parallelism().map_or(1, usize::from);
    let rig = Rig {
        devices: devices.into_iter().map(serve).collect::<Result<_>>()?,
        processors: Semaphore::new(processors).into(),
    };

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
        .routes(routes!(keys::lease, keys::release))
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
        .routes(routes!(looking::wait));
    let (router, mut document) =
        OpenApiRouter::with_openapi(Api::openapi()).nest(API, routes).split_for_parts();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", bearer);

    Ok(router
        .route(&format!("{API}/openapi.json"), get(move || std::future::ready(Json(document.clone()))))
        .fallback(call::no_such_path)
        .layer(DefaultBodyLimit::max(MOST_BODY_BYTES))
        .with_state(Arc::new(rig)))
}
