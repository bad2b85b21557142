//! A client of the inspector's port.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpStream};

use serde_json::{Value, json};
use tenure_system::Process;
use tungstenite::Message;

use super::{TIMEOUT, hidden_id};
use crate::websocket;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("it lists no target")]
    NoTarget,
    #[error("{0}")]
    Thrown(String),
    #[error(transparent)]
    Connection(#[from] io::Error),
}

pub struct Inspector {
    address: SocketAddr,
    /// The secret that lets a client in.
    id: String,
}

impl Inspector {
    pub fn find(process: &Process, address: SocketAddr) -> Result<Self, Failure> {
        let mut listing = connect(address)?;
        write!(listing, "GET /json/list HTTP/1.1\r\nHost: {address}\r\n\r\n")?;
        let (mut listing, mut status) = (BufReader::new(listing), String::new());
        listing.read_line(&mut status)?;
        let id = if status.starts_with("HTTP/1.0 404") {
            hidden_id::find(process, |id| {
                connect(address).and_then(|to| websocket::open(to, id)).is_ok()
            })
        } else {
            (&mut listing).lines().map_while(Result::ok).find(String::is_empty);
            let targets =
                serde_json::Deserializer::from_reader(listing).into_iter::<Value>().next();
            targets.and_then(|targets| Some(targets.ok()?[0]["id"].as_str()?.into()))
        };
        Ok(Self { address, id: id.ok_or(Failure::NoTarget)? })
    }

    pub fn evaluate(&self, expression: &str) -> Result<(), Failure> {
        let params =
            json!({ "expression": expression, "includeCommandLineAPI": true, "silent": true });
        self.call("Runtime.evaluate", &params, &mut io::sink()).map(drop)
    }

    pub fn heap_size(&self) -> Result<u64, Failure> {
        let usage = self.call("Runtime.getHeapUsage", &json!({}), &mut io::sink())?;
        Ok(usage["usedSize"].as_f64().unwrap_or(f64::MAX) as u64)
    }

    pub fn snapshot(&self, out: &mut impl Write) -> Result<(), Failure> {
        self.call("HeapProfiler.takeHeapSnapshot", &json!({}), out).map(drop)
    }

    /// Waits for as long as the program is blocked. The `chunks` of a snapshot come before the answer.
    fn call(
        &self,
        method: &str,
        params: &Value,
        chunks: &mut impl Write,
    ) -> Result<Value, Failure> {
        let mut socket = websocket::open(connect(self.address)?, &self.id)?;
        socket.get_ref().set_read_timeout(None)?;
        let request = json!({ "id": 1, "method": method, "params": params });
        socket.send(Message::text(request.to_string())).map_err(io::Error::other)?;
        let mut reply = loop {
            let message = socket.read().map_err(io::Error::other)?.into_data();
            let message: Value = serde_json::from_slice(&message).map_err(io::Error::other)?;
            if message["id"] == 1 {
                break message;
            }
            chunks.write_all(message["params"]["chunk"].as_str().unwrap_or("").as_bytes())?;
        };
        let thrown = reply["result"]["exceptionDetails"]["exception"]["description"].as_str();
        match thrown.or(reply["error"]["message"].as_str()) {
            Some(why) => Err(Failure::Thrown(why.lines().next().unwrap_or(why).into())),
            None => Ok(reply["result"].take()),
        }
    }
}

fn connect(address: SocketAddr) -> io::Result<TcpStream> {
    let stream = TcpStream::connect_timeout(&address, TIMEOUT)?;
    stream.set_read_timeout(Some(TIMEOUT))?;
    Ok(stream)
}
