//! One request at a time to a small device's web server.

use std::io::Read;

use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::HeaderMap;
use reqwest::{Method, StatusCode, header, redirect};

use crate::net::{Address, UNREACHABLE};
use crate::{Fault, TIMEOUT};

const LONGEST_ANSWER: u64 = 4 << 20;

pub struct Http {
    address: Address,
    client: Option<Client>,
}

pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: String,
}

impl Answer {
    /// Null if the body is not JSON.
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }
}

impl Http {
    pub fn new(address: Address) -> Self {
        Self { address, client: None }
    }

    pub fn get(&mut self, path: &str) -> Result<Answer, Fault> {
        self.send(Method::GET, path, |request| request)
    }

    pub fn post(&mut self, path: &str, form: String) -> Result<Answer, Fault> {
        self.send(Method::POST, path, |request| {
            let request = request.header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
            request.header(header::CONTENT_LENGTH, form.len()).body(form)
        })
    }

    pub fn send(
        &mut self,
        method: Method,
        path: &str,
        complete: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Answer, Fault> {
        let client = match &mut self.client {
            Some(client) => client,
            unset => {
                // An idle connection may have died with a reboot, and a keypress cannot be retried.
                let builder =
                    Client::builder().no_proxy().pool_max_idle_per_host(0).redirect(redirect::Policy::none());
                unset.insert(builder.connect_timeout(TIMEOUT * 4 / 5).build().map_err(Fault::peer)?)
            }
        };
        let request = client.request(method, format!("http://{}{path}", self.address)).timeout(TIMEOUT);
        let response = complete(request).send().map_err(|error| {
            // The URL may hold a password.
            let error = error.without_url();
            let causes =
                std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
            let cause = causes.last().unwrap_or(&error);
            match error.is_connect() {
                true => Fault::Peer(format!("cannot connect to {}: {cause}. {UNREACHABLE}", self.address)),
                false => Fault::in_doubt(format!("no answer from {}: {cause}", self.address)),
            }
        })?;
        let (status, headers, mut body) = (response.status(), response.headers().clone(), Vec::new());
        let cut_short = |_| Fault::in_doubt(format!("the answer from {} was cut short", self.address));
        response.take(LONGEST_ANSWER).read_to_end(&mut body).map_err(cut_short)?;
        Ok(Answer { status, headers, body: String::from_utf8_lossy_owned(body) })
    }
}

/// Text as one part of a path or of a query.
pub fn escaped(text: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'_').remove(b'-');
    percent_encoding::utf8_percent_encode(text, RESERVED).to_string()
}
