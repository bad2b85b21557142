//! A socket for one child. It is outside our private folder, since the program may have become
//! another user.

use std::fs::{self, Permissions};
use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::time::Duration;

use tenure_system::{Process, RootFs};

use super::{Child, DumpFormat};
use crate::host::AgentHost;
use crate::probe::{Answer, Failure};
use crate::wire::Wire;

pub struct Invitation {
    listener: UnixListener,
    root: RootFs,
    program: Process,
    pub socket: PathBuf,
    /// Other processes of the program's user can connect too, but do not know this.
    pub token: String,
    /// The child is to leave every core to whoever else wants it.
    pub when_idle: bool,
}

impl Invitation {
    pub fn new(host: &AgentHost, program: &Process, when_idle: bool) -> Answer<Self> {
        let random = || format!("{:016x}", RandomState::new().hash_one(()));
        let (root, socket) = (host.root.clone(), host.agents.join(random()));
        let listener = root.with_entry(&socket, |path| UnixListener::bind(path))?;
        let made =
            Self { listener, root, program: program.clone(), socket, token: random(), when_idle };
        made.listener.set_nonblocking(true)?;
        made.root.with(&made.socket, |socket| {
            fs::set_permissions(socket, Permissions::from_mode(0o600))?;
            chown(socket, program.file_user(), None)
        })?;
        Ok(made)
    }

    /// Call it once the agent has forked.
    pub fn accept(self, was_quiet: bool, format: DumpFormat) -> Answer<Child> {
        let streams = self.listener.incoming().map_while(Result::ok);
        let is_invited = |mut wire: Wire| {
            let token: String = wire.receive(Duration::ZERO).ok()??;
            (token == self.token).then_some(wire)
        };
        let wire = streams.map(Wire::new).find_map(is_invited);
        let wire = wire.ok_or(Failure::refused("the forked child did not connect"))?;
        Ok(Child::new(wire, self.program.clone(), was_quiet, self.when_idle, format))
    }
}

impl Drop for Invitation {
    fn drop(&mut self) {
        let _ = self.root.remove_file(&self.socket);
    }
}
