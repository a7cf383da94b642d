//! The pages' own files, which are in the binary.

use axum::Router;
use axum::extract::Path;
use axum::http::{HeaderName, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use include_dir::{Dir, include_dir};
use tenfoot_device::server::{Failure, Reply};
use tenfoot_pack::results::report;

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/web");
const POLICY: &str = "default-src 'self'; img-src 'self' blob:; base-uri 'none'; frame-ancestors 'none'";

/// They hold nothing of the rig's, and a browser needs them to ask for the token.
pub fn is_public(path: &str) -> bool {
    path == "/" || path.starts_with("/web/")
}

pub fn router() -> Router {
    Router::new().route("/", get(|| asset(Path("index.html".into())))).route("/web/{name}", get(asset))
}

async fn asset(Path(name): Path<String>) -> Reply<Response> {
    let text = match name.as_str() {
        "theme.css" => Some(report::THEME),
        "dom.js" => Some(report::HELPERS),
        name => FILES.get_file(name).and_then(|file| file.contents_utf8()),
    };
    let kind = match name.rsplit('.').next() {
        Some("js") => "text/javascript",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        _ => "text/html",
    };
    let headers: [(HeaderName, _); 3] = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    Ok((headers, text.ok_or_else(|| Failure::not_found("there is no such file"))?).into_response())
}
