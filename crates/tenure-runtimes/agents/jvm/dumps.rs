//! HotSpot's heap dumper, made ready to run when the heap is full.

use std::ffi::{CStr, CString};

use crate::sys::{Jni, Method, Object};

/// Initialising it loads the native library of the classes below.
const PROVIDER: &CStr = c"com/sun/management/internal/PlatformMBeanProviderImpl";
const DUMPER: &CStr = c"com/sun/management/internal/HotSpotDiagnostic";
const COMMANDS: &CStr = c"com/sun/management/internal/DiagnosticCommandImpl";

pub struct Dumper {
    pub bean: Object,
    dump: Method,
    pub path: Object,
}

impl Dumper {
    /// Needs the `jdk.management` module.
    pub fn find(jni: Jni, path: &CStr) -> Option<Self> {
        jni.class(PROVIDER)?;
        let bean = jni.blank(jni.class(DUMPER)?)?;
        let dump = jni.method(DUMPER, c"dumpHeap0", c"(Ljava/lang/String;Z)V")?;
        // This only throws, but the first call of a native method allocates.
        jni.call_void(bean, dump, &[Object::NULL.into(); 2]);
        Some(Self { bean: jni.global(bean)?, dump, path: jni.global(jni.string(path)?)? })
    }

    /// Garbage included. Asked to collect first, the JVM warns on the program's output if a thread
    /// is in a critical section, and ZGC can hang.
    pub fn dump(&self, jni: Jni) -> Option<()> {
        jni.call_void(self.bean, self.dump, &[self.path.into(), Object::NULL.into()])
    }

    pub fn release(self, jni: Jni) {
        [self.bean, self.path].into_iter().for_each(|object| jni.drop_global(object));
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
    jni.scope(|| {
        jni.class(PROVIDER)?;
        let bean = jni.blank(jni.class(COMMANDS)?)?;
        let kind = c"(Ljava/lang/String;)Ljava/lang/String;";
        let execute = jni.method(COMMANDS, c"executeDiagnosticCommand", kind)?;
        let command = jni.string(&CString::new(command).ok()?)?;
        let answer = jni.text(jni.call(bean, execute, &[command.into()])?)?;
        Some(String::from_utf8_lossy(&answer).into_owned())
    })
}
