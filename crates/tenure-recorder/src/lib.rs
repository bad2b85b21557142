//! The heap recorder that a virtual machine embeds.
//!
//! The VM tells a [`Recorder`] what its allocator and collector do, and the recorder writes a
//! `.tenure` recording for the `tenure` command to report on. How much the VM must tell, and what
//! it gets for that, depends on the [`Level`].
//!
//! One recorder serves one heap, from one thread at a time. It never calls the VM's allocator.
//! It encodes and writes on a thread of its own; if a write fails, it says so once and the program
//! runs on. A stale [`Handle`] or an unknown id is counted in the [`Summary`] and otherwise ignored.
//!
//! ```
//! use tenure_recorder::*;
//!
//! let options = Options::new("Toy 1.0", "demo.toy", Level::Exact);
//! let mut recorder = Recorder::new(options, std::io::sink())?;
//! let pair = recorder.class(Class::new("Pair"));
//! let main = recorder.frame(Frame::new("main", Origin::User).at("demo.toy", 1, 3));
//! let stack = recorder.push(StackId::EMPTY, main);
//!
//! let inner = recorder.birth(pair, 16, stack); // tick 1
//! let outer = recorder.birth(pair, 16, stack); // tick 2; the VM stores `inner` in it
//! recorder.dropped(inner); // and lets go of its own reference
//! recorder.birth(pair, 16, stack); // tick 3
//! recorder.dropped(outer);
//! recorder.birth(pair, 16, stack); // tick 4
//!
//! // The collector finds both unreachable, shows their edges, and sweeps them.
//! let mut marking = recorder.marking_ended(Precision::Exact);
//! marking.dead(outer, &[inner]);
//! marking.dead(inner, &[]);
//! marking.finish();
//! assert_eq!(recorder.free(inner).map(|death| death.tick), Some(3));
//! recorder.free(outer);
//! recorder.collected(Collection::Major);
//!
//! assert_eq!(recorder.finish()?.objects, 4);
//! # Ok::<(), Error>(())
//! ```

mod addresses;
mod dump;
mod histogram;
mod merlin;
mod objects;
mod options;
mod outcome;
mod output;
mod recorder;
mod replay;
mod sampler;
mod sink;
mod stacks;
mod stats;

pub use addresses::{AddressMap, Walk};
pub use dump::{DumpError, DumpFormat, DumpOn, DumpOnError, EdgeName, HeapWalk};
pub use merlin::{Death, Marking, Precision};
pub use objects::Handle;
pub use options::{Level, Options};
pub use outcome::{Error, Summary};
pub use recorder::{Permanent, Recorder};
pub use sink::{Folder, Sink, SinkFile};
pub use stats::{Push, StatsConsumer};
pub use tenure_recording::{
    Class, ClassId, Collection, DumpEvent, Frame, FrameId, IntervalUpdate, Origin, Space, StackId,
};
#[doc(hidden)]
pub use {
    dump::heapsnapshot,
    output::spawn_without_signals,
    recorder::{RecordedObject, WatchedRecorder},
    replay::Replayer,
};
