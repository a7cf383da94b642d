//! A pack's reference images: where they may be written, and which of them a reskin has broken.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::Serialize;
use tenfoot_core::{Error, Result, replace_file};
use tenfoot_vision::files;
use utoipa::ToSchema;

use crate::results::{Filter, Miss, Outcome, Row, Store};

/// How many of the latest results are looked through.
const MOST_RESULTS: usize = 5000;

/// `title@2.png` for `title.png`.
pub fn for_firmware(image: &Path, firmware: Option<&str>) -> PathBuf {
    let (stem, ending) =
        (image.file_stem().unwrap_or_default().to_string_lossy(), image.extension().unwrap_or_default());
    let plain = |name: &str| name.replace(|c: char| !c.is_alphanumeric() && !"._-".contains(c), "_");
    let suffix = firmware.map_or_default(|name| format!("@{}", plain(name)));
    image.with_file_name(format!("{stem}{suffix}.{}", ending.display()))
}

/// A path from a request, unless it is hidden or leads out of the pack, by `..` or by a link.
pub fn inside(pack: &Path, relative: &str) -> Result<PathBuf> {
    let is_plain =
        |part| matches!(part, Component::Normal(name) if !name.as_encoded_bytes().starts_with(b"."));
    let path = pack.join(relative);
    let existing = path
        .ancestors()
        .find(|part| part.symlink_metadata().is_ok())
        .and_then(|part| part.canonicalize().ok());
    let stays =
        existing.zip(pack.canonicalize().ok()).is_some_and(|(existing, pack)| existing.starts_with(pack));
    match stays
        && (1..=400).contains(&relative.len())
        && !relative.contains(char::is_control)
        && Path::new(relative).components().all(is_plain)
    {
        true => Ok(path),
        false => Err(Error::Forbidden {
            reason: format!("{:?} is not a path inside the pack", format!("{relative:.100}")),
        }),
    }
}

#[derive(Serialize, ToSchema)]
pub struct Broken {
    /// The id of the result whose screen fits it best.
    result: i64,
    #[serde(flatten)]
    miss: Miss,
    firmware: Option<String>,
    /// Those that failed for want of it, and have not passed since.
    tests: Vec<String>,
}

/// Whether the pack still has the image that was looked for.
fn is_current(pack: &Path, folder: &Path, miss: &Miss, firmware: Option<&str>) -> bool {
    let load =
        |path: &Path| files::load(path).and_then(|image| tenfoot_vision::with_channels(image.view(), 3)).ok();
    let Ok(image) = inside(pack, &miss.image) else { return false };
    let is_superseded = firmware.is_some() && for_firmware(&image, firmware).exists();
    !is_superseded
        && load(&image)
            .zip(load(&miss.picture(folder, "reference")))
            .is_some_and(|(now, then)| now.data() == then.data())
}

pub fn broken(pack: &Path, store: &Store) -> Result<Vec<Broken>> {
    let (mut seen, mut images) = (std::collections::HashSet::new(), BTreeMap::<_, Broken>::new());
    for Row { id, evidence, record } in store.rows(&Filter::default(), MOST_RESULTS)? {
        let firmware = record.tags.get("firmware").cloned();
        let has_a_verdict = matches!(record.outcome, Outcome::Passed | Outcome::Failed);
        if !has_a_verdict
            || !seen.insert((record.test.clone(), firmware.clone(), record.devices))
            || record.misses.is_empty()
        {
            continue;
        }
        let Some(folder) = evidence.and_then(|evidence| store.folder(&evidence)) else { continue };
        for miss in
            record.misses.into_iter().filter(|miss| is_current(pack, &folder, miss, firmware.as_deref()))
        {
            let new =
                Broken { result: id, miss: miss.clone(), firmware: firmware.clone(), tests: Vec::new() };
            let best = images.entry((miss.image.clone(), firmware.clone())).or_insert(new);
            if miss.likeness > best.miss.likeness {
                (best.result, best.miss) = (id, miss);
            }
            best.tests.push(record.test.clone());
        }
    }
    Ok(images.into_values().collect())
}

/// Puts the new image of a result's miss in the pack, for all devices or for that result's firmware alone.
pub fn accept(pack: &Path, store: &Store, result: i64, number: usize, for_all: bool) -> Result<String> {
    let row = store.rows(&Filter { id: Some(result), ..Filter::default() }, 1)?.pop();
    let found = row.and_then(|row| {
        let miss = row.record.misses.iter().find(|miss| miss.number == number)?.clone();
        Some((store.folder(&row.evidence?)?, miss, row.record.tags.get("firmware").cloned()))
    });
    let (folder, miss, firmware) =
        found.ok_or_else(|| Error::invalid(format!("result {result} has no such image")))?;
    if !is_current(pack, &folder, &miss, firmware.as_deref()) {
        return Err(Error::invalid(format!("{} has changed since that test ran", miss.image)));
    } else if !for_all && firmware.is_none() {
        return Err(Error::invalid(format!("the test that missed {} had no `firmware` tag", miss.image)));
    }
    let is_a_variant =
        firmware.as_ref().is_some_and(|firmware| miss.image.contains(&format!("@{firmware}.")));
    let name =
        for_firmware(Path::new(&miss.image), firmware.as_deref().filter(|_| !for_all && !is_a_variant));
    let (path, new) = (inside(pack, &name.to_string_lossy())?, files::load(&miss.picture(&folder, "new"))?);
    match path.extension() == Some("png".as_ref()) {
        true => replace_file(&path, files::encode_png(new.view())?)?,
        false => files::save(new.view(), &path)?,
    }
    Ok(name.to_string_lossy().into())
}
