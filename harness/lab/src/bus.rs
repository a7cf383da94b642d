//! The connection to NATS, and the streams and buckets that a lab keeps there. Every call blocks, for a bounded time.

use std::fmt::Display;
use std::io::Write;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use async_nats::connection::State;
use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::stream::{self, DirectGetErrorKind, DiscardPolicy, RetentionPolicy, Stream};
use async_nats::jetstream::{self, Context, kv};
use async_nats::{Client, ConnectErrorKind, ConnectOptions, Event, RequestErrorKind, ServerAddr};
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;
use tenfoot_core::{Cancel, Error, Result};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinSet;

use crate::Access;
use crate::protocol::{self, RigStatus, Status};

const WORK: &str = "tenfoot-work";
const REPORTS: &str = "tenfoot-reports";
const LIVE: &str = "tenfoot-live";
pub const DAY: Duration = Duration::from_secs(86400);
/// A rig or a job is in the bucket for this long after it last wrote, by the server's clock.
const LIFETIME: Duration = Duration::from_secs(10);
/// A task that a rig has drawn and not answered for goes to another after this long.
const REDELIVERY: Duration = Duration::from_secs(10);
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Lab {
    pub url: String,
    pub(crate) client: Client,
    pub(crate) jetstream: Context,
    live: kv::Store,
    work: Stream<()>,
    reports: Stream<()>,
    /// The server refuses a publication apart from the request, which then just goes unanswered.
    refusal: Arc<Mutex<Option<String>>>,
    /// It is read again at each reconnection.
    _authority: Option<NamedTempFile>,
    pub(crate) runtime: Runtime,
}

/// It answers until this is dropped.
pub(crate) type Answering = JoinSet<()>;

fn options(access: &Access, authority: Option<&NamedTempFile>) -> Result<ConnectOptions> {
    let address: ServerAddr = access.url.parse().map_err(Error::lab)?;
    let is_near =
        address.host() == "localhost" || address.host().parse().is_ok_and(|host: IpAddr| host.is_loopback());
    let mut options = ConnectOptions::new()
        .name("tenfoot")
        .ping_interval(Duration::from_secs(2))
        .reconnect_delay_callback(|attempts| {
            Duration::from_millis(100 * attempts.saturating_sub(1).min(10) as u64)
        })
        .require_tls(!is_near && !access.insecure);
    if let Some(password) = access.password.clone() {
        options = options.user_and_password(access.user.clone().unwrap_or_default(), password);
    }
    options = access.token.clone().into_iter().fold(options, ConnectOptions::token);
    options = access.server_name.iter().fold(options, ConnectOptions::tls_server_name);
    if let Some(file) = authority {
        options = options.add_root_certificates(file.path().into()).require_tls(true);
    }
    if let Some(certificate) = access.certificate.clone() {
        options =
            options.add_client_certificate(certificate.clone(), access.key.clone().unwrap_or(certificate));
    }
    Ok(options)
}

impl Lab {
    pub fn connect(access: &Access) -> Result<Arc<Self>> {
        let runtime =
            Builder::new_multi_thread().worker_threads(1).enable_all().build().map_err(Error::internal)?;
        let save = |pem: &String| {
            let mut file = NamedTempFile::new_in(tenfoot_device::discovery::folder()?).map_err(Error::lab)?;
            file.write_all(pem.as_bytes()).map(|()| file).map_err(Error::lab)
        };
        let (authority, refusal) =
            (access.ca.as_ref().map(save).transpose()?, Arc::<Mutex<Option<String>>>::default());
        let refused = refusal.clone();
        let options = options(access, authority.as_ref())?.event_callback(move |event| {
            match event {
                Event::Connected => tracing::info!("connected to the lab"),
                Event::Disconnected => tracing::warn!("cut off from the lab"),
                Event::ServerError(error) => *refused.lock() = Some(error.to_string()),
                _ => {}
            }
            async {}
        });
        let client = runtime.block_on(options.connect(&access.url)).map_err(|error| match error.kind() {
            ConnectErrorKind::AuthorizationViolation | ConnectErrorKind::Authentication => {
                Error::lab(format!("{} refuses these credentials", access.url))
            }
            _ => Error::lab(format!("cannot connect to {}: {error}", access.url)),
        })?;
        if !client.server_info().auth_required && access.certificate.is_none() {
            let problem = "lets anyone in, and so run code on the rigs; give it users or a token";
            return Err(Error::lab(format!("{} {problem}", access.url)));
        }
        let (jetstream, live, work, reports) = runtime.block_on(async {
            let jetstream = jetstream::new(client.clone());
            let live = furnish(&jetstream).await?;
            let work = jetstream.get_stream_no_info(WORK).await.map_err(Error::lab)?;
            let reports = jetstream.get_stream_no_info(REPORTS).await.map_err(Error::lab)?;
            Ok::<_, Error>((jetstream, live, work, reports))
        })?;
        let url = access.url.clone();
        Ok(Arc::new(Self {
            url,
            client,
            jetstream,
            live,
            work,
            reports,
            refusal,
            _authority: authority,
            runtime,
        }))
    }

