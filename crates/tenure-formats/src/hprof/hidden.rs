//! Bytes in an instance that its class's record does not mention.

use super::layout::FieldCounts;
use super::types::Type;

/// What HotSpot puts on each side of fields marked `@Contended`.
pub const PADDING: u64 = 128;

/// Adds the fields that HotSpot injects into a class of this name, whose own fields are `declared`.
/// Which are injected changes between versions, and the declared ones tell the version.
pub fn inject(name: &str, declared: impl Fn(&str) -> bool, word: Type, fields: &mut FieldCounts) {
    let injected: &[Type] = match name {
        "java.lang.ClassLoader" if declared("parallelLockMap") => &[word],
        "java.lang.Module" => &[word],
        "java.lang.invoke.MemberName" if !declared("vmindex") => &[word],
        "java.lang.invoke.ResolvedMethodName" if declared("vmholder") => &[word],
        "java.lang.invoke.ResolvedMethodName" => &[word, Type::Reference],
        "java.lang.invoke.MethodHandleNatives$CallSiteContext" => &[word, Type::Long],
        "java.lang.invoke.CallSite" if !declared("context") => &[word, Type::Long],
        "java.lang.StackFrameInfo" => &[Type::Short],
        "java.lang.InternalError" => &[Type::Boolean],
        "java.lang.Thread" if declared("holder") => &[word, Type::Int, Type::Boolean, Type::Short],
        "java.lang.VirtualThread" if declared("timeoutTask") => &[word],
        _ => &[],
    };
    injected.iter().for_each(|&kind| fields.add(kind));
}

/// How many times [`PADDING`] comes in a class of this name.
pub fn paddings(name: &str, declared: impl Fn(&str) -> bool) -> u64 {
    match name.strip_prefix("java.util.concurrent.").unwrap_or(name) {
        "java.lang.Thread" if declared("threadLocalRandomSeed") && !declared("holder") => 2,
        "ConcurrentHashMap$CounterCell" | "atomic.Striped64$Cell" if !declared("p0") => 2,
        _ => 0,
    }
}
