//! Finds and loads the two networks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rten::{Model, ModelOptions, RunOptions, ThreadPool, Value};
use serde::Deserialize;
use tenfoot_core::{Error, Result, Size, View};

pub struct Models {
    pub detector: Model,
    pub recogniser: Model,
    /// What each of the recogniser's classes spells. The first is "no letter here".
    pub alphabet: Vec<String>,
}

#[derive(Deserialize)]
struct Description {
    #[serde(rename = "PostProcess")]
    post_process: PostProcess,
}

#[derive(Deserialize)]
struct PostProcess {
    character_dict: Vec<String>,
}

impl Models {
    pub fn load(folder: &Path) -> Result<Arc<Self>> {
        static LOADED: Mutex<Option<(PathBuf, Arc<Models>)>> = Mutex::new(None);
        let mut loaded = LOADED.lock();
        if let Some((_, models)) = loaded.as_ref().filter(|(other, _)| other == folder) {
            return Ok(models.clone());
        }
        let (detector, recogniser) = (network(folder, "det")?, network(folder, "rec")?);
        let open = |path: &Path| {
            ModelOptions::with_all_ops()
                .prepack_weights(true)
                .load_file(path)
                .map_err(|cause| unusable(path, cause))
        };
        let (description, recogniser) = (recogniser.with_extension("yml"), open(&recogniser)?);
        let letters = match recogniser.metadata().get("character").filter(|_| !description.exists()) {
            Some(letters) => letters.lines().map(str::to_owned).collect(),
            None => {
                let text = tenfoot_core::read_text_file(&description)?;
                let described: Description =
                    serde_saphyr::from_str(&text).map_err(|cause| unusable(&description, cause))?;
                described.post_process.character_dict
            }
        };
        let alphabet = [vec![String::new()], letters, vec![" ".into()]].concat();
        let models = Arc::new(Self { detector: open(&detector)?, recogniser, alphabet });
        *loaded = Some((folder.into(), models.clone()));
        Ok(models)
    }
}

/// The one `.onnx` file in the folder, or a folder down, that has `kind` as a word of its path.
fn network(folder: &Path, kind: &str) -> Result<PathBuf> {
    let entries = |folder: &Path| {
        Ok(std::fs::read_dir(folder)?.flatten().map(|entry| entry.path()).collect::<Vec<_>>())
    };
    let top: Vec<PathBuf> = entries(folder).map_err(|cause: std::io::Error| unusable(folder, cause))?;
    let all = top.into_iter().flat_map(|path| entries(&path).unwrap_or(vec![path]));
    let is_wanted = |path: &PathBuf| {
        let name = path.trim_prefix(folder).to_string_lossy();
        name.ends_with(".onnx") && name.split(|c: char| !c.is_alphanumeric()).any(|word| word == kind)
    };
    match &all.filter(is_wanted).collect::<Vec<_>>()[..] {
        [one] => Ok(one.clone()),
        found => Err(unusable(
            folder,
            format!(
                "it must have one .onnx file with {kind:?} in its name or its folder's, not {}",
                found.len()
            ),
        )),
    }
}

fn unusable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Ocr { cause: format!("cannot load PP-OCR from {}: {cause}", path.display()) }
}

/// Runs a network on a BGR picture, whose channels are first scaled to 0..1, less `mean`, over `spread`.
pub fn run<const N: usize>(
    model: &Model,
    bgr: View,
    mean: [f32; 3],
    spread: [f32; 3],
) -> Result<([usize; N], Vec<f32>)> {
    thread_local! {
        // One thread for each caller: a rig runs many devices at once.
        static POOL: Arc<ThreadPool> = ThreadPool::with_num_threads(1).into();
    }
    let Size { width, height } = bgr.size();
    let mut planes = Vec::with_capacity(3 * width * height);
    for channel in 0..3 {
        let values = bgr.rows().flat_map(|row| row.iter().skip(channel).step_by(3));
        planes.extend(values.map(|&value| (f32::from(value) / 255.0 - mean[channel]) / spread[channel]));
    }
    let failed = |cause: &dyn std::fmt::Display| Error::Ocr {
        cause: format!("the PP-OCR model does not fit: {cause}"),
    };
    let input = Value::from_shape([1, 3, height, width], planes).map_err(|cause| failed(&cause))?;
    let options = RunOptions::default().with_thread_pool(Some(POOL.with(Arc::clone)));
    let output = model.run_one(input.into(), Some(options)).map_err(|cause| failed(&cause))?;
    output.into_shape_vec().map_err(|cause| failed(&cause))
}