    pub(crate) fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    pub(crate) fn wait<T, E: Display>(&self, work: impl Future<Output = Result<T, E>>) -> Result<T> {
        self.wait_for(PATIENCE, &Cancel::never(), work)
    }

    pub(crate) fn wait_for<T, E: Display>(
        &self,
        limit: Duration,
        cancel: &Cancel,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T> {
        let (deadline, mut work) = (cancel.within(limit), std::pin::pin!(work));
        while let Some(slice) = deadline.next_slice()?.filter(|_| self.is_connected()) {
            if let Some(refusal) = self.refusal.lock().take().filter(|refusal| refusal.contains("ermission"))
            {
                return Err(Error::Forbidden {
                    reason: format!("these credentials are not for that: {refusal}"),
                });
            }
            if let Ok(result) = self.runtime.block_on(async { tokio::time::timeout(slice, &mut work).await })
            {
                return result.map_err(Error::lab);
            }
        }
        Err(Error::lab(format!("{} does not answer", self.url)))
    }

    /// Tries for as long as the server is away, and a few times more.
    pub(crate) fn persist<T>(&self, cancel: &Cancel, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        let mut tries = 0;
        loop {
            match attempt() {
                Err(Error::Lab { .. }) if tries < 5 => tries += usize::from(self.is_connected()),
                result => return result,
            }
            cancel.sleep(Duration::from_millis(500))?;
        }
    }

    /// Makes whatever is missing, as it is from a server that has lost its storage.
    pub(crate) fn refurnish(&self) -> Result<()> {
        self.wait(furnish(&self.jetstream)).map(drop)
    }

    /// Says that a `rig` or a `job` is alive.
    pub(crate) fn put(&self, kind: &str, id: &str, status: &impl Serialize) -> Result<()> {
        self.wait(self.live.put(format!("{kind}.{id}"), json(status).into())).map(drop)
    }

    pub(crate) fn remove(&self, kind: &str, id: &str) -> Result<()> {
        self.wait(self.live.delete(format!("{kind}.{id}")))
    }

    /// Every `rig`, or every `job`, that is alive.
    pub(crate) fn all<T: DeserializeOwned>(&self, kind: &str) -> Result<Vec<T>> {
        let prefix = &self.live.prefix;
        let listing = self.wait(self.live.stream.info_with_subjects(format!("{prefix}{kind}.*")))?;
        let subjects: Vec<(String, _)> = self.wait(listing.try_collect())?;
        let values = self.wait(try_join_all(
            subjects.iter().map(|(subject, _)| self.live.get(&subject[prefix.len()..])),
        ))?;
        Ok(values.into_iter().flatten().filter_map(|value| serde_json::from_slice(&value).ok()).collect())
    }

    pub fn status(&self) -> Result<Status> {
        let mut status = Status { rigs: self.all::<RigStatus>("rig")?, jobs: self.all("job")? };
        status.rigs.sort_by_key(|rig| (rig.name.clone(), rig.id.clone()));
        status.jobs.sort_by_key(|job| job.id.clone());
        Ok(status)
    }

    /// Returns once the server has stored them all.
    pub(crate) fn publish(&self, messages: impl IntoIterator<Item = (String, Vec<u8>)>) -> Result<()> {
        self.wait(async {
            let mut receipts = Vec::new();
            for (subject, payload) in messages {
                receipts.push(self.jetstream.publish(subject, payload.into()).await?.into_future());
            }
            try_join_all(receipts).await.map(drop)
        })
    }

    /// The report on a subject that follows the one at `cursor`, which is moved on. The server keeps no state for it.
    pub(crate) fn next_report<T: DeserializeOwned>(
        &self,
        subject: &str,
        cursor: &mut u64,
    ) -> Result<Option<T>> {
        loop {
            let next = self.reports.direct_get_next_for_subject(subject, Some(*cursor + 1));
            let found = self.wait(async {
                match next.await {
                    Err(error) if error.kind() == DirectGetErrorKind::NotFound => Ok(None),
                    found => found.map(Some),
                }
            })?;
            let Some(message) = found else { return Ok(None) };
            *cursor = message.sequence;
            match serde_json::from_slice(&message.payload) {
                Ok(report) => return Ok(Some(report)),
                Err(error) => tracing::warn!(%error, subject, "a report could not be read"),
            }
        }
    }

    /// No cursor may be past this, as one is after the server has lost its newest data.
    pub(crate) fn last_report(&self) -> Result<u64> {
        Ok(self.wait(self.reports.get_info())?.state.last_sequence)
    }

    /// Makes a job's queue if it is not there, and says how many tasks are in it.
    pub(crate) fn open_queue(&self, job: &str, queue: usize) -> Result<u64> {
        let name = format!("{job}-{queue}");
        let config = pull::Config {
            durable_name: Some(name.clone()),
            filter_subject: protocol::work(job, queue),
            ack_wait: REDELIVERY,
            inactive_threshold: DAY,
            ..Default::default()
        };
        let consumer = self.wait(self.work.get_or_create_consumer(&name, config))?;
        Ok(consumer.cached_info().num_pending + consumer.cached_info().num_ack_pending as u64)
    }

    pub(crate) fn queue(&self, job: &str, queue: usize) -> Result<PullConsumer> {
        self.wait(self.work.get_consumer(&format!("{job}-{queue}")))
    }

    pub(crate) fn draw(&self, queue: &PullConsumer) -> Result<Option<jetstream::Message>> {
        self.wait(async { queue.fetch().max_messages(1).messages().await?.next().await.transpose() })
    }

    /// Removes a job's queues and its pack. What this misses expires.
    pub(crate) fn sweep(&self, job: &str, queues: usize) -> Result<()> {
        for queue in 0..queues {
            let _ = self.wait(self.work.delete_consumer(&format!("{job}-{queue}")));
        }
        self.wait(self.work.purge().filter(protocol::work(job, "*")).into_future())?;
        self.discard_pack(job)
    }

    pub(crate) fn nudge(&self) -> Result<()> {
        self.wait(self.client.publish(protocol::NUDGE, Vec::new().into()))
    }

    /// `None` if nobody is there to answer.
    pub(crate) fn ask(&self, subject: String, question: Vec<u8>) -> Result<Option<Vec<u8>>> {
        self.wait(async {
            match self.client.request(subject, question.into()).await {
                Err(error) if error.kind() == RequestErrorKind::NoResponders => Ok(None),
                answer => answer.map(|answer| Some(answer.payload.into())),
            }
        })
    }

    /// Calls `answer` with each message on a subject, in turn.
    pub(crate) fn answer(
        &self,
        subject: String,
        answer: impl Fn(&[u8]) -> Vec<u8> + Send + Sync + 'static,
    ) -> Result<Answering> {
        let (mut messages, client, answer) =
            (self.wait(self.client.subscribe(subject))?, self.client.clone(), Arc::new(answer));
        let serve = async move {
            while let Some(async_nats::Message { payload, reply, .. }) = messages.next().await {
                let answer = answer.clone();
                if let (Ok(answer), Some(reply)) =
                    (tokio::task::spawn_blocking(move || answer(&payload)).await, reply)
                {
                    let _ = client.publish(reply, answer.into()).await;
                }
            }
        };
        let mut answering = JoinSet::new();
        answering.spawn_on(serve, self.runtime.handle());
        Ok(answering)
    }

    /// False if no such job is running.
    pub fn cancel(&self, job: &str) -> Result<bool> {
        Ok(protocol::is_an_id(job) && self.ask(protocol::submitter(job, "cancel"), Vec::new())?.is_some())
    }

    /// A small JPEG file, unless the rig has none to give.
    pub fn picture(&self, rig: &str, device: &str) -> Result<Option<Vec<u8>>> {
        let ask = || self.ask(protocol::pictures(rig), device.into());
        Ok(protocol::is_an_id(rig).then(ask).transpose()?.flatten().filter(|picture| !picture.is_empty()))
    }
}

pub(crate) fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).unwrap_or_default()
}

