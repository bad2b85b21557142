//! Who may ask. Heaps hold secrets, and every user and web page on the machine can reach the port.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ::http::StatusCode;

use super::error::{ApiError, ApiResult};
use super::http::Request;
use crate::error::{Error, Result};

pub struct Guard {
    port: u16,
    token: String,
    /// Leads to the token, once. A browser's command line can be read by other users, so it gets
    /// this instead.
    ticket: String,
    has_ticket: AtomicBool,
}

pub enum Admission<'a> {
    /// The path after the token and its slash.
    Route(&'a str),
    Ticket,
}

impl Guard {
    pub fn new(port: u16) -> Result<Self> {
        Ok(Self { port, token: secret()?, ticket: secret()?, has_ticket: AtomicBool::new(false) })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// An address that works once.
    pub fn ticket(&self) -> String {
        self.has_ticket.store(true, Relaxed);
        format!("http://127.0.0.1:{}/{}/", self.port, self.ticket)
    }

    pub fn admit<'a>(&self, request: &Request<'a>) -> ApiResult<Admission<'a>> {
        let forbid = |why| Err(ApiError::new(StatusCode::FORBIDDEN, why));
        // Another name is a site that has pointed its DNS at this machine.
        let hosts: Vec<_> = request.headers("Host").collect();
        let host = match hosts[..] {
            [host] if self.is_our_host(host) => host,
            _ => return forbid("the Host is not the viewer's"),
        };
        if request.headers("Origin").any(|origin| origin.strip_prefix(b"http://") != Some(host)) {
            return forbid("the Origin is not the viewer's");
        }
        let path = request.path.strip_prefix('/').unwrap_or_default();
        let (offered, route) = path.split_once('/').unzip();
        let offered = offered.unwrap_or(path);
        let admission = match route {
            Some(route) if is_same(offered, &self.token) => Admission::Route(route),
            // Without the last slash, the page's relative addresses would lack the token.
            None if is_same(offered, &self.token) => Admission::Ticket,
            _ if is_same(offered, &self.ticket) && self.has_ticket.swap(false, Relaxed) => {
                Admission::Ticket
            }
            _ => return forbid("this needs the token: use the address that `tenure view` printed"),
        };
        match request.method {
            "GET" => Ok(admission),
            _ => Err(ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "every route takes GET")),
        }
    }

    fn is_our_host(&self, host: &[u8]) -> bool {
        let host = String::from_utf8_lossy(host);
        let (name, port) = host.split_once(':').unwrap_or((&host, "80"));
        ["127.0.0.1", "localhost"].contains(&name) && port == self.port.to_string()
    }
}

/// 128 bits from the system, in hexadecimal.
pub fn secret() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(Error::Random)?;
    Ok(format!("{:032x}", u128::from_ne_bytes(bytes)))
}

/// Takes as long wherever they differ.
fn is_same(offered: &str, secret: &str) -> bool {
    let difference = offered.bytes().zip(secret.bytes()).fold(0, |sum, (a, b)| sum | a ^ b);
    offered.len() == secret.len() && std::hint::black_box(difference) == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_works_once_and_only_after_it_was_given_out() {
        let guard = Guard::new(8000).unwrap();
        let headers = &[httparse::Header { name: "Host", value: b"127.0.0.1:8000" }];
        let path = &format!("/{}/", guard.ticket);
        let knock = || {
            guard.admit(&Request {
                method: "GET",
                path,
                query: "",
                headers,
                is_abandoned: &|| false,
            })
        };
        assert!(knock().is_err());
        assert!(guard.ticket().ends_with(path) && !guard.address().ends_with(path));
        assert!(matches!(knock(), Ok(Admission::Ticket)));
        assert!(knock().is_err());
    }
}
