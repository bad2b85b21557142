//! Whether a paused isolate has anything left to wait for.
//!
//! An isolate ends with its last open port. The ports of a timer that has just fired and of a socket
//! that is being closed are still open, so those need a look at the libraries' own state.

use serde::Deserialize;
use serde_json::json;

use super::link::Link;
use crate::probe::{Answer, Failure};
use crate::runtimes::dart::protocol::Description;

const TIMERS: &str = "Timer";
const SOCKET: &str = "Socket Event Handler";
const MAX_SOCKETS: usize = 64;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Listing {
    ports: Vec<Value>,
    instances: Vec<Value>,
    fields: Vec<Field>,
    static_value: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Field {
    name: String,
    value: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Value {
    id: String,
    kind: String,
    debug_name: String,
    value_as_string: String,
}

impl Value {
    fn is_object(&self) -> bool {
        !matches!(self.kind.as_str(), "Null" | "NotInitialized")
    }
}

impl Link {
    /// False if that is not sure. Finding the sockets takes about as long as a collection.
    pub fn is_about_to_end(&mut self) -> Answer<bool> {
        match self.has_nothing_pending() {
            Err(Failure::Refused(_)) => Ok(false),
            answer => answer,
        }
    }

    fn has_nothing_pending(&mut self) -> Answer<bool> {
        let ports = self.call::<Listing>("getPorts", json!({}))?.ports;
        let has = |name| ports.iter().any(|port| port.debug_name == name);
        Ok(ports.iter().all(|port| [TIMERS, SOCKET].contains(&port.debug_name.as_str()))
            && !(has(TIMERS) && self.has_timers()?)
            && !(has(SOCKET) && self.has_open_sockets()?))
    }

    fn has_timers(&mut self) -> Answer<bool> {
        let class = self.find_class("dart:isolate", "_Timer")?;
        let fields = self.describe(&class)?.fields;
        let mut read = |name: &str| {
            let field = fields.iter().find(|field| field.name == name).ok_or_else(unknown)?;
            self.open_object(&field.id).map(|field| field.static_value)
        };
        let (immediate, later) = (read("_firstZeroTimer")?, read("_heap")?);
        Ok(immediate.is_object()
            || later.is_object()
                && field(&self.open_object(&later.id)?, "_used")?.value_as_string != "0")
    }

    fn has_open_sockets(&mut self) -> Answer<bool> {
        let class = self.find_class("dart:io", "_NativeSocket")?;
        let all = json!({ "objectId": class, "limit": MAX_SOCKETS });
        let sockets = self.call::<Listing>("getInstances", all)?.instances;
        for socket in &sockets {
            let socket = self.open_object(&socket.id)?;
            let is_closing = field(&socket, "isClosing")?.value_as_string == "true";
            if field(&socket, "eventPort")?.is_object() && !is_closing {
                return Ok(true);
            }
        }
        Ok(sockets.len() == MAX_SOCKETS)
    }

    fn find_class(&mut self, uri: &str, name: &str) -> Answer<String> {
        let libraries = self.call::<Description>("getIsolate", json!({}))?.libraries;
        let library = libraries.iter().find(|library| library.uri == uri).ok_or_else(unknown)?;
        let mut classes = self.describe(&library.id)?.classes.into_iter();
        Ok(classes.find(|class| class.name == name).ok_or_else(unknown)?.id)
    }

    fn open_object(&mut self, id: &str) -> Answer<Listing> {
        self.call("getObject", json!({ "objectId": id }))
    }
}

fn field<'a>(object: &'a Listing, name: &str) -> Answer<&'a Value> {
    Ok(&object.fields.iter().find(|field| field.name == name).ok_or_else(unknown)?.value)
}

fn unknown() -> Failure {
    Failure::refused("this version's libraries are different")
}
