//! Sockets with a deadline.

use std::fmt::{self, Display};
use std::io::{self, Read, Write};
use std::net::ToSocketAddrs;
use std::path::PathBuf;
use std::time::Instant;

use socket2::{Domain, SockAddr, Socket, Type};

use tenfoot_core::Error;

use crate::{Fault, TIMEOUT, Uri};

pub const UNREACHABLE: &str = "Check the address, and that it is on and allows control";
const LONGEST_LINE: usize = 4096;

#[derive(Clone)]
pub enum Address {
    Unix(PathBuf),
    /// `host:port`, with an IPv6 host in brackets.
    Tcp(String),
}

impl Address {
    /// Reads `HOST[:PORT]`.
    pub fn tcp(text: &str, default_port: u16) -> Option<Self> {
        let (host, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((host, port)) => (host, port.parse().ok()?),
            None => (text, default_port),
        };
        let bracketed = host.strip_circumfix('[', ']');
        let valid = match bracketed {
            Some(address) => address.parse::<std::net::Ipv6Addr>().is_ok(),
            None => !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c)),
        };
        valid.then(|| Self::Tcp(format!("{host}:{port}")))
    }

    /// The `HOST[:PORT]` of a URI.
    pub fn of(uri: &Uri, default_port: u16) -> Result<Self, Error> {
        Self::tcp(&uri.address, default_port).ok_or_else(|| uri.malformed("HOST[:PORT]"))
    }

    /// Whatever is read from the connection must come within the drivers' time limit.
    pub fn connect(&self) -> Result<Connection, Fault> {
        let until = Instant::now() + TIMEOUT;
        let failed = |cause| Fault::Peer(format!("cannot connect to {self}: {cause}. {UNREACHABLE}"));
        Ok(Connection { socket: self.socket().map_err(failed)?, until })
    }

    pub fn request(&self, request: &[u8]) -> Result<Connection, Fault> {
        let mut connection = self.connect()?;
        connection.write_all(request).map_err(Fault::in_doubt)?;
        Ok(connection)
    }

    fn socket(&self) -> io::Result<Socket> {
        let addresses = match self {
            Self::Unix(path) => vec![SockAddr::unix(path)?],
            Self::Tcp(address) => address.to_socket_addrs()?.map(SockAddr::from).collect(),
        };
        let attempt = |address: &SockAddr| {
            let socket = Socket::new(Domain::from(i32::from(address.family())), Type::STREAM, None)?;
            socket.connect_timeout(address, TIMEOUT)?;
            socket.set_write_timeout(Some(TIMEOUT))?;
            if !address.is_unix() {
                socket.set_tcp_nodelay(true)?;
            }
            Ok(socket)
        };
        let unresolved = Err(io::ErrorKind::NotFound.into());
        addresses.iter().fold(unresolved, |connected, address| connected.or_else(|_| attempt(address)))
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unix(path) => path.display().fmt(f),
            Self::Tcp(address) => address.fmt(f),
        }
    }
}

pub struct Connection {
    socket: Socket,
    until: Instant,
}

impl Connection {
    /// Starts the time limit again.
    pub fn renew(&mut self) {
        self.until = Instant::now() + TIMEOUT;
    }

    pub fn own_address(&self) -> String {
        let address = self.socket.local_addr().ok().and_then(|address| address.as_socket());
        address.map_or_default(|address| address.ip().to_string())
    }

    pub fn counted(&mut self, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; count];
        self.read_exact(&mut bytes).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::other("it closed the connection"),
            _ => error,
        })?;
        Ok(bytes)
    }

    pub fn bytes<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        self.counted(N).map(|bytes| std::array::from_fn(|index| bytes[index]))
    }

    pub fn line(&mut self, end: u8) -> io::Result<String> {
        let mut line = Vec::new();
        while line.last() != Some(&end) && line.len() < LONGEST_LINE {
            line.extend(self.bytes::<1>()?);
        }
        Ok(String::from_utf8_lossy_owned(line))
    }
}

impl Write for Connection {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.send_with_flags(bytes, rustix::net::SendFlags::NOSIGNAL.bits() as i32)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Connection {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let late = || io::Error::other(format!("no answer within {} s", TIMEOUT.as_secs()));
        let left = self.until.checked_duration_since(Instant::now()).filter(|left| left.as_millis() > 0);
        self.socket.set_read_timeout(Some(left.ok_or_else(late)?))?;
        self.socket
            .read(buffer)
            .map_err(|error| if error.kind() == io::ErrorKind::WouldBlock { late() } else { error })
    }
}
