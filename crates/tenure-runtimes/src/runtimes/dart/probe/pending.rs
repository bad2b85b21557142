//! Whether a paused isolate has anything left to wait for.
//!
//! An isolate ends with its last open port. The ports of a timer that has just fired, of a socket that is
//! being closed and of a child that has ended are still open, so those need a look at the libraries' own state.

use serde::Deserialize;
use serde_json::json;

use super::link::Link;
use crate::probe::{Answer, Failure};
use crate::runtimes::dart::protocol::Description;

const TIMERS: &str = "Timer";
const SOCKET: &str = "Socket Event Handler";
const MAX_INSTANCES: usize = 64;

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
        let mut pipes = 0;
        for socket in self.instances("_NativeSocket")? {
            let socket = self.open_object(&socket.id)?;
            match is_open(&socket)? {
                true if !is_set(&socket, "isClosedWrite")? => return Ok(true),
                is_open => pipes += usize::from(is_open),
            }
        }
        Ok(pipes > 0 && pipes > self.spent_pipes()?)
    }

    /// A child's status comes through a pipe, which the VM closes only after it has been written.
    fn spent_pipes(&mut self) -> Answer<usize> {
        let mut count = 0;
        for child in self.instances("_ProcessImpl")? {
            let child = self.open_object(&child.id)?;
            if !is_set(&child, "_ended")? {
                continue;
            }
            if let Some(pipe) = self.follow(child, &["_exitHandler", "_raw", "_socket"])? {
                count += usize::from(is_open(&pipe)?);
            }
        }
        Ok(count)
    }

    /// `None` if a field on the way is null.
    fn follow(&mut self, mut object: Listing, path: &[&str]) -> Answer<Option<Listing>> {
        for name in path {
            let value = field(&object, name)?;
            if !value.is_object() {
                return Ok(None);
            }
            object = self.open_object(&value.id)?;
        }
        Ok(Some(object))
    }

    /// Of a class in `dart:io`.
    fn instances(&mut self, class: &str) -> Answer<Vec<Value>> {
        let class = self.find_class("dart:io", class)?;
        let all = json!({ "objectId": class, "limit": MAX_INSTANCES });
        let instances = self.call::<Listing>("getInstances", all)?.instances;
        if instances.len() == MAX_INSTANCES {
            return Err(Failure::refused("there are too many to look at"));
        }
        Ok(instances)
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

fn is_open(socket: &Listing) -> Answer<bool> {
    Ok(field(socket, "eventPort")?.is_object() && !is_set(socket, "isClosing")?)
}

fn is_set(object: &Listing, name: &str) -> Answer<bool> {
    Ok(field(object, name)?.value_as_string == "true")
}

fn field<'a>(object: &'a Listing, name: &str) -> Answer<&'a Value> {
    Ok(&object.fields.iter().find(|field| field.name == name).ok_or_else(unknown)?.value)
}

fn unknown() -> Failure {
    Failure::refused("this version's libraries are different")
}
