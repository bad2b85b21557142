//! A connection to a VM's service: JSON-RPC over a WebSocket.

use std::collections::VecDeque;
use std::io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
use std::net::TcpStream;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tungstenite::{Bytes, Error::Io, Message as Frame, WebSocket};

use super::protocol::Event;
use crate::probe::{Answer, Failure};
use crate::websocket;

pub enum Message {
    Reply(u64, Reply),
    Event(Box<Event>),
    /// A part of a heap snapshot.
    Chunk(Box<Event>, Bytes),
}

pub struct Reply(Result<Box<RawValue>, String>);

impl Reply {
    pub fn parse<T: DeserializeOwned>(self) -> Answer<T> {
        serde_json::from_str(self.0.map_err(Failure::Refused)?.get()).map_err(garbled)
    }
}

#[derive(Deserialize)]
struct Envelope {
    id: Option<u64>,
    result: Option<Box<RawValue>>,
    error: Option<Value>,
    params: Option<Notice>,
}

#[derive(Deserialize)]
struct Notice {
    event: Box<Event>,
}

pub struct Service {
    socket: WebSocket<TcpStream>,
    requests: u64,
    /// What came while `call` waited for something else.
    backlog: VecDeque<Message>,
}

impl Service {
    /// `address` is `http://HOST:PORT/TOKEN/`. No failure repeats it.
    pub fn connect(address: &str, streams: &[&str]) -> Answer<Self> {
        let parts = address.strip_prefix("http://").and_then(|rest| rest.split_once('/'));
        let (host, token) = parts.ok_or_else(|| garbled("its address"))?;
        let open = |stream| websocket::open(stream, &format!("{token}ws"));
        let socket = TcpStream::connect(host).and_then(open).map_err(|_| Failure::Gone)?;
        let mut service = Self { socket, requests: 0, backlog: VecDeque::new() };
        for stream in streams {
            service.tell("streamListen", json!({ "streamId": stream }))?;
        }
        Ok(service)
    }

    /// Returns the request's id. Requests go out together, at the next `receive` or `flush`.
    pub fn send(&mut self, method: &str, params: Value) -> Answer<u64> {
        self.requests += 1;
        let request =
            json!({ "jsonrpc": "2.0", "id": self.requests, "method": method, "params": params });
        self.socket.write(Frame::text(request.to_string())).map_err(|_| Failure::Gone)?;
        Ok(self.requests)
    }

    pub fn flush(&mut self) -> Answer {
        self.socket.flush().map_err(|_| Failure::Gone)
    }

    /// Only for the VM itself or a paused isolate, since a running one may never answer.
    pub fn call<T: DeserializeOwned>(&mut self, method: &str, params: Value) -> Answer<T> {
        let request = self.send(method, params)?;
        loop {
            match self.read(Duration::from_secs(60))? {
                Some(Message::Reply(id, reply)) if id == request => return reply.parse(),
                other => self.backlog.extend(other),
            }
        }
    }

    /// A `call` whose result says nothing.
    pub fn tell(&mut self, method: &str, params: Value) -> Answer {
        self.call::<serde::de::IgnoredAny>(method, params).map(drop)
    }

    /// The next message, unless there is none for `timeout`.
    pub fn receive(&mut self, timeout: Duration) -> Answer<Option<Message>> {
        self.backlog.pop_front().map_or_else(|| self.read(timeout), |message| Ok(Some(message)))
    }

    fn read(&mut self, timeout: Duration) -> Answer<Option<Message>> {
        self.flush()?;
        let _ = self.socket.get_ref().set_read_timeout(Some(timeout.max(Duration::from_millis(1))));
        match self.socket.read() {
            Ok(Frame::Text(text)) => decode(text.as_bytes()),
            Ok(Frame::Binary(frame)) => decode_chunk(&frame).map(Some),
            Ok(_) => Ok(None),
            Err(Io(error)) if matches!(error.kind(), WouldBlock | TimedOut | Interrupted) => {
                Ok(None)
            }
            Err(_) => Err(Failure::Gone),
        }
    }
}

fn decode(json: &[u8]) -> Answer<Option<Message>> {
    let Envelope { id, result, error, params } = serde_json::from_slice(json).map_err(garbled)?;
    let Some(id) = id else { return Ok(params.map(|notice| Message::Event(notice.event))) };
    let why = || {
        let error = error.unwrap_or_default();
        let text = error["data"]["details"].as_str().or(error["message"].as_str());
        format!("the VM says \"{}\"", text.unwrap_or_default().trim())
    };
    Ok(Some(Message::Reply(id, Reply(result.ok_or_else(why)))))
}

/// A frame starts with the offset of its data, and an event fills the gap.
fn decode_chunk(frame: &Bytes) -> Answer<Message> {
    let offset = frame.first_chunk().map_or(0, |bytes| u32::from_le_bytes(*bytes) as usize);
    match frame.get(4..offset).map(decode).transpose()?.flatten() {
        Some(Message::Event(event)) => Ok(Message::Chunk(event, frame.slice(offset..))),
        _ => Err(garbled("a part of a snapshot")),
    }
}

fn garbled(what: impl std::fmt::Display) -> Failure {
    Failure::Refused(format!("the VM service is garbled: {what}"))
}
