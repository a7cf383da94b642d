//! What every handler needs: the device, the body, a thread to block on, and errors as responses.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tenfoot_core::{Cancel, Error, Frame, NameKind, Result, catch_panic};
use tokio::sync::Semaphore;
use utoipa::openapi::{self, Content, Ref, RefOr, ResponseBuilder};
use utoipa::{IntoParams, IntoResponses};

use super::rig::{Rig, Served};
use crate::Device;
use crate::config::Settings;
use crate::local::Local;
use crate::wire::{API, ErrorBody, LEASE_HEADER, MEMORY_HEADER, WireFrame};

pub type Reply<T> = Result<T, Failure>;

/// An error on its way to the caller.
pub struct Failure(StatusCode, Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match &error {
            Error::Unknown(unknown) if unknown.what == NameKind::Device => StatusCode::NOT_FOUND,
            Error::Unknown(_) | Error::Invalid { .. } | Error::Unsupported { .. } | Error::Ocr { .. } => {
                StatusCode::BAD_REQUEST
            }
            Error::Navigation { .. } => StatusCode::UNPROCESSABLE_ENTITY,
            Error::Unauthorized => StatusCode::UNAUTHORIZED,
            Error::Forbidden { .. } => StatusCode::FORBIDDEN,
            Error::Busy { .. }
            | Error::LeaseEnded { .. }
            | Error::NoDevice { .. }
            | Error::NoAudio { .. } => StatusCode::CONFLICT,
            Error::Remote { .. }
            | Error::Power { .. }
            | Error::Daemon { .. }
            | Error::Llm { .. }
            | Error::Lab { .. } => StatusCode::BAD_GATEWAY,
            Error::NoVideo { .. } | Error::Cancelled => StatusCode::SERVICE_UNAVAILABLE,
            Error::Config { .. } | Error::File { .. } | Error::Internal { .. } => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
        };
        Self(status, error)
    }
}

impl Failure {
    pub fn not_found(what: impl std::fmt::Display) -> Self {
        Self(StatusCode::NOT_FOUND, Error::invalid(what))
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Self(status, detail) = self;
        if status.is_server_error() {
            tracing::warn!(status = status.as_u16(), error = %detail, "a request failed");
        }
        let challenge =
            (status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (status, challenge, Json(ErrorBody { error: detail.to_string(), detail })).into_response()
    }
}

impl IntoResponses for Failure {
    fn responses() -> BTreeMap<String, RefOr<openapi::Response>> {
        let content = Content::new(Some(Ref::from_schema_name("ErrorBody")));
        let response = ResponseBuilder::new().description("Failure").content("application/json", content);
        [("default".into(), response.build().into())].into()
    }
}

pub async fn no_such_path() -> Failure {
    Failure::not_found(format!("no such path; {API}/openapi.json lists them"))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct DevicePath {
    /// The device's name in the configuration.
    name: String,
}

/// The device in the path, as this caller may use it.
pub struct Call {
    pub(super) served: Arc<Served>,
    pub device: Arc<dyn Device>,
    /// The same handle, unless the device is lent, and so under its lender's lease.
    pub(super) local: Option<Arc<Local>>,
    shares_memory: bool,
    processors: Arc<Semaphore>,
}

impl FromRequestParts<Arc<Rig>> for Call {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, rig: &Arc<Rig>) -> Reply<Self> {
        let Path(DevicePath { name }) = Path::from_request_parts(parts, rig).await.map_err(Error::invalid)?;
        let served = rig.served(&name)?;
        let header = |name| parts.headers.get(name).and_then(|value| value.to_str().ok());
        let (device, local) = served.source.handle(header(LEASE_HEADER).map(str::to_owned));
        Ok(Self {
            served: served.clone(),
            device,
            local,
            shares_memory: header(MEMORY_HEADER) == Some(&served.memory.address.id),
            processors: rig.processors.clone(),
        })
    }
}

/// Runs blocking work, which is cancelled if the caller hangs up.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static,
) -> Reply<T> {
    let connected = Arc::new(());
    let caller = Arc::downgrade(&connected);
    let cancel = Cancel::when(move || caller.strong_count() == 0);
    let done = tokio::task::spawn_blocking(move || catch_panic(|| work(&cancel))).await;
    Ok(done.map_err(Error::internal)??)
}

impl Call {
    pub async fn run<T: Send + 'static>(
        self,
        work: impl FnOnce(Self, &Cancel) -> Result<T> + Send + 'static,
    ) -> Reply<T> {
        blocking(move |cancel| work(self, cancel)).await
    }

    pub fn has_a_lease(&self) -> bool {
        self.local.as_ref().is_none_or(|local| local.token().is_some())
    }

    pub fn settings(&self) -> Settings {
        self.served.settings.read().clone()
    }

    /// It changes when a reload opens the device again.
    pub fn opening(&self) -> &str {
        &self.served.memory.address.id
    }

    /// Waits for a free processor; only for use inside `run`.
    pub fn compute<T>(&self, cancel: &Cancel, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let _turn = tokio::runtime::Handle::current().block_on(self.processors.acquire());
        cancel.check()?;
        work()
    }

    pub(super) fn pack(&self, frame: Frame) -> Result<WireFrame> {
        let ticket = self.shares_memory.then(|| self.served.memory.write(frame.picture())).transpose()?;
        Ok(WireFrame::new(&frame, ticket))
    }
}

/// A JSON body, whatever its `Content-Type`, so that a plain `curl -d` works. None at all counts as `{}`.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> Reply<Self> {
        let bytes = Bytes::from_request(request, state).await;
        let bytes = bytes.map_err(|refusal| Failure(refusal.status(), Error::invalid(refusal)))?;
        let parsed = serde_json::from_slice(if bytes.is_empty() { b"{}" } else { &bytes });
        Ok(Self(parsed.map_err(|cause| Error::invalid(format!("the JSON body: {cause:.300}")))?))
    }
}

pub struct Options<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Options<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Reply<Self> {
        Ok(Self(Query::try_from_uri(&parts.uri).map_err(Error::invalid)?.0))
    }
}
