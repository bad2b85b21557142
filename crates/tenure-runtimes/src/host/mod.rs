//! What a session provides for its agents: a temporary folder for agents and sockets, and a scratch
//! folder beside the recordings for dumps that are not yet whole.

mod folder;
mod handover;

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, symlink};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::thread;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
pub use folder::allows_libraries;
use folder::{SOCKETS, allows_libraries_in, make_private};
use tenure_recording::files;
use tenure_system::{Process, RootFs};

use crate::error::{Error, Result};
use crate::probe::{HeapInfo, Probe};
use crate::reservations::Reservations;
use crate::session::SessionEvent;
use crate::startup::StartupFiles;
use crate::unrecorded::Unrecorded;
use crate::{Observer, Settings};

/// Anyone may enter it, and only we may list it or add to it.
const UNLISTED: &str = "open";
/// Of six bits each.
const SECRET_LENGTH: usize = 22;
const HELPERS_TIMEOUT: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub struct AgentHost {
    pub settings: Arc<Settings>,
    pub observer: Arc<dyn Observer>,
    /// On the same disk as the recordings.
    pub scratch: PathBuf,
    /// Anyone may read it, since a program that becomes another user must still find its agent.
    pub agents: PathBuf,
    /// What that path is in. Anything under it must be reached through this.
    pub root: RootFs,
    /// The process that we attach to. Its agent's word for its id is not taken.
    pub target: Option<Process>,
    pub reservations: Reservations,
    pub startup: StartupFiles,
    pub events: Sender<SessionEvent>,
}

impl AgentHost {
    pub fn open(
        output: &Path,
        settings: Settings,
        observer: Arc<dyn Observer>,
        events: Sender<SessionEvent>,
    ) -> Result<Self> {
        let (root, parent) = (RootFs::default(), folder::our_parent());
        let failed = |place: &Path| Error::setup(format!("make a folder in {}", place.display()));
        let scratch = output.join(files::scratch_name(std::process::id()));
        make_private(&root, &scratch).map_err(failed(output))?;
        if !settings.dump_on.has(tenure_recorder::DumpEvent::Signal) {
            // For `tenure dump`, whose signal we would pass on.
            fs::write(scratch.join(files::NO_SIGNAL), "").map_err(failed(output))?;
        }
        let made = folder::make(&root, &parent).inspect_err(|_| drop(fs::remove_dir_all(&scratch)));
        let (settings, agents) = (settings.into(), made.map_err(failed(&parent))?);
        let (reservations, target) = (Reservations::default(), None);
        let startup =
            StartupFiles { root: root.clone(), folder: agents.join(SOCKETS), target: None };
        let host = Self {
            settings,
            observer,
            scratch,
            agents,
            root,
            target,
            reservations,
            startup,
            events,
        };
        host.open_handover().map_err(failed(&parent)).map(|()| host)
    }

    /// For `attach`. If the process has another `root`, the agents' folder moves there.
    pub fn aim_at(&mut self, process: &Process, root: RootFs) -> Result<()> {
        (self.target, self.startup.target) = (Some(process.clone()), Some(process.id()));
        if root.is_ours() {
            return Ok(());
        }
        let _ = fs::remove_dir_all(&self.agents);
        let parents = folder::parents_for(process, &root);
        let made = parents.iter().find_map(|parent| folder::make(&root, parent).ok());
        self.root = root;
        // The old name is gone, and so stands for no folder.
        self.agents =
            made.ok_or(Error::NoAgent("it has no temporary folder that can be written".into()))?;
        (self.startup.root, self.startup.folder) = (self.root.clone(), self.agents.join(SOCKETS));
        self.open_handover().map_err(Error::setup("make a folder in its file system"))
    }

    /// Fails with the reason why the process that we attach to cannot load our native code.
    pub fn check_libraries(&self) -> Result<(), String> {
        if self.target.as_ref().is_some_and(|target| target.maps().contains("/ld-musl-")) {
            return Err("it runs on musl, and our agent is built for glibc".into());
        }
        let parent = self.agents.parent().unwrap_or(&self.agents).display();
        let noexec =
            || format!("our agent cannot be loaded from {parent}, which is mounted noexec");
        allows_libraries_in(&self.root, &self.agents).then_some(()).ok_or_else(noexec)
    }

