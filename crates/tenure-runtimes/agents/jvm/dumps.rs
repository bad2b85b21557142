//! HotSpot's heap dumper, made ready to run when the heap is full.

use std::ffi::{CStr, CString};

use crate::sys::{Jni, Method, Object};

/// Initialising it loads the native library of the classes below.
const PROVIDER: &CStr = c"com/sun/management/internal/PlatformMBeanProviderImpl";
const DUMPER: &CStr = c"com/sun/management/internal/HotSpotDiagnostic";
const COMMANDS: &CStr = c"com/sun/management/internal/DiagnosticCommandImpl";

pub struct Dumper {
    bean: Object,
    dump: Method,
    path: Object,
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

/// Sets the level at which the JVM logs JVMTI on standard output. It logs an error there whenever
/// it tells an agent that memory has run out.
pub fn set_jvmti_log(jni: Jni, level: &str) -> Option<()> {
    jni.class(PROVIDER)?;
    let bean = jni.blank(jni.class(COMMANDS)?)?;
    let kind = c"(Ljava/lang/String;)Ljava/lang/String;";
    let execute = jni.method(COMMANDS, c"executeDiagnosticCommand", kind)?;
    let run = |command: &CStr| jni.text(jni.call(bean, execute, &[jni.string(command)?.into()])?);
    // As in ` #0: stdout all=warning uptime,level,tags`. The last word would be reset if left out.
    let outputs = String::from_utf8(run(c"VM.log list")?).ok()?;
    let decorators = outputs.split_once("#0: stdout ")?.1.split_whitespace().nth(1)?;
    let command = format!("VM.log output=#0 what=jvmti={level} decorators={decorators}");
    run(&CString::new(command).ok()?).map(drop)
}
