//! As much of HTTP as one user's browser needs: one GET a connection, each on a thread.

use std::cell::Cell;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::error::ApiError;

/// Browsers send along the cookies of every other program on localhost.
const MAX_HEAD_LENGTH: usize = 64 << 10;
const MAX_HEADERS: usize = 100;
const MAX_CONNECTIONS: usize = 128;
const TIMEOUT: Duration = Duration::from_secs(30);

const COMMON_HEADERS: &str = "Connection: close\r\nCache-Control: no-store\r\n\
    Referrer-Policy: no-referrer\r\nX-Content-Type-Options: nosniff\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\nCross-Origin-Opener-Policy: same-origin\r\n";

pub struct Request<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub query: &'a str,
    pub headers: &'a [httparse::Header<'a>],
    /// Whether the browser has stopped waiting. It is cheap enough to ask in a loop.
    pub is_abandoned: &'a dyn Fn() -> bool,
}

impl Request<'_> {
    pub fn headers(&self, name: &str) -> impl Iterator<Item = &[u8]> {
        let named = self.headers.iter().filter(move |one| one.name.eq_ignore_ascii_case(name));
        named.map(|header| header.value)
    }
}

pub struct Response {
    status: http::StatusCode,
    headers: String,
    body: String,
}

impl Response {
    fn new(kind: &str, policy: &str, body: String) -> Self {
        let headers = format!(
            "Content-Type: {kind}; charset=utf-8\r\n\
             Content-Security-Policy: {policy}; frame-ancestors 'none'\r\n"
        );
        Self { status: http::StatusCode::OK, headers, body }
    }

    pub fn page(html: String, policy: &str) -> Self {
        Self::new("text/html", policy, html)
    }

    pub fn json(body: String) -> Self {
        Self::new("application/json", "default-src 'none'", body)
    }

    pub fn redirect(address: String) -> Self {
        let Self { headers, body, .. } = Self::json(String::new());
        let headers = format!("{headers}Location: {address}\r\n");
        Self { status: http::StatusCode::SEE_OTHER, headers, body }
    }
}

impl From<ApiError> for Response {
    fn from(error: ApiError) -> Self {
        Self { status: error.status, ..Self::json(crate::output::inert(&error)) }
    }
}

type Handler<'a> = &'a (dyn Fn(&Request) -> Response + Sync);

pub fn serve(listener: &TcpListener, respond: Handler) -> ! {
    let open = &AtomicUsize::new(0);
    std::thread::scope(|scope| {
        loop {
            let accepted = (open.load(Relaxed) < MAX_CONNECTIONS).then(|| listener.accept());
            let Some(Ok((stream, _))) = accepted else {
                std::thread::sleep(Duration::from_millis(10));
                continue;
            };
            open.fetch_add(1, Relaxed);
            let work = move || {
                // A browser that has gone away is no fault of ours.
                let _ = converse(stream, respond);
                open.fetch_sub(1, Relaxed);
            };
            if std::thread::Builder::new().spawn_scoped(scope, work).is_err() {
                open.fetch_sub(1, Relaxed);
            }
        }
    })
}

fn converse(mut stream: TcpStream, respond: Handler) -> io::Result<()> {
    stream.set_nodelay(true)?;
    stream.set_write_timeout(Some(TIMEOUT))?;
    let Response { status, headers, body } = hear(&mut stream, respond)?;
    let length = body.len();
    let head = format!("HTTP/1.1 {status}\r\n{COMMON_HEADERS}{headers}Content-Length: {length}");
    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
    // Closing with input unread would reset the connection, and could lose the response.
    stream.shutdown(Shutdown::Write)?;
    stream.set_read_timeout(Some(Duration::from_secs(1)))?;
    stream.read(&mut [0; MAX_HEAD_LENGTH]).map(drop)
}

fn hear(stream: &mut TcpStream, respond: Handler) -> io::Result<Response> {
    let (mut head, mut length) = (vec![0; MAX_HEAD_LENGTH], 0);
    let deadline = Instant::now() + TIMEOUT;
    while length < MAX_HEAD_LENGTH {
        stream.set_read_timeout(Some(deadline.saturating_duration_since(Instant::now())))?;
        length += match stream.read(&mut head[length..])? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            more => more,
        };
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut parsed = httparse::Request::new(&mut headers);
        match parsed.parse(&head[..length]) {
            Err(error) => return Ok(ApiError::bad_request(error).into()),
            Ok(httparse::Status::Partial) => continue,
            Ok(httparse::Status::Complete(_)) => {}
        }
        let (method, target) = (parsed.method.unwrap_or(""), parsed.path.unwrap_or(""));
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let is_abandoned = &watch(stream);
        let request = Request { method, path, query, headers: parsed.headers, is_abandoned };
        return Ok(catch_unwind(AssertUnwindSafe(|| respond(&request))).unwrap_or_else(|_| {
            let why = "Tenure has a bug; its terminal has the details";
            ApiError::new(http::StatusCode::INTERNAL_SERVER_ERROR, why).into()
        }));
    }
    Ok(ApiError::bad_request("the request is too long").into())
}

/// A test for whether the other end has closed the connection.
fn watch(stream: &TcpStream) -> impl Fn() -> bool {
    const INTERVAL: Duration = Duration::from_millis(100);
    let (looked, is_closed) = (Cell::new(Instant::now()), Cell::new(false));
    move || {
        if looked.get().elapsed() > INTERVAL && stream.set_nonblocking(true).is_ok() {
            let peeked = stream.peek(&mut [0]).map_err(|error| error.kind());
            is_closed.set(!matches!(peeked, Ok(1..) | Err(io::ErrorKind::WouldBlock)));
            looked.set(Instant::now());
            let _ = stream.set_nonblocking(false);
        }
        is_closed.get()
    }
}