    /// The recordings' folder.
    pub fn output(&self) -> &Path {
        self.scratch.parent().unwrap_or(&self.scratch)
    }

    /// Writes one of an agent's files.
    pub fn unpack(&self, name: &str, content: &[u8]) -> Result<PathBuf> {
        let path = self.agents.join(name);
        let _ = self.root.remove_file(&path);
        let write = |path: &Path| {
            let mut file = File::create_new(path)?;
            file.write_all(content)
                .and_then(|()| file.set_permissions(Permissions::from_mode(0o644)))
        };
        self.root
            .with_entry(&path, write)
            .map_err(Error::setup(format!("write {}", path.display())))?;
        Ok(path)
    }

    /// A place that only the user can reach, for sockets and secrets.
    pub fn private(&self, name: &str) -> PathBuf {
        self.agents.join(SOCKETS).join(name)
    }

    /// Opens a socket. `handshake` gets each agent that connects, on a thread of its own.
    pub fn listen(
        &self,
        name: &str,
        handshake: impl Fn(&Self, UnixStream) + Clone + Send + 'static,
    ) -> Result<PathBuf> {
        let (path, host) = (self.private(name), self.clone());
        let listener = self.root.with_entry(&path, |path| UnixListener::bind(path));
        let listener = listener.map_err(Error::setup("open a socket"))?;
        thread::spawn(move || {
            for stream in listener.incoming().map_while(std::io::Result::ok) {
                let (host, handshake) = (host.clone(), handshake.clone());
                thread::spawn(move || handshake(&host, stream));
            }
        });
        Ok(path)
    }

    /// Moves a socket to a secret name that any user can connect to, and leaves a link to it. So a
    /// process that has read the link may become another user. The system goes on showing the name
    /// that the socket was bound to.
    pub fn open_to_other_users(&self, socket: &Path) -> Result<()> {
        if !self.root.is_ours() {
            // The socket is that user's already.
            let own = socket.with_extension("socket");
            let link = |path: &Path| {
                fs::rename(path, path.with_extension("socket")).and_then(|()| symlink(&own, path))
            };
            return self.root.with_entry(socket, link).map_err(Error::setup("open a socket"));
        }
        let folder = self.agents.join(UNLISTED);
        let open = || {
            let mut random = [0; SECRET_LENGTH];
            getrandom::fill(&mut random)?;
            let secret = folder.join(&URL_SAFE_NO_PAD.encode(random)[..SECRET_LENGTH]);
            fs::DirBuilder::new().mode(0o700).recursive(true).create(&folder)?;
            fs::set_permissions(&folder, Permissions::from_mode(0o711))?;
            fs::set_permissions(socket, Permissions::from_mode(0o666))?;
            fs::rename(socket, &secret)?;
            symlink(secret, socket)
        };
        open().map_err(Error::setup("open a socket"))
    }

    pub fn send(&self, event: SessionEvent) {
        let _ = self.events.send(event);
    }

    /// Starts a recording of the probe's heap.
    pub fn add_heap(&self, mut info: HeapInfo, probe: impl Probe + 'static) {
        info.watched.process = self.target.as_ref().map_or(info.watched.process, Process::id);
        self.send(SessionEvent::Connected(Box::new(info), Box::new(probe)));
    }

    /// A program turned up that cannot be recorded. `why` says what would work.
    pub fn add_unrecorded(&self, name: &str, process: Option<u32>, why: String) {
        self.send(SessionEvent::Unrecorded(Unrecorded { name: name.into(), process, why }));
    }

    pub fn close(&self) {
        let _ = fs::remove_dir_all(&self.scratch);
        let remove =
            |path: &Path| drop(self.root.with_entry(path, |path| fs::remove_dir_all(path)));
        remove(&self.agents.join(SOCKETS));
        remove(&self.agents.join(UNLISTED));
        // A runtime does not start if its options name a missing agent.
        let name = self.agents.file_name().unwrap_or_default().to_string_lossy();
        let is_in_use =
            || if self.target.is_some() { Some(false) } else { Process::any_has("environ", &name) };
        // A program's helpers, such as those of `multiprocessing`, end just after it.
        let since = Instant::now();
        while is_in_use() == Some(true) && since.elapsed() < HELPERS_TIMEOUT {
            thread::sleep(HELPERS_TIMEOUT / 10);
        }
        if is_in_use() == Some(false) {
            remove(&self.agents);
        }
    }
}
