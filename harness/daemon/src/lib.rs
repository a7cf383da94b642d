//! `tenfoot serve`: opens a rig's devices, and serves them on TCP and on a private Unix socket.

mod guard;
mod web;

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpListener};
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use socket2::{SockRef, TcpKeepalive};
use tenfoot_agent::{Desk, Setup};
use tenfoot_core::{Cancel, Error, Result};
use tenfoot_device::config::{Config, DeviceConfig, Settings};
use tenfoot_device::discovery::Registration;
use tenfoot_device::{Hardware, Selection, server};

use guard::Guard;

/// How long a client's host may be silent before its connection, and so its lease, ends.
const SILENCE: Duration = Duration::from_secs(10);
/// An agent has no connection whose end would tell that it has gone.
const AGENT_SILENCE: Duration = Duration::from_secs(120);

/// A daemon that is listening, but not yet answering.
pub struct Daemon {
    devices: Vec<(Arc<Hardware>, Settings)>,
    guard: Guard,
    tcp: TcpListener,
    unix: UnixListener,
    registration: Registration,
}

impl Daemon {
    pub fn open(
        config: &Config,
        devices: BTreeMap<String, DeviceConfig>,
        listen: SocketAddr,
        token: Option<String>,
    ) -> Result<Self> {
        let guard = Guard::new(listen, token)?;
        let tcp = TcpListener::bind(listen)
            .map_err(|cause| Error::config(format!("cannot listen on {listen}: {cause}")))?;
        let open = |(name, device): (&String, _)| {
            let hardware = Hardware::open(name, device, &config.folder, &config.folder)
                .map_err(|cause| Error::config(format!("{name}: {cause}")))?;
            Ok((hardware, config.settings(Some(name))?))
        };
        let opened = devices.iter().map(open).collect::<Result<_>>()?;
        let (registration, unix) = Registration::new(config, devices)?;
        Ok(Self { devices: opened, guard, tcp, unix, registration })
    }

    pub fn address(&self) -> Result<SocketAddr> {
        self.tcp.local_addr().map_err(Error::internal)
    }

    /// Serves until it is cancelled, then lets go of any key that is down. `agents` holds for every device.
    pub fn serve(self, agents: &Setup, results: Option<PathBuf>, stop: &Cancel) -> Result<()> {
        let Self { devices, guard, tcp, unix, registration } = self;
        let pack = Config::root_of(&agents.selection);
        let results = results.unwrap_or(pack.clone().unwrap_or_default().join("results"));
        let site =
            web::Site { pack, results, python: agents.python.clone(), selection: agents.selection.clone() };
        let desk = desk(&devices, agents);
        let routes = tenfoot_navigate::server::routes()
            .merge(tenfoot_agent::http::routes(desk.clone()))
            .merge(web::routes(site));
        let router = server::router(&devices, routes)?
            .merge(tenfoot_agent::mcp::router(desk.clone()))
            .merge(web::router());
        let guarded =
            router.clone().layer(axum::middleware::from_fn_with_state(Arc::new(guard), guard::check));

        let runtime = tokio::runtime::Runtime::new().map_err(Error::internal)?;
        let start = || {
            let _inside = runtime.enter();
            tcp.set_nonblocking(true)?;
            unix.set_nonblocking(true)?;
            let tcp = tokio::net::TcpListener::from_std(tcp)?.tap_io(|stream| drop(tune(stream)));
            runtime.spawn(axum::serve(tcp, guarded).into_future());
            // Only this user can reach the socket, and no browser can.
            runtime.spawn(axum::serve(tokio::net::UnixListener::from_std(unix)?, router).into_future());
            std::io::Result::Ok(())
        };
        start().map_err(Error::internal)?;

        while stop.sleep(Duration::from_secs(1)).is_ok() {
            desk.release_idle(AGENT_SILENCE);
        }
        drop(registration);
        runtime.shutdown_timeout(Duration::from_secs(2));
        desk.release_idle(Duration::ZERO);
        devices.iter().for_each(|(device, _)| device.evict());
        Ok(())
    }
}

fn desk(devices: &[(Arc<Hardware>, Settings)], agents: &Setup) -> Arc<Desk> {
    let hardware: BTreeMap<_, _> =
        devices.iter().map(|(device, _)| (device.name().to_owned(), device.clone())).collect();
    let setup = |name: &String| {
        let selection = Selection { device: Some(name.clone()), ..agents.selection.clone() };
        (name.clone(), Setup { selection, ..agents.clone() })
    };
    let setups: Vec<_> = hardware.keys().map(setup).collect();
    Desk::new(setups, move |name, _| Ok(hardware[name].device()))
}

fn tune(stream: &tokio::net::TcpStream) -> std::io::Result<()> {
    let socket = SockRef::from(stream);
    socket.set_tcp_nodelay(true)?;
    socket.set_tcp_keepalive(
        &TcpKeepalive::new().with_time(SILENCE / 2).with_interval(Duration::from_secs(1)),
    )?;
    socket.set_tcp_user_timeout(Some(SILENCE))
}
