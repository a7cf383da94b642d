//! The tools over the Model Context Protocol, on standard input and output or over HTTP.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::extract::Query;
use axum::http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tenfoot_core::{Cancel, Error, NameKind, Result, catch_panic};

use crate::Desk;
use crate::reply::Reply;
use crate::tools::served;

const ONLY_LOOKING: [&str; 4] = ["look", "screenshot", "wait_for", "assert"];

struct Server {
    desk: Arc<Desk>,
    /// Protocols before 2026-07-28 have sessions, whose end also ends the lease.
    session: OnceLock<String>,
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(session) = self.session.take() {
            let desk = self.desk.clone();
            std::thread::spawn(move || desk.release(&session));
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("tenfoot", env!("CARGO_PKG_VERSION")))
            .with_instructions(include_str!("prompts/tools.txt"))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = served().into_iter().map(|tool| {
            let hints = ToolAnnotations::new().read_only(ONLY_LOOKING.contains(&tool.name.as_str()));
            Tool::new(tool.name, tool.description, tool.schema).annotate(hints)
        });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let http = context.extensions.get::<Parts>();
        let query = http.and_then(|parts| Query::<HashMap<String, String>>::try_from_uri(&parts.uri).ok());
        let Query(mut query) = query.unwrap_or_default();
        let session = http.and_then(|parts| parts.headers.get("mcp-session-id")?.to_str().ok());
        let agent = match session {
            Some(session) => self.session.get_or_init(|| session.into()).clone(),
            None => {
                query.remove("agent").or(context.client_info().map(|client| client.name)).unwrap_or_default()
            }
        };
        let (desk, cancel) = (self.desk.clone(), Cancel::when(move || context.ct.is_cancelled()));
        let arguments = request.arguments.unwrap_or_default().into();
        let call = move || {
            catch_panic(|| {
                desk.call(query.get("device").map(String::as_str), &agent, &request.name, arguments, &cancel)
            })
        };
        let reply = match tokio::task::spawn_blocking(call).await.map_err(Error::internal).flatten() {
            Ok(reply) => reply,
            // Of all the errors, only this one is the protocol's. The model is told of the others.
            Err(Error::Unknown(unknown)) if unknown.what == NameKind::Tool => {
                return Err(ErrorData::invalid_params(unknown.to_string(), None));
            }
            Err(error) => Reply::failed(error),
        };
        let picture = reply.jpeg.iter().map(|jpeg| ContentBlock::image(jpeg, "image/jpeg"));
        let content = [ContentBlock::text(reply.to_string())].into_iter().chain(picture).collect();
        Ok(if reply.ok { CallToolResult::success(content) } else { CallToolResult::error(content) }.into())
    }
}

/// Serves until the client closes its end.
pub fn on_stdio(desk: Arc<Desk>, stop: &Cancel) -> Result<()> {
    let runtime = tokio::runtime::Runtime::new().map_err(Error::internal)?;
    let server = Server { desk: desk.clone(), session: OnceLock::new() };
    let serving = runtime.spawn(async {
        let running = server.serve(rmcp::transport::stdio()).await.map_err(Error::invalid)?;
        running.waiting().await.map(drop).map_err(Error::internal)
    });
    while !serving.is_finished() && stop.sleep(Duration::from_millis(50)).is_ok() {}
    let result =
        if serving.is_finished() { runtime.block_on(serving).map_err(Error::internal)? } else { Ok(()) };
    runtime.shutdown_timeout(Duration::from_secs(2));
    desk.release_idle(Duration::ZERO);
    result
}

/// The daemon checks `Host` and `Origin` itself, for every path.
pub fn router(desk: Arc<Desk>) -> axum::Router {
    let server = move || Ok(Server { desk: desk.clone(), session: OnceLock::new() });
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
    let service = StreamableHttpService::new(server, Arc::new(LocalSessionManager::default()), config);
    axum::Router::new().route_service("/mcp", service)
}
