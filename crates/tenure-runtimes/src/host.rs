//! What a session provides for its agents: a temporary folder for agents and sockets, and a scratch
//! folder beside the recordings for dumps that are not yet whole.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, symlink};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::thread;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use tenure_recording::files;
use tenure_system::Process;

use crate::error::{Error, Result};
use crate::probe::{HeapInfo, Probe};
use crate::reservations::Reservations;
use crate::session::SessionEvent;
use crate::startup::StartupFiles;
use crate::unrecorded::Unrecorded;
use crate::{Observer, Settings};

/// A socket's whole path must fit in about 100 bytes.
const MAX_PARENT_LENGTH: usize = 60;
const SOCKETS: &str = "sockets";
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
        let parent = std::path::absolute(std::env::temp_dir()).ok();
        let parent = parent.filter(|parent| parent.as_os_str().len() <= MAX_PARENT_LENGTH);
        let parent = parent.filter(|parent| needs_no_quoting(parent));
        let parent = parent.filter(|parent| !is_lost_by_setuid(parent));
        let parent = parent.unwrap_or_else(|| "/tmp".into());
        let failed = |place: &Path| Error::setup(format!("make a folder in {}", place.display()));
        let made = tempfile::Builder::new().prefix("tenure-").tempdir_in(&parent);
        let agents = made.map_err(failed(&parent))?;
        let private = |path: &Path| DirBuilder::new().mode(0o700).create(path);
        private(&agents.path().join(SOCKETS)).map_err(failed(&parent))?;
        fs::set_permissions(&agents, Permissions::from_mode(0o755)).map_err(failed(&parent))?;
        let scratch = output.join(files::scratch_name(std::process::id()));
        private(&scratch).map_err(failed(output))?;
        if !settings.dump_on.has(tenure_recorder::DumpEvent::Signal) {
            // For `tenure dump`, whose signal we would pass on.
            fs::write(scratch.join(files::NO_SIGNAL), "").map_err(failed(output))?;
        }
        let (settings, agents) = (settings.into(), agents.keep());
        let (reservations, startup) = (Reservations::default(), StartupFiles(agents.join(SOCKETS)));
        Ok(Self { settings, observer, scratch, agents, reservations, startup, events })
    }

    /// The recordings' folder.
    pub fn output(&self) -> &Path {
        self.scratch.parent().unwrap_or(&self.scratch)
    }

    /// Writes one of an agent's files.
    pub fn unpack(&self, name: &str, content: &[u8]) -> Result<PathBuf> {
        let path = self.agents.join(name);
        fs::write(&path, content)
            .and_then(|()| fs::set_permissions(&path, Permissions::from_mode(0o644)))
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
        let listener = UnixListener::bind(&path).map_err(Error::setup("open a socket"))?;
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
        let folder = self.agents.join(UNLISTED);
        let open = || {
            let mut random = [0; SECRET_LENGTH];
            getrandom::fill(&mut random)?;
            let secret = folder.join(&URL_SAFE_NO_PAD.encode(random)[..SECRET_LENGTH]);
            DirBuilder::new().mode(0o700).recursive(true).create(&folder)?;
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
    pub fn add_heap(&self, info: HeapInfo, probe: impl Probe + 'static) {
        self.send(SessionEvent::Connected(Box::new(info), Box::new(probe)));
    }

    /// A program turned up that cannot be recorded. `why` says what would work.
    pub fn add_unrecorded(&self, name: &str, process: Option<u32>, why: String) {
        self.send(SessionEvent::Unrecorded(Unrecorded { name: name.into(), process, why }));
    }

    pub fn close(&self) {
        let _ = fs::remove_dir_all(&self.scratch);
        let _ = fs::remove_dir_all(self.agents.join(SOCKETS));
        let _ = fs::remove_dir_all(self.agents.join(UNLISTED));
        // A runtime does not start if its options name a missing agent.
        let name = self.agents.file_name().unwrap_or_default().to_string_lossy();
        let is_in_use = || Process::any_has("environ", &name);
        // A program's helpers, such as those of `multiprocessing`, end just after it.
        let since = Instant::now();
        while is_in_use() == Some(true) && since.elapsed() < HELPERS_TIMEOUT {
            thread::sleep(HELPERS_TIMEOUT / 10);
        }
        if is_in_use() == Some(false) {
            let _ = fs::remove_dir_all(&self.agents);
        }
    }
}

/// False if the folder is mounted `noexec`.
pub fn allows_libraries(folder: &Path) -> bool {
    #[cfg(target_os = "linux")]
    if let Ok(mount) = rustix::fs::statvfs(folder) {
        return !mount.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC);
    }
    folder.exists()
}

/// Whether a program of root's that becomes another user would lose its agent there, and not in `/tmp`.
fn is_lost_by_setuid(folder: &Path) -> bool {
    let is_closed = |path: &Path| path.metadata().is_ok_and(|it| it.permissions().mode() & 1 == 0);
    rustix::process::geteuid().is_root()
        && folder.canonicalize().is_ok_and(|folder| folder.ancestors().any(is_closed))
        && rustix::fs::access("/tmp", rustix::fs::Access::WRITE_OK).is_ok()
        && allows_libraries("/tmp".as_ref())
}

/// Agents' paths go into lists of options, and each runtime has its own idea of quotes, or none.
fn needs_no_quoting(path: &Path) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+@".contains(byte);
    path.as_os_str().as_encoded_bytes().iter().all(is_plain)
}