/// What is there already is left as it is, so that it can be given other limits, or replicas.
async fn furnish(jetstream: &Context) -> Result<kv::Store> {
    let failed = |cause: &dyn Display| {
        Error::lab(format!("JetStream must be enabled, with room on its disk: {cause}"))
    };
    // A submitter sends again any task that has expired.
    let work = stream::Config {
        name: WORK.into(),
        subjects: vec![protocol::work("*", "*")],
        retention: RetentionPolicy::WorkQueue,
        max_age: DAY,
        ..Default::default()
    };
    let reports = stream::Config {
        name: REPORTS.into(),
        subjects: vec!["tenfoot.reports.>".into()],
        max_age: 7 * DAY,
        max_messages: 2_000_000,
        discard: DiscardPolicy::Old,
        allow_direct: true,
        ..Default::default()
    };
    // `create_key_value` would make the same, but first asks what nats-server 2.9 cannot answer.
    let live = stream::Config {
        name: format!("KV_{LIVE}"),
        subjects: vec![format!("$KV.{LIVE}.>")],
        max_messages_per_subject: 1,
        max_age: LIFETIME,
        discard: DiscardPolicy::New,
        allow_rollup: true,
        deny_delete: true,
        allow_direct: true,
        ..Default::default()
    };
    for config in [work, reports, live] {
        jetstream.get_or_create_stream(config).await.map_err(|cause| failed(&cause))?;
    }
    crate::objects::furnish(jetstream).await.map_err(|cause| failed(&cause))?;
    jetstream.get_key_value(LIVE).await.map_err(|cause| failed(&cause))
}
