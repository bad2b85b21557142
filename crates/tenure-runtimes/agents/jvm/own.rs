//! What is on the heap for our sake. Censuses skip it by its tags, and the reader of a dump finds it
//! in our hook's field.

use std::ffi::CStr;

use crate::dumps::Dumper;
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

/// Marks this thread, the hook and the dumper.
pub fn mark(jvmti: Jvmti, jni: Jni, hook: &Object, dumper: Option<&Dumper>) -> Option<()> {
    let (class, hook_class) = (c"java/lang/Thread", jni.class(HOOK)?);
    let thread = jni.call_static(class, c"currentThread", c"()Ljava/lang/Thread;")?;
    let part = |(name, kind)| jni.get(&thread, class, name, kind);
    let name = part((c"name", c"Ljava/lang/String;"));
    let (bean, path) = dumper.map(|dumper| (&*dumper.bean, &*dumper.path)).unzip();
    let strings = name.as_deref().into_iter().chain(path);
    let bytes = |string| jni.get(string, c"java/lang/String", c"value", c"[B");
    let parts = THREAD_PARTS.into_iter().filter_map(part);
    let parts: Vec<_> = parts.chain(strings.clone().filter_map(bytes)).collect();

    let mut all = vec![hook, &hook_class, &thread];
    all.extend(bean.into_iter().chain(strings));
    all.extend(parts.iter().map(|part| &**part));
    let list = jni.set_array(hook, c"(tenure)", all.len() as i32)?;
    (0..).zip(&all).try_for_each(|(index, object)| jni.set_element(&list, index, object))?;
    all.into_iter().chain([&*list]).try_for_each(|object| jvmti.set_tag(object, TAG))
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
