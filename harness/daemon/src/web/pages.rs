//! What the pack's Page Objects see. They run in a worker that is started for each request, so edits show at once.

use axum::extract::State;
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};
use tenfoot_core::Error;
use tenfoot_device::server::{Body, Failure, Reply, Rig, blocking};
use tenfoot_device::{FrameQuery, VIDEO_PATIENCE};
use tenfoot_pack::{PageWorker, snapshot, with_screenshot};
use tokio::sync::Semaphore;
use utoipa::ToSchema;

use super::OnSite;

/// So that viewers cannot take the processor from the tests.
static TURN: Semaphore = Semaphore::const_new(1);

/// The screenshots that the pack keeps for its Page Objects
#[utoipa::path(get, path = "/pack/screenshots", responses((status = 200, description = "Success", body = Vec<String>), Failure))]
pub async fn screenshots(Extension(site): OnSite) -> Reply<Json<Vec<String>>> {
    blocking(move |_| {
        let (pack, folder) = (site.pack()?, site.in_pack(snapshot::SCREENSHOTS)?);
        let found = if folder.is_dir() { snapshot::screenshots(&folder)? } else { Vec::new() };
        Ok(Json(
            found.iter().filter_map(|path| Some(path.strip_prefix(pack).ok()?.to_str()?.into())).collect(),
        ))
    })
    .await
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Device(String),
    /// From the pack's root.
    Screenshot(String),
}

/// The Page Objects, and the values of those that see a screen
#[utoipa::path(post, path = "/pack/pages", request_body = Subject, responses((status = 200, description = "Success", body = Object), Failure))]
pub async fn look(
    State(rig): State<std::sync::Arc<Rig>>,
    Extension(site): OnSite,
    Body(subject): Body<Subject>,
) -> Reply<Json<Value>> {
    let _turn = TURN.acquire().await;
    blocking(move |cancel| {
        site.pack()?;
        let mut worker = PageWorker::new(&site.python, site.selection.clone(), PageWorker::USUAL_LIMIT);
        let (pages, mut problems) = worker.pages(cancel)?;
        let sighting = match subject {
            Subject::Device(name) => {
                let frame = rig.device(&name)?.frame(FrameQuery::default(), VIDEO_PATIENCE, cancel)?;
                with_screenshot(&frame, |path| worker.look(&pages, path, cancel))?
            }
            Subject::Screenshot(path) => {
                let path = site.in_pack(&path)?;
                tenfoot_vision::files::load(&path).map_err(Error::invalid)?;
                worker.look(&pages, &path, cancel)?
            }
        };
        problems.extend(sighting.problems);
        Ok(Json(json!({"pages": pages, "visible": sighting.pages, "problems": problems})))
    })
    .await
}
