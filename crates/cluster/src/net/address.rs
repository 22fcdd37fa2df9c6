//! Where a server listens, as the user writes it.

use std::net::{Ipv6Addr, SocketAddr};
use std::str::FromStr;
use std::{fmt, io};

use tokio::net::lookup_host;

/// A host and a port: `PORT` or `:PORT` for 127.0.0.1, `HOST:PORT`, or `[IPV6]:PORT`.
#[derive(Clone, Debug)]
pub struct Address {
    host: String,
    port: u16,
}

impl Address {
    /// Looks the host up. IPv4 comes first, so that `localhost` and a bare port mean the same.
    pub(super) async fn resolve(&self) -> io::Result<Vec<SocketAddr>> {
        let mut found: Vec<_> = lookup_host((self.host.as_str(), self.port)).await?.collect();
        found.sort_by_key(SocketAddr::is_ipv6);
        Ok(found)
    }
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Address, String> {
        let (host, port) = text.rsplit_once(':').unwrap_or(("", text));
        let port = port
            .parse()
            .map_err(|_| "write PORT or HOST:PORT, with a port from 0 to 65535".to_owned())?;
        let in_brackets = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let host = match in_brackets {
            Some(inner) if inner.parse::<Ipv6Addr>().is_ok() => inner,
            _ if host.is_empty() => "127.0.0.1",
            _ if host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c)) => host,
            _ => {
                return Err(format!(
                    "`{host}` is not a host: write a name, an IPv4 address, or an IPv6 address \
                     in brackets, as in [::1]:{port}"
                ));
            }
        };
        Ok(Address { host: host.to_owned(), port })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Address { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}
