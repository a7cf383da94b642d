//! Opens a rig's devices, and serves them on a private Unix socket and, if asked, on TCP.

mod guard;
mod keeper;
mod metrics;
mod web;

use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Extension, Json, Router};
use socket2::{SockRef, TcpKeepalive};
use tenfoot_agent::Setup;
use tenfoot_core::{Error, Result};
use tenfoot_device::config::Config;
use tenfoot_device::discovery::Registration;
use tenfoot_device::server::{self, Failure, Reply, Routes, blocking};
use tenfoot_lab::Lab;
use tokio::runtime::Runtime;
use utoipa_axum::routes;

use guard::Guard;
use keeper::{Changes, Keeper};
pub use keeper::{Devices, Read, Wanted};

/// How long a client's host may be silent before its connection, and so its lease, ends.
const SILENCE: Duration = Duration::from_secs(10);
/// An agent has no connection whose end would tell that it has gone.
const AGENT_SILENCE: Duration = Duration::from_secs(120);

pub struct Options {
    /// Gives the configuration's path and the devices to serve, at the start and at each reload.
    pub read: Box<Read>,
    /// It holds for every device.
    pub agents: Setup,
    pub listen: Option<SocketAddr>,
    pub token: Option<String>,
    /// Whether this user's other processes find it.
    pub is_announced: bool,
    pub results: Option<PathBuf>,
    pub lab: Option<Arc<Lab>>,
}

/// It serves until it is dropped, and then lets go of any key that is down.
pub struct Daemon {
    /// That of its Unix socket.
    pub url: String,
    pub address: Option<SocketAddr>,
    pub results: PathBuf,
    keeper: Arc<Keeper>,
    running: Option<(Runtime, Sender<()>, JoinHandle<()>)>,
}

impl Daemon {
    pub fn start(
        Options { read, agents, listen, token, is_announced, results, lab }: Options,
    ) -> Result<Self> {
        let bind = |listen: SocketAddr| {
            Guard::new(listen, token.clone())?;
            let failed = |cause| Error::config(format!("cannot listen on {listen}: {cause}"));
            let tcp = TcpListener::bind(listen).map_err(failed)?;
            let address = tcp.local_addr().map_err(failed)?;
            Ok((tcp, address, Guard::new(address, token)?))
        };
        let (tcp, (registration, unix)) = (listen.map(bind).transpose()?, Registration::new()?);
        let (address, url) =
            (tcp.as_ref().map(|tcp| tcp.1), format!("unix:{}", registration.socket().display()));
        let (pack, python, selection) =
            (Config::root_of(&agents.selection), agents.python.clone(), agents.selection.clone());
        let keeper = Arc::new(Keeper::new(read, agents, registration, is_announced));
        keeper.reload()?;

        let results = results.unwrap_or(pack.clone().unwrap_or_default().join("results"));
        let site =
            Arc::new(web::Site { pack, results: results.clone(), python, selection, lab, url: url.clone() });
        // This is where Prometheus looks unless it is told otherwise.
        let metrics = Router::new().route("/metrics", get(metrics::metrics)).layer(Extension(site.clone()));
        let routes = tenfoot_navigate::server::routes()
            .merge(tenfoot_agent::http::routes(keeper.desk.clone()))
            .merge(web::routes(site))
            .merge(Routes::new().routes(routes!(reload)).layer(Extension(keeper.clone())));
        let router = server::router(keeper.rig.clone(), routes)
            .merge(tenfoot_agent::mcp::router(keeper.desk.clone()))
            .merge(web::router())
            .merge(metrics.with_state(keeper.rig.clone()));

        let start = || {
            let runtime = Runtime::new()?;
            let inside = runtime.enter();
            if let Some((tcp, _, guard)) = tcp {
                let guard = axum::middleware::from_fn_with_state(Arc::new(guard), guard::check);
                tcp.set_nonblocking(true)?;
                let tcp = tokio::net::TcpListener::from_std(tcp)?.tap_io(|stream| drop(tune(stream)));
                runtime.spawn(axum::serve(tcp, router.clone().layer(guard)).into_future());
            }
            // Only this user can reach the socket, and no browser can.
            unix.set_nonblocking(true)?;
            runtime.spawn(axum::serve(tokio::net::UnixListener::from_std(unix)?, router).into_future());
            drop(inside);
            std::io::Result::Ok(runtime)
        };
        let (runtime, (stop, stopped), tended) =
            (start().map_err(Error::internal)?, mpsc::channel(), keeper.clone());
        let tending = std::thread::spawn(move || {
            while stopped.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                tended.desk.release_idle(AGENT_SILENCE);
                tended.tend();
            }
        });
        Ok(Self { url, address, results, keeper, running: Some((runtime, stop, tending)) })
    }

    pub fn device_names(&self) -> Vec<String> {
        self.keeper.rig.hardware().iter().map(|hardware| hardware.name().into()).collect()
    }

    /// A failure is logged, and the daemon goes on as it was.
    pub fn reload(&self) {
        match self.keeper.reload() {
            Ok(_) => tracing::info!("reloaded the configuration"),
            Err(error) => tracing::error!(%error, "the configuration could not be reloaded"),
        }
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.keeper.withdraw();
        if let Some((runtime, stop, tending)) = self.running.take() {
            drop(stop);
            let _ = tending.join();
            runtime.shutdown_timeout(Duration::from_secs(2));
        }
        self.keeper.desk.release_idle(Duration::ZERO);
        for hardware in self.keeper.rig.hardware() {
            hardware.finish_treatment();
            hardware.evict();
        }
        tracing::info!("stopped");
    }
}

/// Read the configuration again
///
/// Devices whose settings have not changed are not disturbed, and nor is any that is in use.
#[utoipa::path(post, path = "/reload", responses((status = 200, description = "Success", body = Changes), Failure))]
async fn reload(Extension(keeper): Extension<Arc<Keeper>>) -> Reply<Json<Changes>> {
    blocking(move |_| keeper.reload().map(Json).map_err(Error::invalid)).await
}

fn tune(stream: &tokio::net::TcpStream) -> std::io::Result<()> {
    let socket = SockRef::from(stream);
    socket.set_tcp_nodelay(true)?;
    socket.set_tcp_keepalive(
        &TcpKeepalive::new().with_time(SILENCE / 2).with_interval(Duration::from_secs(1)),
    )?;
    socket.set_tcp_user_timeout(Some(SILENCE))
}
