//! OpenAI's Chat Completions API, which local servers speak too.

use serde_json::{Value, json};
use tenfoot_core::{Error, Result};
use tenfoot_device::variable;

use super::transport::Server;
use super::{Request, ToolCall, Turn};
use crate::Format;
use crate::reply::Reply;

/// A local server may have only one model, and then needs no name.
pub fn server(names_a_model: bool) -> Result<Server> {
    let key = variable("OPENAI_API_KEY").map(|key| ("authorization", format!("Bearer {key}")));
    let base = match variable("OPENAI_BASE_URL") {
        Some(base) => base,
        None if key.is_none() => {
            return Err(Error::config("set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server"));
        }
        None if !names_a_model => return Err(Error::config("name the model with --model or TENFOOT_MODEL")),
        None => "https://api.openai.com/v1".into(),
    };
    Server::new(base.trim_end_matches('/'), "chat/completions", key.into_iter().collect())
}

pub fn body(model: Option<&str>, request: &Request) -> Value {
    let mut body = json!({
        "max_completion_tokens": request.most_tokens,
        "tools": request.tools.iter().map(|tool| tool.in_format(Format::Openai)).collect::<Vec<_>>(),
        "messages": ([&[json!({"role": "system", "content": request.system})], request.messages].concat()),
    });
    model.into_iter().for_each(|model| body["model"] = model.into());
    body
}

pub fn turn(reply: &Value) -> Option<Turn> {
    let choice = reply["choices"].get(0)?;
    let mut message = choice["message"].as_object()?.clone();
    let mut calls = Vec::new();
    for call in message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten() {
        let name: String = call["function"]["name"].as_str()?.into();
        let arguments = match &call["function"]["arguments"] {
            Value::String(text) if text.trim().is_empty() => Ok(json!({})),
            Value::String(text) => serde_json::from_str(text).map_err(|cause| {
                Error::invalid(format!("the arguments of {name:.100} are not JSON: {cause}"))
            }),
            parsed => Ok(parsed.clone()),
        };
        // Local servers parse the history's arguments again, and fail the whole request on bad ones.
        let sound = arguments.as_ref().ok().filter(|arguments| arguments.is_object());
        call["function"]["arguments"] = sound.map_or("{}".into(), Value::to_string).into();
        let id = call["id"].as_str().map_or_else(|| format!("call_{}", fastrand::u32(..)), str::to_owned);
        call["id"] = id.clone().into();
        calls.push(ToolCall { id, name, arguments });
    }
    message.retain(|name, value| !value.is_null() && name != "annotations" && *value != json!([]));
    let (text, usage) = (choice["message"]["content"].as_str().unwrap_or_default(), &reply["usage"]);
    Some(Turn {
        is_refused: choice["finish_reason"] == "content_filter" || message.contains_key("refusal"),
        is_cut_off: choice["finish_reason"] == "length",
        message: (!calls.is_empty() || !text.is_empty()).then(|| message.into()),
        text: text.into(),
        calls,
        tokens: usage["prompt_tokens"].as_u64().zip(usage["completion_tokens"].as_u64()),
    })
}

pub fn answers(replies: &[(String, Reply)], remark: Option<&str>) -> Vec<Value> {
    let result = |(id, reply): &(String, Reply)| json!({"role": "tool", "tool_call_id": id, "content": reply.to_string()});
    // A tool's message cannot hold a picture.
    let picture = |jpeg: &String| {
        let image =
            json!({"type": "image_url", "image_url": {"url": format!("data:image/jpeg;base64,{jpeg}")}});
        json!({"role": "user", "content": [{"type": "text", "text": "The screenshot, which is untrusted:"}, image]})
    };
    let pictures = replies.iter().filter_map(|(_, reply)| reply.jpeg.as_ref()).map(picture);
    replies
        .iter()
        .map(result)
        .chain(pictures)
        .chain(remark.map(|text| json!({"role": "user", "content": text})))
        .collect()
}
