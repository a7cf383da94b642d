//! Keeps out web pages that a tester happens to visit, and strangers on the network.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;
use tenfoot_core::{Error, Result};
use tenfoot_device::random_token;
use tenfoot_device::server::Failure;

use crate::web;

/// A browser shows the token here, since pictures and video cannot be fetched with a header.
const SIGN_IN: &str = "/sign-in";

pub struct Guard {
    loopback: bool,
    token: Option<String>,
    /// What a browser gets for the token. A cookie goes to every port of a host, so it is not the token itself.
    cookie: String,
}

impl Guard {
    pub fn new(listening: SocketAddr, token: Option<String>) -> Result<Self> {
        let (address, port) = (listening.ip(), listening.port());
        let (loopback, token) = (address.is_loopback(), token.filter(|token| !token.is_empty()));
        if !loopback && token.is_none() {
            return Err(Error::config(format!(
                "anyone on the network could reach {address}, so it needs a token: set TENFOOT_TOKEN, or pass --token-file"
            )));
        }
        Ok(Self { loopback, token, cookie: format!("tenfoot-{port}={}", random_token()?) })
    }

    fn admit(&self, path: &str, headers: &HeaderMap) -> Result<()> {
        let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let forbid = |reason: &str| Err(Error::Forbidden { reason: reason.into() });
        let host = text(header::HOST.as_str()).unwrap_or_default();
        // A page can point its own name at 127.0.0.1. On other addresses the token stops that.
        if self.loopback && !is_loopback(host) {
            return forbid("the Host header must be localhost or a loopback address");
        }
        let foreign =
            |origin: &str| origin.split_once("://").is_none_or(|(_, site)| !site.eq_ignore_ascii_case(host));
        // An <img> on another site sends no Origin, but browsers mark it all the same.
        let embedded = matches!(text("sec-fetch-site"), Some("cross-site" | "same-site"))
            && text("sec-fetch-dest") != Some("document");
        if embedded || text(header::ORIGIN.as_str()).is_some_and(foreign) {
            return forbid("the request comes from another site's page");
        }
        let Some(token) = self.token.as_ref().filter(|_| !web::is_public(path)) else { return Ok(()) };
        let mut cookies = text(header::COOKIE.as_str()).unwrap_or_default().split(';');
        if cookies.any(|cookie| cookie.trim().as_bytes().ct_eq(self.cookie.as_bytes()).into()) {
            return Ok(());
        }
        match text(header::AUTHORIZATION.as_str()).and_then(|value| value.split_once(' ')) {
            Some((scheme, shown))
                if scheme.eq_ignore_ascii_case("bearer")
                    && shown.as_bytes().ct_eq(token.as_bytes()).into() =>
            {
                Ok(())
            }
            _ => Err(Error::Unauthorized),
        }
    }
}

fn is_loopback(host: &str) -> bool {
    let Some(authority) = host.parse::<Authority>().ok().filter(|_| !host.contains('@')) else {
        return false;
    };
    let name = authority.host().trim_matches(['[', ']']);
    name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

pub async fn check(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    guard.admit(request.uri().path(), request.headers())?;
    if request.uri().path() == SIGN_IN {
        return Ok([(header::SET_COOKIE, format!("{}; Path=/; HttpOnly; SameSite=Strict", guard.cookie))]
            .into_response());
    }
    Ok(([(header::X_CONTENT_TYPE_OPTIONS, "nosniff")], next.run(request).await).into_response())
}
