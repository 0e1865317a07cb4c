//! One blocking POST, which a deadline or a cancel ends promptly.
//!
//! Each call has a connection of its own, so nothing stays open between calls, or across a host's `fork`.

mod socket;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ureq::Agent;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig};
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, RustlsConnector};

use crate::limits::Limits;
use socket::{Dialer, Lookup};

/// Where to post. It has no `Debug`, and no message quotes it, since headers and queries carry keys.
pub struct Endpoint {
    uri: Uri,
    headers: HeaderMap,
    roots: RootCerts,
}

pub struct Response {
    pub status: u16,
    headers: HeaderMap,
    /// Or why it could not be read to its end.
    pub body: Result<Vec<u8>, String>,
}

/// A call that got no response. Whether the limits ended it is for the caller to check.
pub struct Failure {
    pub cause: String,
    /// Whether any of the request may have reached the server.
    pub connected: bool,
}

impl Endpoint {
    /// `path` goes at the end of the path of `base`, before its query.
    pub fn new(base: &str, path: &str) -> Result<Endpoint, String> {
        let (start, query) = base.split_at(base.find('?').unwrap_or(base.len()));
        let start = start.trim_end_matches('/');
        let uri = format!("{}{path}{query}", start.strip_suffix(path).unwrap_or(start)).parse::<Uri>().ok();
        let is_usable = |uri: &Uri| {
            let (host, authority) = (uri.host().unwrap_or(""), uri.authority().map_or("", |it| it.as_str()));
            let is_whole = authority == host || (authority.starts_with(host) && uri.port_u16().is_some());
            matches!(uri.scheme_str(), Some("http" | "https")) && !host.is_empty() && is_whole
        };
        let uri = uri.filter(|uri| is_usable(uri) && !base.contains(['@', '#']));
        let uri = uri.ok_or("expected a URL such as https://HOST/v1, with no user or password in it")?;
        Ok(Endpoint { uri, headers: HeaderMap::new(), roots: RootCerts::WebPki })
    }

    /// Adds a header to every request. It fails if a header cannot hold `value`.
    pub fn add_header(&mut self, name: &'static str, value: &str) -> Option<()> {
        let mut value = HeaderValue::from_str(value).ok().filter(|_| value.is_ascii())?;
        value.set_sensitive(true);
        self.headers.insert(HeaderName::from_static(name), value);
        Some(())
    }

    /// Trusts the certificates in `pem`, in place of the bundled roots. It fails if there are none.
    pub fn trust(&mut self, pem: &[u8]) -> Option<()> {
        let items = ureq::tls::parse_pem(pem).map_while(Result::ok);
        let roots: Vec<_> =
            items.filter_map(|item| if let PemItem::Certificate(root) = item { Some(root) } else { None }).collect();
        (!roots.is_empty()).then(|| self.roots = RootCerts::new_with_certs(&roots))
    }

    /// Whether requests are safe from the network: encrypted, or kept within this machine.
    pub fn is_private(&self) -> bool {
        self.uri.scheme_str() == Some("https") || self.is_loopback()
    }

    fn is_loopback(&self) -> bool {
        known_addresses(&self.uri).is_some_and(|all| all.iter().all(IpAddr::is_loopback))
    }

    /// Posts `json`, and reads at most `most_bytes` of the response's body. No redirect is followed.
    pub fn post(&self, json: &str, most_bytes: usize, limits: &Limits) -> Result<Response, Failure> {
        let dialer = Dialer::new(limits);
        let mut request = self.agent(dialer.clone()).post(&self.uri).content_type("application/json");
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let response = request
            .send(json)
            .map_err(|error| Failure { cause: describe(error), connected: dialer.has_connected() })?;
        let (head, body) = response.into_parts();
        let body = body.into_with_config().limit(most_bytes as u64).read_to_vec().map_err(describe);
        Ok(Response { status: head.status.as_u16(), headers: head.headers, body })
    }

    fn agent(&self, dialer: Dialer) -> Agent {
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but is an eighth the size of aws-lc")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider).root_certs(self.roots.clone());
        let config = Agent::config_builder().http_status_as_error(false).max_redirects(0).tls_config(tls.build());
        let config = config.user_agent(concat!("cyanea/", env!("CARGO_PKG_VERSION")));
        // A proxy from the environment would carry a loopback call, and its key, off the machine in the clear.
        let config = if self.is_loopback() { config.proxy(None) } else { config };
        let (lookup, ready) = (Lookup(dialer.clone()), dialer.ready());
        let connector = ().chain(ConnectProxyConnector::default()).chain(dialer).chain(RustlsConnector::default());
        Agent::with_parts(config.build(), connector.chain(ready), lookup)
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        Some(self.headers.get(name)?.to_str().ok()?.trim())
    }

    /// The wait that the server asks for before another try.
    pub fn retry_after(&self) -> Option<Duration> {
        let amount = |name, unit: f64| Duration::try_from_secs_f64(self.header(name)?.parse::<f64>().ok()? * unit).ok();
        amount("retry-after-ms", 1e-3).or_else(|| amount("retry-after", 1.0)).or_else(|| {
            let date = httpdate::parse_http_date(self.header("retry-after")?).ok()?;
            Some(date.duration_since(SystemTime::now()).unwrap_or_default())
        })
    }
}

/// The addresses of a host that needs no lookup. `localhost` is always loopback, whatever a resolver would say.
fn known_addresses(uri: &Uri) -> Option<Vec<IpAddr>> {
    let host = uri.host()?;
    if host.eq_ignore_ascii_case("localhost") {
        return Some(vec![std::net::Ipv4Addr::LOCALHOST.into(), std::net::Ipv6Addr::LOCALHOST.into()]);
    }
    Some(vec![host.trim_matches(['[', ']']).parse().ok()?])
}

fn describe(error: ureq::Error) -> String {
    match error {
        ureq::Error::Io(error) => error.to_string(),
        ureq::Error::BodyExceedsLimit(limit) => format!("it is longer than {limit} bytes"),
        ureq::Error::BadUri(_) => "the URL cannot be used".to_owned(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_goes_before_the_query_and_only_once() {
        let joined = |base| Endpoint::new(base, "/messages").unwrap().uri.to_string();
        assert_eq!(joined("https://a.invalid/v1/"), "https://a.invalid/v1/messages");
        assert_eq!(joined("https://a.invalid/v1/messages"), "https://a.invalid/v1/messages");
        assert_eq!(joined("https://a.invalid/x?api-version=1"), "https://a.invalid/x/messages?api-version=1");
    }

    #[test]
    fn bad_urls_are_refused() {
        for base in
            ["", "a.invalid/v1", "ftp://a.invalid", "http://", "http://me:pw@a.invalid", "http://a.invalid:99999"]
        {
            assert!(Endpoint::new(base, "/messages").is_err(), "{base}");
        }
    }

    #[test]
    fn only_tls_and_loopback_are_private() {
        let is_private = |base| Endpoint::new(base, "/messages").unwrap().is_private();
        assert!(
            ["https://a.invalid", "http://127.0.0.1:1", "http://[::1]:1", "http://LocalHost"]
                .into_iter()
                .all(is_private)
        );
        assert!(
            !["http://a.invalid", "http://127.0.0.1.invalid", "http://localhost.invalid"].into_iter().any(is_private)
        );
    }
}
