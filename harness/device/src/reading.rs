//! Reads text as the configuration asks, fetching PP-OCR's models the first time that they are needed.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use sha2::{Digest, Sha256};
use tenfoot_core::{Cancel, Error, Region, Result, View};
use tenfoot_vision::ocr::{self, OcrParameters, Reading};
use ureq::tls::{RootCerts, TlsConfig, TlsProvider};

use crate::open::variable;

const HUB: &str = "https://huggingface.co";

struct Pinned {
    repository: &'static str,
    revision: &'static str,
    name: &'static str,
    bytes: u64,
    sha256: &'static str,
}

const FILES: [Pinned; 3] = [
    Pinned {
        repository: "PP-OCRv6_small_det_onnx",
        revision: "28fe5895c24fd108c19eb3e8479f4ab385fbfc62",
        name: "inference.onnx",
        bytes: 9_880_512,
        sha256: "d73e0058b7a8086bbd57f3d10b8bcd4ff95363f67e06e2762b5e814fe9c9410e",
    },
    Pinned {
        repository: "PP-OCRv6_small_rec_onnx",
        revision: "b8f84f0b80c529de40b4fbb3544b84fa7233a513",
        name: "inference.onnx",
        bytes: 21_159_378,
        sha256: "5435fd747c9e0efe15a96d0b378d5bd157e9492ed8fd80edf08f30d02fa24634",
    },
    Pinned {
        repository: "PP-OCRv6_small_rec_onnx",
        revision: "b8f84f0b80c529de40b4fbb3544b84fa7233a513",
        name: "inference.yml",
        bytes: 150_579,
        sha256: "ab078671bb49f06228eadccd34f1bb501e157f7a047095ffb943ba81512c77d1",
    },
];

/// Where the models go when the configuration names no folder.
pub(crate) fn usual_models() -> PathBuf {
    crate::config::xdg_folder("XDG_CACHE_HOME", ".cache").unwrap_or_default().join("tenfoot/pp-ocr-v6-small")
}

pub fn read_text(
    frame: View,
    region: Option<Region>,
    parameters: &OcrParameters,
    cancel: &Cancel,
) -> Result<Reading> {
    prepare_reading(parameters, cancel)?;
    ocr::read(frame, region, parameters)
}

/// Fetches whatever models these parameters need and this machine lacks.
pub fn prepare_reading(parameters: &OcrParameters, cancel: &Cancel) -> Result<()> {
    if let Some(folder) = parameters.paddle_models.as_ref().filter(|folder| **folder == usual_models()) {
        let hub = variable("HF_ENDPOINT").unwrap_or(HUB.into());
        for file in &FILES {
            let path = folder.join(file.repository).join(file.name);
            let Pinned { repository, revision, name, .. } = file;
            let url =
                format!("{}/PaddlePaddle/{repository}/resolve/{revision}/{name}", hub.trim_end_matches('/'));
            if !path.exists() {
                let fetched = fetch(&url, file, &path, cancel);
                cancel.check()?;
                fetched.map_err(|cause| Error::Ocr {
                    cause: format!(
                        "cannot fetch {url}: {cause}. Set ocr.models to a folder that has PP-OCR's models"
                    ),
                })?;
            }
        }
    }
    Ok(())
}

pub fn system_tls() -> TlsConfig {
    TlsConfig::builder().provider(TlsProvider::NativeTls).root_certs(RootCerts::PlatformVerifier).build()
}

/// The file appears whole and checked, or not at all.
fn fetch(url: &str, pinned: &Pinned, path: &Path, cancel: &Cancel) -> Result<(), Box<dyn std::error::Error>> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let patience = Some(Duration::from_secs(30));
    let config = ureq::Agent::config_builder()
        .tls_config(system_tls())
        .timeout_connect(patience)
        .timeout_recv_response(patience);
    let agent = config.timeout_recv_body(Some(Duration::from_secs(1800))).build().new_agent();
    let mut body = agent.get(url).call()?.into_body().into_reader().take(pinned.bytes + 1);

    let progress = ProgressBar::new(pinned.bytes)
        .with_style(ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}")?);
    progress
        .suspend(|| eprintln!("Fetching {}/{} ({} kB)", pinned.repository, pinned.name, pinned.bytes / 1000));
    let (mut file, mut hash, mut piece) =
        (tempfile::NamedTempFile::new_in(folder)?, Sha256::new(), vec![0; 1 << 16]);
    while let length @ 1.. = body.read(&mut piece)? {
        cancel.check()?;
        hash.update(&piece[..length]);
        file.write_all(&piece[..length])?;
        progress.inc(length as u64);
    }
    progress.finish_and_clear();
    if hex::encode(hash.finalize()) != pinned.sha256 {
        return Err("its checksum is not the pinned one".into());
    }
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}
