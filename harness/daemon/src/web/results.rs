//! Stored results, and their evidence.

use std::collections::BTreeMap;

use axum::extract::{Path, Request};
use axum::http::header;
use axum::response::{Html, IntoResponse, Response};
use axum::{Extension, Json};
use serde::Serialize;
use tenfoot_core::Result;
use tenfoot_device::server::{Failure, Options, Reply, blocking};
use tenfoot_pack::images::inside;
use tenfoot_pack::results::{Build, Cause, Choices, Distribution, Filter, Row, Store, export, report};
use utoipa::ToSchema;

use super::OnSite;

const PAGE: usize = 100;
const MOST_EXPORTED: usize = 1_000_000;
const REPORT_POLICY: &str =
    "default-src 'self' data: 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'";

/// With no results yet, the answer is an empty one.
pub(super) async fn ask<T: Default + Send + 'static>(
    Extension(site): OnSite,
    question: impl FnOnce(&Store) -> Result<T> + Send + 'static,
) -> Reply<Json<T>> {
    blocking(move |_| Store::existing(&site.results)?.map_or(Ok(T::default()), |store| question(&store)))
        .await
        .map(Json)
}

#[derive(Default, Serialize, ToSchema)]
pub struct Page {
    /// Of all that match, by outcome.
    counts: BTreeMap<String, i64>,
    /// The newest 100.
    results: Vec<Row>,
}

/// List results
#[utoipa::path(get, path = "/results", params(Filter), operation_id = "results",
    responses((status = 200, description = "Success", body = Page), Failure))]
pub async fn list(site: OnSite, Options(filter): Options<Filter>) -> Reply<Json<Page>> {
    ask(site, move |store| Ok(Page { counts: store.counts(&filter)?, results: store.rows(&filter, PAGE)? }))
        .await
}

/// All results that match, for a spreadsheet
#[utoipa::path(get, path = "/results.csv", params(Filter),
    responses((status = 200, description = "Success", content_type = "text/csv"), Failure))]
pub async fn csv(site: OnSite, Options(filter): Options<Filter>) -> Reply<Response> {
    let Json(table) = ask(site, move |store| export::csv(&store.rows(&filter, MOST_EXPORTED)?)).await?;
    Ok(([(header::CONTENT_TYPE, "text/csv; charset=utf-8")], table).into_response())
}

/// The builds and tags to filter by
#[utoipa::path(get, path = "/results/choices", responses((status = 200, description = "Success", body = Choices), Failure))]
pub async fn choices(site: OnSite) -> Reply<Json<Choices>> {
    ask(site, Store::choices).await
}

/// Failures, grouped by their cause
#[utoipa::path(get, path = "/results/causes", params(Filter),
    responses((status = 200, description = "Success", body = Vec<Cause>), Failure))]
pub async fn causes(site: OnSite, Options(filter): Options<Filter>) -> Reply<Json<Vec<Cause>>> {
    ask(site, move |store| store.causes(&filter)).await
}

/// Each test's passes, failures and time, by build
#[utoipa::path(get, path = "/results/history", params(Filter),
    responses((status = 200, description = "Success", body = BTreeMap<String, Vec<Build>>), Failure))]
pub async fn history(
    site: OnSite,
    Options(filter): Options<Filter>,
) -> Reply<Json<BTreeMap<String, Vec<Build>>>> {
    ask(site, move |store| store.history(&filter)).await
}

/// The percentiles of what tests measured, by name and build
#[utoipa::path(get, path = "/results/measurements", params(Filter),
    responses((status = 200, description = "Success", body = BTreeMap<String, Vec<Distribution>>), Failure))]
pub async fn measurements(
    site: OnSite,
    Options(filter): Options<Filter>,
) -> Reply<Json<BTreeMap<String, Vec<Distribution>>>> {
    ask(site, move |store| store.measurements(&filter)).await
}

/// A file of a result's evidence, such as report.html
#[utoipa::path(get, path = "/results/{id}/{file}",
    responses((status = 200, description = "Success"), Failure))]
pub async fn evidence(
    site: OnSite,
    Path((id, name)): Path<(String, String)>,
    request: Request,
) -> Reply<Response> {
    let filter = Filter { id: Some(id.parse().unwrap_or(-1)), ..Filter::default() };
    let find =
        move |store: &Store| Ok(store.rows(&filter, 1)?.pop().and_then(|row| store.folder(&row.evidence?)));
    let folder = ask(site, find)
        .await?
        .0
        .ok_or_else(|| Failure::not_found("there is no such result, or its evidence has been deleted"))?;
    if name == report::FILE {
        // It is made afresh, since the one on disk could have been replaced by the test.
        let page = blocking(move |_| report::of_test(&folder, "/#/results")).await?;
        return Ok(([(header::CONTENT_SECURITY_POLICY, REPORT_POLICY)], Html(page)).into_response());
    }
    super::file(inside(&folder, &name)?, true, request).await
}
