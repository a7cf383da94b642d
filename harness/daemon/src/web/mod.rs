//! The web pages, and the routes that give them the pack and its results.

mod assets;
mod images;
mod lab;
mod models;
mod pages;
mod results;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::Extension;
use axum::extract::Request;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use tenfoot_core::{Error, Result};
use tenfoot_device::Selection;
use tenfoot_device::server::{Failure, Reply, Routes};
use tenfoot_lab::Lab;
use tenfoot_pack::images::inside;
use tower_http::services::ServeFile;
use utoipa_axum::routes;

pub use assets::{is_public, router};

/// What the daemon may read and write for its pages.
pub struct Site {
    /// `None` if it was started outside any.
    pub pack: Option<PathBuf>,
    pub results: PathBuf,
    pub python: PathBuf,
    pub selection: Selection,
    pub lab: Option<Arc<Lab>>,
    /// That of the daemon's own socket.
    pub url: String,
}

pub type OnSite = Extension<Arc<Site>>;

impl Site {
    fn pack(&self) -> Result<&Path> {
        self.pack.as_deref().ok_or_else(|| {
            Error::invalid("the daemon was started outside a test pack; `tenfoot init` makes one")
        })
    }

    fn in_pack(&self, relative: &str) -> Result<PathBuf> {
        inside(self.pack()?, relative)
    }
}

pub fn routes(site: Arc<Site>) -> Routes {
    Routes::new()
        .routes(routes!(results::list))
        .routes(routes!(results::csv))
        .routes(routes!(results::choices))
        .routes(routes!(results::causes))
        .routes(routes!(results::history))
        .routes(routes!(results::measurements))
        .routes(routes!(results::evidence))
        .routes(routes!(lab::status))
        .routes(routes!(lab::picture))
        .routes(routes!(crate::metrics::metrics))
        .routes(routes!(images::picture, images::save))
        .routes(routes!(images::broken, images::accept))
        .routes(routes!(pages::screenshots))
        .routes(routes!(pages::look))
        .routes(routes!(models::list))
        .routes(routes!(models::model))
        .routes(routes!(models::diff))
        .routes(routes!(models::accept))
        .routes(routes!(models::test))
        .layer(Extension(site))
}

/// Tests can write any file beside their evidence, so only these kinds are served, and none that a browser would run.
async fn file(path: PathBuf, has_text: bool, request: Request) -> Reply<Response> {
    let kind = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("png") => "image/png",
        Some("jpg" | "jpeg") => "image/jpeg",
        Some("webp") => "image/webp",
        Some("bmp") => "image/bmp",
        Some("webm") => "video/webm",
        Some("txt" | "jsonl") if has_text => "text/plain; charset=utf-8",
        _ => return Err(Failure::not_found("no file of that kind is served")),
    };
    if !path.is_file() {
        return Err(Failure::not_found("there is no such file"));
    }
    let response = ServeFile::new(path).try_call(request).await.map_err(Error::internal)?;
    Ok((
        [(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "no-cache")],
        response.map(axum::body::Body::new),
    )
        .into_response())
}
