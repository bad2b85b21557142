//! The stream between an agent and Tenure: JSON, a line for each message.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::probe::{Answer, Failure};

pub struct Wire {
    stream: BufReader<UnixStream>,
    /// What has come of a line so far.
    line: Vec<u8>,
}

impl Wire {
    pub fn new(stream: UnixStream) -> Self {
        Self { stream: BufReader::with_capacity(1 << 16, stream), line: Vec::new() }
    }

    pub fn send(&mut self, message: &impl Serialize) -> Answer {
        let mut line = serde_json::to_vec(message).map_err(std::io::Error::from)?;
        line.push(b'\n');
        self.stream.get_ref().write_all(&line).map_err(|_| Failure::Gone)
    }

    /// For what follows the last message. A read fails if the stream is silent for `timeout`.
    pub fn bytes(&mut self, timeout: Duration) -> &mut impl BufRead {
        let _ = self.stream.get_ref().set_read_timeout(Some(timeout));
        &mut self.stream
    }

    /// The next message, unless the stream is silent for `timeout`.
    pub fn receive<T: DeserializeOwned>(&mut self, timeout: Duration) -> Answer<Option<T>> {
        if self.stream.buffer().is_empty() {
            // Some systems refuse this once the other end has closed, and reading then ends anyway.
            let _ =
                self.stream.get_ref().set_read_timeout(Some(timeout.max(Duration::from_millis(1))));
        }
        match self.stream.read_until(b'\n', &mut self.line) {
            Ok(_) if self.line.ends_with(b"\n") => {
                let message = serde_json::from_slice(&self.line);
                self.line.clear();
                message.map_err(|error| Failure::Refused(format!("the agent is garbled: {error}")))
            }
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                Ok(None)
            }
            _ => Err(Failure::Gone),
        }
    }
}
