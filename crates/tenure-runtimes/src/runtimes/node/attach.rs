//! Puts the agent into a running process, through an inspector port that is closed again at once.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use rustix::process::Signal;
use serde_json::{Value, json};
use tenure_system::Process;
use tungstenite::{Message, WebSocket};

use crate::error::{Error, Result};
use crate::host::AgentHost;

const DEFAULT_PORT: u16 = 9229;
const STARTING: Duration = Duration::from_secs(3);
const RETRY: Duration = Duration::from_millis(20);
const TIMEOUT: Duration = Duration::from_secs(10);

pub fn is_node(process: &Process) -> bool {
    let program = fs::read_link(process.file("exe")).unwrap_or_default();
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    matches!(name.trim_end_matches(" (deleted)"), "node" | "nodejs")
        || process.maps().contains("/libnode.so")
}

pub fn attach(process: &Process, host: &AgentHost) -> Result<()> {
    let preload = super::unpack(host, true)?;

    let theirs = listening(process).into_iter().find(|address| is_inspector(process, address));
    let address = theirs.map_or_else(|| open_port(process), Ok).map_err(Error::Unsupported)?;

    let failed = |why| Error::Unsupported(format!("its inspector on {address} failed: {why}"));
    let load = format!("void require({})", json!(preload.to_string_lossy()));
    let run = |expression: &str| evaluate(&mut connect(address)?, expression);
    let (mut loaded, asked) = (run(&load), Instant::now());
    // Node may still be starting, and not have `require` yet.
    while loaded.is_err() && asked.elapsed() < STARTING {
        std::thread::sleep(RETRY);
        loaded = run(&load);
    }
    let asked = Instant::now();
    while theirs.is_none() && listening(process).contains(&address) {
        if asked.elapsed() > TIMEOUT {
            host.observer.notice(&format!("its inspector on {address} could not be closed"));
            break;
        }
        // This ends the connection too, so there is no answer.
        let _ = run("void process._debugEnd()");
        std::thread::sleep(RETRY);
    }
    loaded.map_err(failed)?;
    host.startup.take_declined().pop().map_or(Ok(()), |one| Err(Error::Unsupported(one.why)))
}

/// Whether the user has opened this port as the inspector. Other ports are the program's, and we
/// send them nothing.
fn is_inspector(process: &Process, address: &SocketAddr) -> bool {
    let words = ["cmdline", "environ"].map(|file| process.strings(file).unwrap_or_default());
    let words = words.concat().join(" ");
    let options = words.split(' ').filter_map(|word| word.split_once("--inspect"));
    let mut ports = options.filter_map(|(_, value)| value.rsplit(['=', ':']).next()?.parse().ok());
    address.port() == ports.next_back().unwrap_or(DEFAULT_PORT)
}

fn open_port(process: &Process) -> Result<SocketAddr, String> {
    const OTHERWISE: &str = "Start it with --inspect-port=0, or under `tenure record`";
    // Without a handler, the signal would end it.
    if !process.catches(Signal::USR1.as_raw()) {
        return Err(
            "its inspector cannot be opened by a signal. Start it under `tenure record`".into()
        );
    }
    let (before, asked) = (listening(process), Instant::now());
    process.signal(Signal::USR1).map_err(|error| error.to_string())?;
    while asked.elapsed() < TIMEOUT {
        if let Some(&address) = listening(process).difference(&before).next() {
            return Ok(address);
        }
        std::thread::sleep(RETRY);
    }
    Err(format!(
        "it did not open its inspector. Port {DEFAULT_PORT} may be taken, the inspector may be open \
         already on a random port, or it handles SIGUSR1 itself. {OTHERWISE}. If it is only blocked, it will open the port when it next runs"
    ))
}

/// The TCP ports that this process itself listens on, as we would reach them.
fn listening(process: &Process) -> BTreeSet<SocketAddr> {
    const LISTEN: &str = "0A";
    let sockets = BTreeSet::from_iter(process.open_files());
    let tables = ["net/tcp", "net/tcp6"].map(|table| fs::read_to_string(process.file(table)));
    let rows = tables.iter().flatten().flat_map(|table| table.lines());
    rows.filter_map(|row| {
        let fields: Vec<_> = row.split_whitespace().collect();
        let socket = std::path::PathBuf::from(format!("socket:[{}]", fields.get(9)?));
        let is_listening = fields[3] == LISTEN && sockets.contains(&socket);
        let (host, port) = fields[1].split_once(':').filter(|_| is_listening)?;
        // Each 32-bit word is printed in the machine's own order.
        let words =
            (0..host.len() / 8).map(|at| u32::from_str_radix(&host[at * 8..][..8], 16).ok());
        let bytes: Vec<_> = words.flatten().flat_map(u32::to_ne_bytes).collect();
        let host = match <[u8; 16]>::try_from(&bytes[..]) {
            Ok(bytes) if bytes == [0; 16] => Ipv6Addr::LOCALHOST.into(),
            Ok(bytes) => bytes.into(),
            Err(_) if bytes == [0; 4] => Ipv4Addr::LOCALHOST.into(),
            Err(_) => <[u8; 4]>::try_from(&bytes[..]).ok()?.into(),
        };
        Some(SocketAddr::new(host, u16::from_str_radix(port, 16).ok()?))
    })
    .collect()
}

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

fn connect(address: SocketAddr) -> Outcome<WebSocket<TcpStream>> {
    let open = || -> Outcome<TcpStream> {
        let stream = TcpStream::connect_timeout(&address, TIMEOUT)?;
        stream.set_read_timeout(Some(TIMEOUT))?;
        Ok(stream)
    };
    let mut listing = open()?;
    write!(listing, "GET /json/list HTTP/1.1\r\nHost: {address}\r\n\r\n")?;
    let mut listing = BufReader::new(listing);
    (&mut listing).lines().map_while(std::io::Result::ok).find(String::is_empty);
    let targets = serde_json::Deserializer::from_reader(listing).into_iter::<Value>().next();
    let targets = targets.ok_or("it lists no target")??;
    let id = targets[0]["id"].as_str().ok_or("it lists no target")?;
    Ok(crate::websocket::open(open()?, id)?)
}

fn evaluate(socket: &mut WebSocket<TcpStream>, expression: &str) -> Outcome<()> {
    let params = json!({ "expression": expression, "includeCommandLineAPI": true, "silent": true });
    let request = json!({ "id": 1, "method": "Runtime.evaluate", "params": params });
    socket.send(Message::text(request.to_string()))?;
    let reply: Value = serde_json::from_slice(&socket.read()?.into_data())?;
    let thrown = reply["result"]["exceptionDetails"]["exception"]["description"].as_str();
    let failure = thrown.or(reply["error"]["message"].as_str());
    failure.map_or(Ok(()), |why| Err(why.lines().next().unwrap_or(why).into()))
}
