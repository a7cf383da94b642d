//! The pack's models of the interface.

use std::path::Path;

use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};
use tenfoot_core::{Error, Result};
use tenfoot_device::server::{Body, Failure, Options, Reply, blocking};
use tenfoot_model::{Diff, Model, Ways, export};
use utoipa::{IntoParams, ToSchema};

use super::images::InPack;
use super::{OnSite, Site};

const DEEPEST: usize = 3;

fn find(folder: &Path, pack: &Path, depth: usize) -> Vec<String> {
    if Model::exists(folder) && depth > 0 {
        return folder
            .strip_prefix(pack)
            .ok()
            .and_then(Path::to_str)
            .map(str::to_owned)
            .into_iter()
            .collect();
    }
    let may_have_one = |entry: &std::fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        depth < DEEPEST
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && !name.starts_with('.')
            && name != "results"
    };
    let inner = folder.read_dir().into_iter().flatten().flatten().filter(may_have_one);
    inner.flat_map(|entry| find(&entry.path(), pack, depth + 1)).collect()
}

fn load(site: &Site, folder: &str) -> Result<Model> {
    site.in_pack(&format!("{folder}/model.json"))?;
    site.in_pack(&format!("{folder}/screens"))?;
    Model::load(&site.in_pack(folder)?).map_err(Error::invalid)
}

/// The folders of the pack that hold a model
#[utoipa::path(get, path = "/pack/models", operation_id = "models", responses((status = 200, description = "Success", body = Vec<String>), Failure))]
pub async fn list(Extension(site): OnSite) -> Reply<Json<Vec<String>>> {
    let mut found = blocking(move |_| Ok(find(site.pack()?, site.pack()?, 0))).await?;
    found.sort();
    Ok(Json(found))
}

/// A model's screens, nearest first, each with the screen and the item that lead to it
#[utoipa::path(get, path = "/pack/model", params(InPack), responses((status = 200, description = "Success", body = Vec<Object>), Failure))]
pub async fn model(Extension(site): OnSite, Options(at): Options<InPack>) -> Reply<Json<Vec<Value>>> {
    blocking(move |_| {
        let model = load(&site, &at.path)?;
        let ways = Ways::of(&model);
        let node = |&id: &&String| {
            let (screen, hop) = (&model.screens[id], ways.last_hop(id));
            let opens: Vec<_> = screen.items.iter().flat_map(|item| item.outcomes()).filter_map(|outcome| outcome.screen()).collect();
            json!({"id": id, "name": screen.name, "from": hop.map(|hop| hop.from), "by": hop.map(|hop| &hop.item.label), "opens": opens})
        };
        Ok(Json(ways.order.iter().map(node).collect()))
    })
    .await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Pair {
    old: String,
    new: String,
}

/// What changed between two models
#[utoipa::path(get, path = "/pack/model/diff", params(Pair), responses((status = 200, description = "Success", body = Object), Failure))]
pub async fn diff(Extension(site): OnSite, Options(pair): Options<Pair>) -> Reply<Json<Value>> {
    blocking(move |_| Ok(Json(json!(Diff::new(&load(&site, &pair.old)?, &load(&site, &pair.new)?)?)))).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    old: String,
    new: String,
    ids: Vec<String>,
}

/// Take changes into the older model
///
/// Answers with how many were taken.
#[utoipa::path(post, path = "/pack/model/accept", request_body = Acceptance, operation_id = "accept_changes",
    responses((status = 200, description = "Success", body = usize, content_type = "application/json"), Failure))]
pub async fn accept(Extension(site): OnSite, Body(wanted): Body<Acceptance>) -> Reply<Json<usize>> {
    blocking(move |_| {
        let _lock = Model::lock(&load(&site, &wanted.old)?.folder)?;
        let (old, new) = (load(&site, &wanted.old)?, load(&site, &wanted.new)?);
        Ok(Json(tenfoot_model::accept(&Diff::new(&old, &new)?, Some(&wanted.ids))?.len()))
    })
    .await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Goal {
    path: String,
    /// The name of a screen.
    to: String,
}

/// A test of the way to a screen, for a file in the pack's `tests` folder
#[utoipa::path(get, path = "/pack/model/test", params(Goal),
    responses((status = 200, description = "Success", body = String, content_type = "application/json"), Failure))]
pub async fn test(Extension(site): OnSite, Options(goal): Options<Goal>) -> Reply<Json<String>> {
    blocking(move |_| {
        export::python::tests(&load(&site, &goal.path)?, &format!("../{}", goal.path), Some(&goal.to))
            .map(Json)
    })
    .await
}
