//! Bytes in an instance that its class's record does not mention.

use super::layout::FieldCounts;
use super::stack_chunks::STACK_CHUNK;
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
        STACK_CHUNK => &[Type::Reference, word, Type::Int, Type::Byte, Type::Byte],
        _ => &[],
    };
    injected.iter().for_each(|&kind| fields.add(kind));
}

/// Fields that HotSpot keeps apart from all others, so that threads do not fight over a cache line.
#[derive(Clone, Copy)]
pub struct Contended {
    /// How many times [`PADDING`] comes before the last field. It comes once more after it.
    pub paddings: u64,
    /// The bytes of the fields after that padding, and the type whose alignment they begin on.
    pub last_bytes: u64,
    pub boundary: Type,
}

/// The JDK's own uses of `@Contended`, which it ignores in other code.
pub fn contended(name: &str, declared: impl Fn(&str) -> bool) -> Option<Contended> {
    use Type::{Byte, Long, Reference};
    let name = name.strip_prefix("java.util.concurrent.").unwrap_or(name);
    let (paddings, last_bytes, boundary) = match name {
        // JDK 7 and libraries of its time padded by hand.
        _ if declared("pad00") || declared("p0") => return None,
        "java.lang.Thread" if declared("threadLocalRandomSeed") && !declared("holder") => {
            (1, 16, Long)
        }
        "ConcurrentHashMap$CounterCell" | "atomic.Striped64$Cell" => (1, 8, Long),
        "ForkJoinPool" => (1, if declared("mode") { 8 } else { 12 }, Long),
        "ForkJoinPool$WorkQueue" => (1, if declared("parking") { 24 } else { 12 }, Reference),
        "Exchanger$Node" if declared("bound") => (1, 0, Byte),
        "Exchanger$Slot" if declared("entry") => (1, 0, Byte),
        "SubmissionPublisher$BufferedSubscription" => (2, 12, Long),
        _ => return None,
    };
    Some(Contended { paddings, last_bytes, boundary })
}
