//! The pack's pictures: showing them, adding one, and replacing those that a reskin has broken.

use axum::extract::Request;
use axum::response::Response;
use axum::{Extension, Json};
use serde::Deserialize;
use tenfoot_core::{Error, base64_bytes, replace_file};
use tenfoot_device::server::{Body, Failure, Options, Reply, blocking};
use tenfoot_pack::images::{self, Broken};
use tenfoot_vision::files;
use utoipa::{IntoParams, ToSchema};

use super::OnSite;
use super::results::ask;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct InPack {
    /// From the pack's root.
    pub path: String,
}

/// A picture in the pack
#[utoipa::path(get, path = "/pack/picture", params(InPack), responses((status = 200, description = "Success"), Failure))]
pub async fn picture(
    Extension(site): OnSite,
    Options(at): Options<InPack>,
    request: Request,
) -> Reply<Response> {
    super::file(site.in_pack(&at.path)?, false, request).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPicture {
    /// From the pack's root, ending in .png.
    path: String,
    /// A file, in base64.
    #[serde(with = "base64_bytes")]
    #[schema(value_type = String, format = Byte)]
    image: Vec<u8>,
    /// Whether one that is there may be replaced.
    #[serde(default)]
    replace: bool,
}

/// Save a picture in the pack
#[utoipa::path(put, path = "/pack/picture", request_body = NewPicture, responses((status = 200, description = "Success"), Failure))]
pub async fn save(Extension(site): OnSite, Body(new): Body<NewPicture>) -> Reply<Json<()>> {
    blocking(move |_| {
        let path = site.in_pack(&new.path)?;
        if !new.path.ends_with(".png") {
            return Err(Error::invalid("the name must end in .png"));
        } else if path.exists() && !new.replace {
            return Err(Error::invalid(format!("{} exists already", new.path)));
        }
        let image = files::decode(&new.image)?;
        // A canvas adds transparency that nothing uses.
        let is_opaque = image.channels() == 4 && image.data().chunks(4).all(|pixel| pixel[3] == 255);
        let image = if is_opaque { tenfoot_vision::with_channels(image.view(), 3)? } else { image };
        replace_file(&path, files::encode_png(image.view())?).map(Json)
    })
    .await
}

/// The reference images that tests have failed to find, each with its likely replacement
#[utoipa::path(get, path = "/pack/broken-images", responses((status = 200, description = "Success", body = Vec<Broken>), Failure))]
pub async fn broken(site: OnSite) -> Reply<Json<Vec<Broken>>> {
    let pack = site.pack()?.to_owned();
    ask(site, move |store| images::broken(&pack, store)).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Replacement {
    result: i64,
    number: usize,
    /// Otherwise it is only for the firmware that the result is tagged with.
    for_all: bool,
}

/// Accept a replacement
///
/// Answers with the file that was written.
#[utoipa::path(post, path = "/pack/broken-images", request_body = Replacement, operation_id = "accept_image",
    responses((status = 200, description = "Success", body = String, content_type = "application/json"), Failure))]
pub async fn accept(site: OnSite, Body(wanted): Body<Replacement>) -> Reply<Json<String>> {
    let pack = site.pack()?.to_owned();
    let written = ask(site, move |store| {
        images::accept(&pack, store, wanted.result, wanted.number, wanted.for_all).map(Some)
    })
    .await?;
    written.0.map(Json).ok_or_else(|| Failure::not_found("there are no results"))
}
