//! What Prometheus scrapes.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use axum::Extension;
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tenfoot_core::{Error, Result};
use tenfoot_device::server::{Failure, Reply, Rig, blocking};
use tenfoot_device::{AudioStatus, Health, Service, VideoStatus};
use tenfoot_pack::results::{Distribution, Filter, Store};

use crate::web::OnSite;

const FORMAT: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels = Vec<(&'static str, String)>;
type Reading<T> = (&'static str, &'static str, fn(&Health) -> T);

const GAUGES: [Reading<usize>; 7] = [
    ("audio_up", "Whether its sound is being captured", |health| {
        (health.audio.status == AudioStatus::Ok).into()
    }),
    ("capture_up", "Whether its capture works", |health| (health.video.status != VideoStatus::Failed).into()),
    ("signal", "Whether it sends a picture", |health| (health.video.status == VideoStatus::Ok).into()),
    ("in_service", "0 if it has been taken out", |health| (health.service != Service::Out).into()),
    ("leased", "Whether someone holds it", |health| health.holder.is_some().into()),
    ("waiting", "How many are in the queue for it", |health| health.waiting.len()),
    ("held_keys", "How many keys are down", |health| health.held_keys.len()),
];
const COUNTERS: [Reading<u64>; 7] = [
    ("frames", "Frames captured", |health| health.video.frames),
    ("frames_lost", "Frames that the card dropped", |health| health.video.frames_lost),
    ("reconnects", "Recoveries of the capture", |health| health.video.reconnects),
    ("keys", "Keys sent", |health| health.counts.keys),
    ("failed_keys", "Keys that the remote failed to send", |health| health.counts.failed_keys),
    ("leases", "Leases granted", |health| health.counts.leases),
    ("power_cycles", "Power cycles by the health check", |health| health.counts.power_cycles),
];

fn label(name: &'static str, value: &str) -> (&'static str, String) {
    (name, value.into())
}

fn gauge(registry: &mut Registry, name: &str, help: &str, values: impl IntoIterator<Item = (Labels, f64)>) {
    let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
    values.into_iter().for_each(|(labels, value)| _ = family.get_or_create(&labels).set(value));
    registry.register(name, help, family);
}

fn of_devices(registry: &mut Registry, devices: &[Health]) {
    let labels = |health: &Health| vec![label("device", &health.name)];
    for (name, help, read) in GAUGES {
        gauge(registry, name, help, devices.iter().map(|health| (labels(health), read(health) as f64)));
    }
    for (name, help, read) in COUNTERS {
        let family = Family::<Labels, Counter>::default();
        devices.iter().for_each(|health| _ = family.get_or_create(&labels(health)).inc_by(read(health)));
        registry.register(name, help, family);
    }
}

fn of_results(registry: &mut Registry, store: &Store) -> Result<()> {
    let counts = store.counts(&Filter::default())?;
    let counts = counts.iter().map(|(outcome, count)| (vec![label("outcome", outcome)], *count as f64));
    gauge(registry, "results", "Results in the store", counts);

    let measurements = store.measurements(&Filter::default())?;
    let latest = measurements.iter().filter_map(|(name, builds)| {
        builds.last().map(|latest| (vec![label("name", name), label("build", &latest.build)], latest))
    });
    let quantiles =
        latest.clone().flat_map(|(labels, &Distribution { min, p50, p90, p95, p99, max, .. })| {
            let quantiles =
                [("0", min), ("0.5", p50), ("0.9", p90), ("0.95", p95), ("0.99", p99), ("1", max)];
            quantiles.map(|(share, value)| ([&labels[..], &[label("quantile", share)]].concat(), value))
        });
    gauge(registry, "measurement", "What tests measured on the newest build", quantiles);
    let counts = latest.map(|(labels, latest)| (labels, latest.count as f64));
    gauge(registry, "measurement_values", "How many values those quantiles are of", counts);
    Ok(())
}

fn of_the_process(registry: &mut Registry) {
    let count = |folder| std::fs::read_dir(folder).map_or(0, Iterator::count) as i64;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let resident =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse().ok());
    for (name, help, value) in [
        ("resident_memory_bytes", "Resident memory", resident.unwrap_or(0) * 1024),
        ("open_fds", "Open file descriptors", count("/proc/self/fd")),
        ("threads", "Threads", count("/proc/self/task")),
    ] {
        let gauge = Gauge::<i64>::default();
        gauge.set(value);
        registry.register(name, help, gauge);
    }
}

/// Metrics for Prometheus
#[utoipa::path(get, path = "/metrics", responses((status = 200, description = "Success", content_type = "application/openmetrics-text"), Failure))]
pub async fn metrics(State(rig): State<Arc<Rig>>, Extension(site): OnSite) -> Reply<Response> {
    blocking(move |cancel| {
        let (mut registry, mut text) = (Registry::default(), String::new());
        of_the_process(registry.sub_registry_with_prefix("process"));
        of_devices(registry.sub_registry_with_prefix("tenfoot_device"), &rig.health(cancel)?);
        // Results that cannot be read must not hide the devices.
        let results = Store::existing(&site.results).and_then(|store| {
            store.iter().try_for_each(|store| of_results(registry.sub_registry_with_prefix("tenfoot"), store))
        });
        if let Err(error) = results {
            tracing::warn!(%error, "the metrics lack the results");
        }
        prometheus_client::encoding::text::encode(&mut text, &registry).map_err(Error::internal)?;
        Ok(([(header::CONTENT_TYPE, FORMAT)], text).into_response())
    })
    .await
}
