//! A language model behind Anthropic's Messages API or an OpenAI-compatible one.

mod anthropic;
mod openai;
mod transport;

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tenfoot_core::{Cancel, Error, Result};
use tenfoot_device::variable;

use crate::reply::Reply;
use crate::tools::Definition;

pub const KEY_VARIABLES: [&str; 3] = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY"];

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Api {
    Anthropic,
    Openai,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Usage {
    pub requests: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

impl Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} requests, {} tokens in and {} out",
            self.requests, self.input_tokens, self.output_tokens
        )
    }
}

pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: Result<Value>,
}

/// One reply of the model.
pub struct Turn {
    /// As it is sent back, with whatever the server needs to see again. `None` if it was empty.
    pub message: Option<Value>,
    pub text: String,
    pub calls: Vec<ToolCall>,
    pub is_cut_off: bool,
    pub is_refused: bool,
    /// In and out, if the server counts them.
    pub tokens: Option<(u64, u64)>,
}

pub struct Request<'a> {
    pub system: &'a str,
    pub tools: &'a [Definition],
    pub messages: &'a [Value],
    pub most_tokens: u64,
}

pub struct Llm {
    api: Api,
    model: Option<String>,
    server: transport::Server,
}

impl Llm {
    /// What is not given comes from the variables that the makers' own libraries read.
    pub fn new(api: Option<Api>, model: Option<String>) -> Result<Self> {
        let model = model.or_else(|| variable("TENFOOT_MODEL"));
        let is_set = |names: &[&str]| names.iter().any(|name| variable(name).is_some());
        let has_anthropic = is_set(&["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"]);
        let api = match (api, has_anthropic, is_set(&["OPENAI_API_KEY", "OPENAI_BASE_URL"]), &model) {
            (Some(api), ..) => api,
            (_, true, false, _) => Api::Anthropic,
            (_, false, true, _) => Api::Openai,
            (_, true, true, Some(model)) if model.starts_with("claude") => Api::Anthropic,
            (_, true, true, Some(_)) => Api::Openai,
            (_, true, true, None) => {
                return Err(Error::config(
                    "both APIs are set up in the environment; say which with --api or --model",
                ));
            }
            _ => {
                return Err(Error::config(
                    "no model is set up: set ANTHROPIC_API_KEY, OPENAI_API_KEY or OPENAI_BASE_URL",
                ));
            }
        };
        let server = match api {
            Api::Anthropic => anthropic::server()?,
            Api::Openai => openai::server(model.is_some())?,
        };
        Ok(Self { api, model, server })
    }

    pub(crate) fn ask(&self, request: &Request, waiting: &dyn Fn(&str), cancel: &Cancel) -> Result<Turn> {
        let (model, post) = (self.model.as_deref(), |body| self.server.post(&body, waiting, cancel));
        let turn = match self.api {
            Api::Anthropic => anthropic::turn(&post(anthropic::body(model, request))?),
            Api::Openai => openai::turn(&post(openai::body(model, request))?),
        };
        turn.ok_or_else(|| Error::Llm {
            cause: "its reply is not in the API's form; check the base URL and --api".into(),
        })
    }

    /// The messages that answer a turn's calls, by their ids, and then say `remark`.
    pub(crate) fn answers(&self, replies: &[(String, Reply)], remark: Option<&str>) -> Vec<Value> {
        match self.api {
            Api::Anthropic => anthropic::answers(replies, remark),
            Api::Openai => openai::answers(replies, remark),
        }
    }
}
