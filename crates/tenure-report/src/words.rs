//! The closed sets of words in reports, which renderers switch on.

/// Enums whose variants each have one spelling, in JSON, in TypeScript and in text.
macro_rules! words {
    ($($(#[$doc:meta])* $name:ident { $($(#[$mark:meta])? $variant:ident = $word:tt),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, ts_rs::TS)]
        pub enum $name {
            $($(#[$mark])? #[serde(rename = $word)] $variant),*
        }

        impl $name {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),*
                }
            }
        }
    )*};
}
pub(crate) use words;

words! {
    /// Which births a recording has.
    Coverage { All = "all", Sampled = "sampled" }
    /// How well times of death are known.
    Timing { Exact = "exact", Bracketed = "bracketed", Estimated = "estimated" }
    Clock { Ticks = "ticks", Milliseconds = "ms" }
    /// Samples are counted where the number of objects is unknown.
    Counted { Objects = "objects", Samples = "samples" }
    /// Censuses, or else objects, each at its last size until the latest that it can have died.
    SizeBasis { Censuses = "censuses", Objects = "objects" }
    /// What a verdict rests on.
    #[derive(Default)]
    VerdictBasis { #[default] Dump = "dump", Dumps = "dumps", Recording = "recording" }
    /// Exact if a leak's very objects were traced. Otherwise its site is one whose live bytes
    /// grow, matched by class or by size.
    SiteBasis { Exact = "exact", Class = "class", Size = "size" }
    Reach { Strong = "strong", WeakOnly = "weak_only", Unreachable = "unreachable" }
    MatchedBy { Id = "id", Class = "class" }
    BudgetKind { Heap = "heap", Count = "count", Bytes = "bytes", Growth = "growth" }
    ReferenceKind {
        Field = "field",
        Element = "element",
        Variable = "variable",
        Internal = "internal",
        Handle = "handle",
        Stack = "stack",
    }
}
