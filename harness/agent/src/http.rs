//! The tools over plain HTTP, for programs that run a model themselves.

use std::sync::Arc;

use axum::extract::Path;
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tenfoot_device::server::{Body, Call, DevicePath, Failure, Options, Reply, Routes};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use crate::{Desk, Format, reply, schemas};

pub fn routes(desk: Arc<Desk>) -> Routes {
    Routes::new().routes(routes!(tools)).routes(routes!(use_tool)).layer(Extension(desk))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct Listing {
    #[param(inline)]
    format: Option<Format>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct Caller {
    /// Any name, to tell agents apart.
    agent: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct Named {
    tool: String,
}

#[derive(Serialize, ToSchema)]
struct ToolResult {
    /// All but the picture, for the model to read.
    text: String,
    #[serde(flatten)]
    parts: reply::Reply,
}

/// The tools for language models, as function-calling schemas
#[utoipa::path(get, path = "/tools", params(Listing),
    responses((status = 200, description = "Success", body = Vec<Object>), Failure))]
async fn tools(Options(listing): Options<Listing>) -> Json<Vec<Value>> {
    Json(schemas(listing.format.unwrap_or_default()))
}

/// Use a tool
///
/// The body is its arguments. The first call takes the lease, until `release` or two minutes of silence.
#[utoipa::path(post, path = "/devices/{name}/tools/{tool}", request_body = Object,
    params(DevicePath, Named, Caller),
    responses((status = 200, description = "Success", body = ToolResult), Failure))]
async fn use_tool(
    call: Call,
    Path(Named { tool }): Path<Named>,
    Options(caller): Options<Caller>,
    Extension(desk): Extension<Arc<Desk>>,
    Body(arguments): Body<Value>,
) -> Reply<Json<ToolResult>> {
    let agent = caller.agent.unwrap_or_default();
    let parts = call
        .run(move |call, cancel| desk.call(Some(call.device.name()), &agent, &tool, arguments, cancel))
        .await?;
    Ok(Json(ToolResult { text: parts.to_string(), parts }))
}
