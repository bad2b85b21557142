//! The client's side of a WebSocket, which Node's inspector and Dart's service both speak.

use std::io;
use std::net::TcpStream;

use tungstenite::WebSocket;
use tungstenite::protocol::WebSocketConfig;

/// `path` is a secret, so no error repeats it.
pub fn open(stream: TcpStream, path: &str) -> io::Result<WebSocket<TcpStream>> {
    stream.set_nodelay(true)?;
    let url = format!("ws://{}/{path}", stream.peer_addr()?);
    let config = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
    let opened = tungstenite::client::client_with_config(url, stream, Some(config));
    Ok(opened.map_err(|_| io::Error::other("it does not accept a WebSocket"))?.0)
}
