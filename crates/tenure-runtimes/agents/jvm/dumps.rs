//! HotSpot's heap dumper, made ready to run when the heap is full.

use std::ffi::{CStr, CString};

use crate::sys::{Global, Jni};

/// Initialising it loads the native library of the classes below.
const PROVIDER: &CStr = c"com/sun/management/internal/PlatformMBeanProviderImpl";
const DUMPER: &CStr = c"com/sun/management/internal/HotSpotDiagnostic";
const COMMANDS: &CStr = c"com/sun/management/internal/DiagnosticCommandImpl";

pub struct Dumper {
    pub bean: Global,
    /// A string.
    pub path: Global,
}

impl Dumper {
    /// Needs the `jdk.management` module.
    pub fn find(jni: Jni, path: &CStr) -> Option<Self> {
        jni.class(PROVIDER)?;
        let (bean, path) = (jni.allocate(DUMPER)?, jni.string(path)?);
        let dumper = Self { bean: jni.global(&bean)?, path: jni.global(&path)? };
        // This only throws, but the first call of a native method allocates.
        dumper.dump_to(jni, false);
        Some(dumper)
    }

    /// Garbage included. Asked to collect first, the JVM warns on the program's output if a thread
    /// is in a critical section, and ZGC can hang.
    pub fn dump(&self, jni: Jni) -> Option<()> {
        self.dump_to(jni, true)
    }

    fn dump_to(&self, jni: Jni, has_path: bool) -> Option<()> {
        let path = if has_path { self.path.handle() as u64 } else { 0 };
        // SAFETY: The arguments are a string or null, and false.
        unsafe { jni.call_void(&self.bean, (c"dumpHeap0", c"(Ljava/lang/String;Z)V"), &[path, 0]) }
    }
}

/// What we have changed in the JVM to get a dump when memory runs out, as commands that undo it.
pub struct Changes(Vec<String>);

impl Changes {
    /// `None` if the JVM cannot tell us without a word on the program's output.
    pub fn for_oom(jni: Jni, dump: &CStr) -> Option<Self> {
        // The JVM logs an error on standard output whenever it tells an agent. Its outputs are
        // listed as in ` #0: stdout all=warning uptime,level,tags`. The last word must be repeated.
        let outputs = diagnose(jni, "VM.log list")?;
        let decorators = outputs.split_once("#0: stdout ")?.1.split_whitespace().nth(1)?;
        let log = |level| format!("VM.log output=#0 what=jvmti={level} decorators={decorators}");
        let mut changes = vec![(log("off"), log("warning"))];

        // These flags end the JVM before any agent is told, so only its own dump comes in time.
        let flags = diagnose(jni, "VM.flags")?;
        let is_set = |event| flags.contains(&format!("-XX:+{event}OnOutOfMemoryError"));
        if (is_set("Exit") || is_set("Crash")) && !is_set("HeapDump") {
            let theirs = flags.split(" -XX:").find_map(|flag| flag.strip_prefix("HeapDumpPath="));
            let path = |path: &str| format!("VM.set_flag HeapDumpPath \"{}\"", path.trim());
            let dumps = |on| format!("VM.set_flag HeapDumpOnOutOfMemoryError {on}");
            let ours = format!("{}-oom", dump.to_str().ok()?);
            changes.push((path(&ours), path(theirs.unwrap_or("."))));
            changes.push((dumps(true), dumps(false)));
        }
        let make = |(change, undo): (String, String)| diagnose(jni, &change).map(|_| undo);
        changes.into_iter().map(make).collect::<Option<_>>().map(Self)
    }

    pub fn undo(&self, jni: Jni) {
        self.0.iter().rev().for_each(|command| drop(diagnose(jni, command)));
    }
}

/// Runs a command as `jcmd` would.
fn diagnose(jni: Jni, command: &str) -> Option<String> {
    jni.class(PROVIDER)?;
    let (bean, command) = (jni.allocate(COMMANDS)?, jni.string(&CString::new(command).ok()?)?);
    let method = (c"executeDiagnosticCommand", c"(Ljava/lang/String;)Ljava/lang/String;");
    // SAFETY: It takes a string, and returns one.
    let answer = unsafe { jni.text(&*jni.call_with(&bean, method, &[command.handle() as u64])?) };
    Some(String::from_utf8_lossy(&answer?).into_owned())
}
