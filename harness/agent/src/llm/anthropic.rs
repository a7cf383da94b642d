//! Anthropic's Messages API.

use serde_json::{Value, json};
use tenfoot_core::{Error, Result};
use tenfoot_device::variable;

use super::transport::Server;
use super::{Request, ToolCall, Turn};
use crate::Format;
use crate::reply::Reply;

const USUAL_MODEL: &str = "claude-sonnet-5-6";

pub fn server() -> Result<Server> {
    let key = variable("ANTHROPIC_API_KEY").map(|key| ("x-api-key", key));
    let key = key.or_else(|| {
        variable("ANTHROPIC_AUTH_TOKEN").map(|token| ("authorization", format!("Bearer {token}")))
    });
    let base = variable("ANTHROPIC_BASE_URL").or(key.as_ref().map(|_| "https://api.anthropic.com".into()));
    let base = base.ok_or_else(|| Error::config("set ANTHROPIC_API_KEY"))?;
    let headers = key.into_iter().chain([("anthropic-version", "2023-06-01".into())]).collect();
    Server::new(base.trim_end_matches('/').trim_end_matches("/v1"), "v1/messages", headers)
}

pub fn body(model: Option<&str>, request: &Request) -> Value {
    json!({
        "model": model.unwrap_or(USUAL_MODEL),
        "max_tokens": request.most_tokens,
        "cache_control": {"type": "ephemeral"},
        "system": request.system,
        "tools": request.tools.iter().map(|tool| tool.in_format(Format::Anthropic)).collect::<Vec<_>>(),
        "messages": request.messages,
    })
}

pub fn turn(reply: &Value) -> Option<Turn> {
    // The API refuses to be sent a text with nothing in it.
    let is_blank = |block: &&Value| block["text"].as_str().is_some_and(|text| text.trim().is_empty());
    let mut blocks: Vec<Value> =
        reply["content"].as_array()?.iter().filter(|block| !is_blank(block)).cloned().collect();
    let mut calls = Vec::new();
    for block in blocks.iter_mut().filter(|block| block["type"] == "tool_use") {
        let (id, name) = (block["id"].as_str()?.into(), block["name"].as_str()?.into());
        calls.push(ToolCall { id, name, arguments: Ok(block["input"].clone()) });
        if !block["input"].is_object() {
            block["input"] = json!({});
        }
    }
    let (usage, stop) = (&reply["usage"], &reply["stop_reason"]);
    let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    Some(Turn {
        text: blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
        message: (!blocks.is_empty()).then(|| json!({"role": "assistant", "content": blocks})),
        calls,
        is_cut_off: stop == "max_tokens" || stop == "model_context_window_exceeded",
        is_refused: stop == "refusal",
        tokens: usage["output_tokens"]
            .as_u64()
            .map(|output| (input.iter().filter_map(|name| usage[name].as_u64()).sum(), output)),
    })
}

pub fn answers(replies: &[(String, Reply)], remark: Option<&str>) -> Vec<Value> {
    let text = |text: &str| json!({"type": "text", "text": text});
    let picture = |data| json!({"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": data}});
    let result = |(id, reply): &(String, Reply)| {
        let content: Vec<_> =
            [text(&reply.to_string())].into_iter().chain(reply.jpeg.clone().map(picture)).collect();
        json!({"type": "tool_result", "tool_use_id": id, "is_error": !reply.ok, "content": content})
    };
    vec![
        json!({"role": "user", "content": replies.iter().map(result).chain(remark.map(text)).collect::<Vec<_>>()}),
    ]
}
