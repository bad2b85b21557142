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

    /// Waits for as long as the program is blocked.
    pub fn evaluate(&self, expression: &str) -> Result<(), Failure> {
        let mut socket = websocket::open(connect(self.address)?, &self.id)?;
        socket.get_ref().set_read_timeout(None)?;
        let params =
            json!({ "expression": expression, "includeCommandLineAPI": true, "silent": true });
        let request = json!({ "id": 1, "method": "Runtime.evaluate", "params": params });
        socket.send(Message::text(request.to_string())).map_err(io::Error::other)?;
        let reply = socket.read().map_err(io::Error::other)?.into_data();
        let reply: Value = serde_json::from_slice(&reply).map_err(io::Error::other)?;
        let thrown = reply["result"]["exceptionDetails"]["exception"]["description"].as_str();
        let failure = thrown.or(reply["error"]["message"].as_str());
        failure.map_or(Ok(()), |why| Err(Failure::Thrown(why.lines().next().unwrap_or(why).into())))
    }
}

fn connect(address: SocketAddr) -> io::Result<TcpStream> {
    let stream = TcpStream::connect_timeout(&address, TIMEOUT)?;
    stream.set_read_timeout(Some(TIMEOUT))?;
    Ok(stream)
}
