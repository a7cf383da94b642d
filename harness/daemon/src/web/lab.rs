//! The rigs and jobs of the lab that the daemon shows, if it shows one.

use axum::extract::Path;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use tenfoot_device::server::{Failure, Reply, blocking};
use tenfoot_lab::Status;

use super::OnSite;

/// The lab's other rigs, and its jobs
///
/// Null unless the daemon was started with `--lab`.
#[utoipa::path(get, path = "/lab", operation_id = "lab", responses((status = 200, description = "Success", body = Option<Status>), Failure))]
pub async fn status(Extension(site): OnSite) -> Reply<Json<Option<Status>>> {
    blocking(move |_| {
        let mut status = site.lab.as_ref().map(|lab| lab.status()).transpose()?;
        status.iter_mut().for_each(|status| status.rigs.retain(|rig| rig.daemon != site.url));
        Ok(Json(status))
    })
    .await
}

/// A small picture of the screen of a device in the lab
#[utoipa::path(get, path = "/lab/{rig}/{device}/live.jpg", operation_id = "lab_picture",
    responses((status = 200, description = "Success", content_type = "image/jpeg"), Failure))]
pub async fn picture(
    Extension(site): OnSite,
    Path((rig, device)): Path<(String, String)>,
) -> Reply<Response> {
    let lab = site.lab.clone().ok_or_else(|| Failure::not_found("this daemon shows no lab"))?;
    let picture = blocking(move |_| lab.picture(&rig, &device)).await?;
    let headers = [(header::CONTENT_TYPE, "image/jpeg"), (header::CACHE_CONTROL, "no-store")];
    Ok((headers, picture.ok_or_else(|| Failure::not_found("there is no picture"))?).into_response())
}
