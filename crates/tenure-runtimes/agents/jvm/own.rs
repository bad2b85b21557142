//! What is on the heap for our sake. Censuses skip it by its tags, and the reader of a dump finds it
//! in our hook's field.

use std::ffi::CStr;

use crate::exit::HOOK;
use crate::sys::{Jni, Jvmti, Object};

/// No row of a census has this number.
pub const TAG: usize = i32::MAX as usize;

/// Every public way to the management beans loads this class, and ours does not.
const FINDER: &[u8] = b"Ljava/lang/management/ManagementFactory$PlatformMBeanFinder;";
const MANAGEMENT: [&[u8]; 3] =
    [b"Ljava/lang/management/", b"Lsun/management/", b"Lcom/sun/management/"];

/// What a thread is made of, in one version of Java or another.
const THREAD_PARTS: [(&CStr, &CStr); 4] = [
    (c"holder", c"Ljava/lang/Thread$FieldHolder;"),
    (c"blockerLock", c"Ljava/lang/Object;"),
    (c"interruptLock", c"Ljava/lang/Object;"),
    (c"inheritedAccessControlContext", c"Ljava/security/AccessControlContext;"),
];

/// Marks this thread, the hook, and these strings and other objects.
pub fn mark(
    jvmti: Jvmti,
    jni: Jni,
    hook: Object,
    strings: &[Object],
    others: &[Object],
) -> Option<()> {
    let (class, string) = (c"java/lang/Thread", c"Ljava/lang/String;");
    let thread = jni.call_static(class, c"currentThread", c"()Ljava/lang/Thread;")?;
    let part = |(name, kind)| jni.get(thread, jni.field(class, name, kind)?);
    let strings: Vec<_> =
        part((c"name", string)).into_iter().chain(strings.iter().copied()).collect();
    let value = jni.field(c"java/lang/String", c"value", c"[B")?;

    let mut all = [&[hook, jni.class(HOOK)?, thread], others, &strings].concat();
    all.extend(THREAD_PARTS.into_iter().filter_map(part));
    all.extend(strings.iter().filter_map(|&string| jni.get(string, value)));
    let list = jni.array(&all)?;
    all.into_iter().chain([list]).try_for_each(|object| jvmti.set_tag(object, TAG))?;
    jni.set(hook, jni.field(HOOK, c"(tenure)", c"[Ljava/lang/Object;")?, list);
    Some(())
}

/// A test for the classes whose instances are all ours, given every loaded class's signature.
pub fn classes(loaded: &[Vec<u8>]) -> impl Fn(&[u8]) -> bool + use<> {
    let is_shared = loaded.iter().any(|signature| signature == FINDER);
    move |signature| {
        let element = signature.strip_prefix(b"[").unwrap_or(signature);
        element == b"Ltenure/Hook;"
            || !is_shared && MANAGEMENT.iter().any(|package| element.starts_with(package))
    }
}
