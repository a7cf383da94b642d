//! Posts JSON, and tries again by the rules of both makers' own libraries.

use std::time::Duration;

use serde_json::Value;
use tenfoot_core::{Cancel, Error, Result};
use tenfoot_device::system_tls;
use ureq::http::{HeaderMap, HeaderValue, Uri};

const MOST_RETRIES: i32 = 5;
const FIRST_PAUSE_SECS: f64 = 0.5;
const LONGEST_PAUSE_SECS: f64 = 8.0;

#[derive(Clone)]
pub struct Server {
    client: ureq::Agent,
    url: Uri,
    headers: Vec<(&'static str, HeaderValue)>,
}

struct Setback {
    cause: String,
    may_pass: bool,
    pause_secs: Option<f64>,
}

impl Server {
    pub fn new(base: &str, path: &str, headers: Vec<(&'static str, String)>) -> Result<Self> {
        let url = format!("{}/{path}", base.trim())
            .parse()
            .ok()
            .filter(|url: &Uri| matches!(url.scheme_str(), Some("http" | "https")));
        let header = |(name, value): (&'static str, String)| {
            Ok((
                name,
                value
                    .trim()
                    .parse()
                    .map_err(|_| Error::config("the API key has a character that no key has"))?,
            ))
        };
        let config = ureq::Agent::config_builder()
            .tls_config(system_tls())
            .http_status_as_error(false)
            // The key must not follow one to another host.
            .max_redirects(0)
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_global(Some(Duration::from_secs(600)));
        Ok(Self {
            client: config.build().new_agent(),
            url: url.ok_or_else(|| Error::config("the base URL must be like http://localhost:8080/v1"))?,
            headers: headers.into_iter().map(header).collect::<Result<_>>()?,
        })
    }

    /// `waiting` is told why there is a pause.
    pub fn post(&self, body: &Value, waiting: &dyn Fn(&str), cancel: &Cancel) -> Result<Value> {
        let mut retries = 0;
        loop {
            let (server, body) = (self.clone(), body.to_string());
            // A thread can be left behind, and a blocking request cannot be interrupted.
            let request = std::thread::spawn(move || server.once(body));
            while !request.is_finished() {
                cancel.sleep(Duration::from_millis(5))?;
            }
            let setback = match request.join().map_err(|_| Error::internal("a request panicked"))? {
                Ok(reply) => return Ok(reply),
                Err(setback) if setback.may_pass && retries < MOST_RETRIES => setback,
                Err(setback) => return Err(Error::Llm { cause: setback.cause }),
            };
            let usual = (FIRST_PAUSE_SECS * 2f64.powi(retries)).min(LONGEST_PAUSE_SECS)
                * (1.0 - 0.25 * fastrand::f64());
            let pause = setback.pause_secs.unwrap_or(usual);
            waiting(&format!("{}; trying again in {pause:.1} s", setback.cause));
            cancel.sleep(tenfoot_core::seconds("retry-after", pause)?)?;
            retries += 1;
        }
    }

    fn once(&self, body: String) -> Result<Value, Setback> {
        let broken = |cause: &dyn std::fmt::Display| Setback {
            cause: format!("{}: {cause}", self.url.host().unwrap_or_default()),
            may_pass: true,
            pause_secs: None,
        };
        let request = self.client.post(&self.url).content_type("application/json");
        let request =
            self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let (head, mut body) = request.send(body).map_err(|cause| broken(&cause))?.into_parts();
        let text = body.read_to_string().map_err(|cause| broken(&cause))?;
        let parsed = serde_json::from_str::<Value>(&text);
        if head.status.is_success() {
            return parsed.map_err(|cause| broken(&format!("its reply is not whole JSON: {cause}")));
        }
        let error = parsed.map_or_default(|reply| reply["error"].clone());
        let may_pass = match head.headers.get("x-should-retry") {
            Some(advice) => advice == "true",
            None => {
                matches!(head.status.as_u16(), 408 | 409 | 429 | 500..)
                    && error["code"] != "insufficient_quota"
            }
        };
        let message = self.without_keys(error["message"].as_str().unwrap_or(&text));
        Err(Setback {
            cause: format!("it answered {}: {message:.300}", head.status.as_u16()),
            may_pass,
            pause_secs: pause(&head.headers),
        })
    }

    /// Servers quote the key that they refuse.
    fn without_keys(&self, message: &str) -> String {
        let keys = self.headers.iter().filter_map(|(_, value)| value.to_str().ok()?.rsplit(' ').next());
        keys.filter(|key| key.len() >= 8).fold(message.into(), |message, key| message.replace(key, "***"))
    }
}

fn pause(headers: &HeaderMap) -> Option<f64> {
    let text = |name| headers.get(name)?.to_str().ok();
    let until = |date| {
        Some(
            jiff::fmt::rfc2822::parse(date)
                .ok()?
                .timestamp()
                .duration_since(jiff::Timestamp::now())
                .as_secs_f64(),
        )
    };
    let exact = text("retry-after-ms").and_then(|millis| Some(millis.parse::<f64>().ok()? / 1000.0));
    exact
        .or_else(|| text("retry-after").and_then(|value| value.parse().ok().or_else(|| until(value))))
        .filter(|secs| *secs > 0.0)
}
