//! The socket under ureq. It waits in short turns, and looks at the deadline and the cancel flag between them.
//!
//! ureq's own socket can only be interrupted from another thread, and its timeouts fire late on a silent peer.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use ureq::Error;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, Either, LazyBuffers, NextTimeout, Transport,
};

use crate::limits::{Cancel, Limits};

/// One turn of waiting. The kernel rounds it up to its tick, which is 10 ms at worst.
const TURN: Duration = Duration::from_millis(4);
/// The most for a name lookup, and again for connecting. A cancel cannot interrupt either.
const SETUP_TIME: Duration = Duration::from_secs(3);

/// Opens the connection of one call.
#[derive(Clone, Debug)]
pub(super) struct Dialer {
    deadline: Instant,
    cancel: Cancel,
    connected: Arc<AtomicBool>,
}

impl Dialer {
    pub fn new(limits: &Limits) -> Dialer {
        let deadline = Instant::now() + limits.remaining();
        Dialer { deadline, cancel: limits.cancel().clone(), connected: Arc::default() }
    }

    /// The link that goes last in the chain, after any proxy and TLS.
    pub fn ready(&self) -> Ready {
        Ready(self.connected.clone())
    }

    /// Whether the whole chain was set up, so that the request itself could be sent.
    pub fn has_connected(&self) -> bool {
        self.connected.load(Relaxed)
    }

    fn time_left(&self) -> io::Result<Duration> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left.is_zero() || self.cancel.is_requested() { Err(io::Error::other("no reply in time")) } else { Ok(left) }
    }

    /// Tries the addresses in order. Each gets an equal share of the time that is left.
    fn dial(&self, addresses: &[SocketAddr]) -> io::Result<TcpStream> {
        let end = Instant::now() + SETUP_TIME;
        let mut failure = io::Error::other("the host has no address");
        for (tried, address) in addresses.iter().enumerate() {
            // A host with many addresses must still leave each one time for a round trip.
            let share = end.saturating_duration_since(Instant::now()) / (addresses.len() - tried).min(3) as u32;
            match TcpStream::connect_timeout(address, share.max(TURN).min(self.time_left()?)) {
                Ok(stream) => return Ok(stream),
                Err(error) if tried == 0 => failure = error,
                Err(_) => {}
            }
        }
        Err(failure)
    }

    /// Repeats a read or a write until it gets somewhere.
    fn persist(&self, mut transfer: impl FnMut() -> io::Result<usize>) -> io::Result<usize> {
        loop {
            self.time_left()?;
            match transfer() {
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                done => return done,
            }
        }
    }
}

impl<In: Transport> Connector<In> for Dialer {
    type Out = Either<In, Socket>;

    fn connect(&self, details: &ConnectionDetails, proxied: Option<In>) -> Result<Option<Self::Out>, Error> {
        if let Some(tunnel) = proxied {
            return Ok(Some(Either::A(tunnel)));
        }
        let stream = self.dial(&details.addrs)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(TURN))?;
        stream.set_write_timeout(Some(TURN))?;
        let buffers = LazyBuffers::new(details.config.input_buffer_size(), details.config.output_buffer_size());
        Ok(Some(Either::B(Socket { stream, buffers, dialer: self.clone() })))
    }
}

#[derive(Debug)]
pub(super) struct Ready(Arc<AtomicBool>);

impl<In: Transport> Connector<In> for Ready {
    type Out = In;

    fn connect(&self, _: &ConnectionDetails, connection: Option<In>) -> Result<Option<In>, Error> {
        self.0.store(true, Relaxed);
        Ok(connection)
    }
}

#[derive(Debug)]
pub(super) struct Socket {
    stream: TcpStream,
    buffers: LazyBuffers,
    dialer: Dialer,
}

impl Transport for Socket {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, _: NextTimeout) -> Result<(), Error> {
        let mut unsent = &self.buffers.output()[..amount];
        while !unsent.is_empty() {
            unsent = &unsent[self.dialer.persist(|| self.stream.write(unsent))?..];
        }
        Ok(())
    }

    fn await_input(&mut self, _: NextTimeout) -> Result<bool, Error> {
        let amount = self.dialer.persist(|| self.stream.read(self.buffers.input_append_buf()))?;
        self.buffers.input_appended(amount);
        Ok(amount > 0)
    }

    fn is_open(&mut self) -> bool {
        false
    }
}

/// Looks a name up within a short time. ureq starts a thread for that, so an address goes without it.
#[derive(Debug)]
pub(super) struct Lookup(pub Dialer);

impl Resolver for Lookup {
    fn resolve(&self, uri: &Uri, config: &Config, mut timeout: NextTimeout) -> Result<ResolvedSocketAddrs, Error> {
        let Some(known) = super::known_addresses(uri) else {
            (timeout.after, timeout.reason) = (SETUP_TIME.min(self.0.time_left()?).into(), ureq::Timeout::Resolve);
            return DefaultResolver::default().resolve(uri, config, timeout);
        };
        let port = uri.port_u16().unwrap_or(if uri.scheme_str() == Some("https") { 443 } else { 80 });
        let mut addresses = self.empty();
        known.into_iter().for_each(|address| addresses.push(SocketAddr::new(address, port)));
        Ok(addresses)
    }
}
