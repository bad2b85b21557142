//! A running viewer, and plain HTTP to it.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use crate::{Running, Sandbox};

/// One session in four is kept, on line 4.
pub const LEAKY: &str = r#"local Session = { __name = "Session" }
local sessions = {}
local function open(id)
  return setmetatable({ id = id, secret = ("hunter2"):rep(id % 9 + 6) }, Session)
end
for id = 1, 12000 do
  local session = open(id)
  if id % 4 == 0 then sessions[#sessions + 1] = session end
end
"#;

pub struct Served {
    _process: Running,
    pub host: String,
    pub token: String,
}

pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Sandbox {
    /// With `LEAKY` recorded into `out`.
    pub fn leaky(options: &str) -> Self {
        let sandbox = Self::with(LEAKY);
        sandbox.run(&format!("record -o out {options} app.lua")).ok();
        sandbox
    }

    pub fn view(&self, words: &str) -> Served {
        let mut process = Running::start(&mut self.tenure(&format!("view {words}")));
        let address = process.line();
        let parts: Vec<_> = address.split('/').collect();
        Served { _process: process, host: parts[2].into(), token: parts[3].into() }
    }
}

impl Served {
    pub fn send(&self, request: &str) -> Reply {
        let (mut stream, mut reply) = (TcpStream::connect(&self.host).unwrap(), String::new());
        stream.write_all(format!("{request}\r\n\r\n").as_bytes()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        Reply { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    pub fn get(&self, route: &str) -> Reply {
        self.send(&format!("GET /{}/{route} HTTP/1.1\r\nHost: {}", self.token, self.host))
    }

    #[track_caller]
    pub fn ask(&self, question: &str) -> Value {
        let Reply { status, body, .. } = self.get(&format!("api/{question}"));
        assert_eq!(status, 200, "{question}: {body}");
        serde_json::from_str(&body).unwrap()
    }

    #[track_caller]
    pub fn refuses(&self, question: &str, expected: u16, message: &str) {
        let Reply { status, body, .. } = self.get(&format!("api/{question}"));
        assert!(status == expected && body.contains(message), "{question}: {status} {body}");
    }
}
