//! Memory for whatever grows with the heap.

mod bits;
mod column;
mod evictor;
mod list;
mod prefetch;
mod texts;
mod workspace;

pub use bits::Bits;
pub use column::{Column, split};
pub use list::List;
pub use prefetch::prefetch;
pub use texts::Texts;
pub use workspace::{Progress, Workspace};
