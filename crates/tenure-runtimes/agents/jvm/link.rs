//! The socket to Tenure. Each line that we send is JSON; each that we get is one JSON string.

use std::ffi::{CStr, CString, OsStr};
use std::fmt::{self, Display, Write as _};
use std::io::{ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::unix::{ffi::OsStrExt, net::UnixStream};
use std::time::Duration;

use crate::sys::{Jvmti, peek};

/// Of the messages. Tenure's side is `src/jvm/messages.rs`.
const VERSION: u32 = 1;
const TICK: Duration = Duration::from_millis(10);
const RELEASE: &[u8] = b"\"release\"";
const TICKS_TO_ANSWER: usize = 1000;

pub struct Link(UnixStream);

/// Tenure's answer to our hello.
pub struct Config {
    /// The mean bytes between samples. 0 samples everything.
    pub interval: i32,
    pub wants_oom: bool,
    /// The program's speed comes before precision.
    pub is_light: bool,
    /// How the name ends of the thread that runs the program's `main`.
    pub main_thread: String,
    /// Where every dump goes.
    pub dump: CString,
}

impl Link {
    pub fn open(path: &CStr) -> Option<Self> {
        let stream = UnixStream::connect(OsStr::from_bytes(path.to_bytes())).ok()?;
        stream.set_read_timeout(Some(TICK)).ok()?;
        Some(Self(stream))
    }

    /// Tenure hangs up on a JVM that it does not want.
    pub fn handshake(&self, jvmti: Jvmti) -> Option<Config> {
        let [release, command] = [c"java.vm.version", c"sun.java.command"].map(|name| {
            let mut value = jvmti.property(name).unwrap_or_default();
            // The hello must fit in the socket's buffer, whether or not Tenure reads it.
            value.truncate(4096);
            value
        });
        let (pid, java) = (std::process::id(), jvmti.java_version());
        let (release, command) = (Text(&release), Text(&command));
        self.send(&message("hello", format_args!(
            r#""version":{VERSION},"pid":{pid},"java":{java},"release":{release},"command":{command}"#
        )))?;
        let answer = (0..TICKS_TO_ANSWER).map_while(|_| self.receive()).find(|s| !s.is_empty())?;
        let mut words = answer.splitn(5, ' ');
        Some(Config {
            interval: words.next()?.parse().ok()?,
            wants_oom: words.next()?.parse().ok()?,
            is_light: words.next()?.parse().ok()?,
            main_thread: words.next()?.into(),
            dump: CString::new(words.next()?).ok()?,
        })
    }

    pub fn send(&self, lines: &str) -> Option<()> {
        (&self.0).write_all(lines.as_bytes()).ok()
    }

    /// The next command; empty after a moment of silence; `None` once Tenure has gone.
    pub fn receive(&self) -> Option<String> {
        use ErrorKind::{Interrupted, TimedOut, WouldBlock};
        let mut line = String::new();
        loop {
            // Commands are few and short, and this way there is no buffer to keep.
            let mut byte = [0];
            match ((&self.0).read(&mut byte), byte) {
                (Ok(1), [b'\n']) => return Some(line),
                (Ok(1), [b'"']) => {}
                (Ok(1), [byte]) => line.push(byte.into()),
                (Err(error), _) if matches!(error.kind(), WouldBlock | TimedOut | Interrupted) => {
                    if line.is_empty() {
                        return Some(line);
                    }
                }
                _ => return None,
            }
        }
    }

    /// For any thread, while ours is too busy to read it.
    pub fn is_release_next(&self) -> bool {
        let mut next = [0; RELEASE.len()];
        peek(&self.0, &mut next);
        next == RELEASE
    }

    pub fn close(&self) {
        let _ = self.0.shutdown(Shutdown::Both);
    }
}

pub fn message(kind: &str, fields: fmt::Arguments) -> String {
    format!("{{\"{kind}\":{{{fields}}}}}\n")
}

/// The JVM's modified UTF-8, shown as a JSON string with a character for each byte.
pub struct Text<'a>(pub &'a [u8]);

impl Display for Text<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_char('"')?;
        for &byte in self.0 {
            match byte {
                ..b' ' | b'"' | b'\\' => write!(out, "\\u{byte:04x}")?,
                _ => out.write_char(byte.into())?,
            }
        }
        out.write_char('"')
    }
}
