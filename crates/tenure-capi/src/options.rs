//! What a recorder is asked to do.

use std::ffi::{c_char, c_void};

use tenure_recorder::{DumpFormat, DumpOn, Level, Options};

use crate::arguments::text;
use crate::errors::{Failure, attempt};
use crate::sink::*;

/// The VM reports collections, moves and heap walks.
pub const TENURE_LEVEL_CENSUS: u32 = 0;
/// It reports the births that `tenure_sample` picks, and what becomes of those objects.
pub const TENURE_LEVEL_SAMPLED: u32 = 1;
/// It reports every birth, resize, change of class and free.
pub const TENURE_LEVEL_ALLOCATIONS: u32 = 2;
/// It also reports dropped references, and the edges of the dead.
pub const TENURE_LEVEL_EXACT: u32 = 3;
/// It also reports addresses, and every store and root.
pub const TENURE_LEVEL_TRACE: u32 = 4;

/// The settings from which recorders are started. A setter that returns false sets an error.
pub struct TenureOptions {
    runtime: String,
    program: String,
    level: Level,
    dump_on: DumpOn,
    dump_format: DumpFormat,
    dump_limit: Option<u64>,
    pub(crate) destination: Option<Destination>,
}

pub(crate) enum Destination {
    Folder(std::path::PathBuf),
    Callbacks(Callbacks),
}

impl TenureOptions {
    pub(crate) fn for_recorder(&self) -> Options {
        let options = Options::new(&self.runtime, &self.program, self.level)
            .dump_on(self.dump_on.clone())
            .dump_format(self.dump_format);
        self.dump_limit.into_iter().fold(options, Options::dump_limit)
    }
}

/// `argument` must be null or a string.
pub(crate) unsafe fn required(argument: *const c_char, name: &str) -> Result<String, Failure> {
    // SAFETY: the caller promises it.
    Ok(unsafe { text(argument) }.ok_or_else(|| format!("the {name} is null"))?.into())
}

fn change(
    options: Option<&mut TenureOptions>,
    setter: impl FnOnce(&mut TenureOptions) -> Result<(), Failure>,
) -> bool {
    attempt(|| setter(options.ok_or("the options are null")?)).is_some()
}

/// `runtime` and `program` head the reports, and `level` is a `TENURE_LEVEL_` constant. On failure,
/// sets an error and returns null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_options_new(
    runtime: *const c_char,
    program: *const c_char,
    level: u32,
) -> Option<Box<TenureOptions>> {
    attempt(|| {
        let level = match level {
            TENURE_LEVEL_CENSUS => Level::Census,
            TENURE_LEVEL_SAMPLED => Level::Sampled { interval: 512 << 10 },
            TENURE_LEVEL_ALLOCATIONS => Level::Allocations,
            TENURE_LEVEL_EXACT => Level::Exact,
            TENURE_LEVEL_TRACE => Level::Trace,
            _ => return Err(format!("{level} is not a level").into()),
        };
        // SAFETY: the caller passes null or a string.
        let (runtime, program) =
            unsafe { (required(runtime, "runtime")?, required(program, "program")?) };
        let (dump_on, dump_format, dump_limit, destination) = Default::default();
        Ok(Box::new(TenureOptions {
            runtime,
            program,
            level,
            dump_on,
            dump_format,
            dump_limit,
            destination,
        }))
    })
}

/// Frees options. Recorders that were started from them carry on.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_options_free(options: Option<Box<TenureOptions>>) {
    drop(options);
}

/// Writes into a folder, which is made if need be. No file in it is ever overwritten.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_options_folder(
    options: Option<&mut TenureOptions>,
    path: *const c_char,
) -> bool {
    change(options, |options| {
        // SAFETY: the caller passes null or a string.
        let path = (!path.is_null()).then(|| unsafe { std::ffi::CStr::from_ptr(path) });
        let path = path.ok_or("the path is null")?;
        #[cfg(unix)]
        let path: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(path.to_bytes());
        #[cfg(not(unix))]
        let path = path.to_str()?;
        options.destination = Some(Destination::Folder(path.into()));
        Ok(())
    })
}

/// Writes through callbacks, in place of a folder. Only `remove` may be null.
///
/// The recording is written and closed on the recorder's own thread. All else happens on the
/// thread that calls the recorder. A callback must not call the recorder.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_options_sink(
    options: Option<&mut TenureOptions>,
    context: *mut c_void,
    open: TenureOpen,
    write: TenureWrite,
    close: TenureClose,
    remove: TenureRemove,
) -> bool {
    change(options, |options| {
        let ((open, write), close) = open.zip(write).zip(close).ok_or("a callback is null")?;
        let callbacks = Callbacks { context, open, write, close, remove };
        options.destination = Some(Destination::Callbacks(callbacks));
        Ok(())
    })
}

/// At `TENURE_LEVEL_SAMPLED`, sets the mean bytes between two samples. The default is 524,288.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_options_sample_interval(
    options: Option<&mut TenureOptions>,
    bytes: u64,
) -> bool {
    change(options, |options| {
        let Level::Sampled { interval } = &mut options.level else {
            return Err("only the sampled level has an interval".into());
        };
        *interval = Some(bytes).filter(|&bytes| bytes != 0).ok_or("the interval is 0")?;
        Ok(())
    })
}

/// Chooses when to dump, in the words of `tenure record --dump-on`. The default is "peak,exit".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_options_dump_on(
    options: Option<&mut TenureOptions>,
    events: *const c_char,
) -> bool {
    change(options, |options| {
        // SAFETY: the caller passes null or a string.
        options.dump_on = unsafe { required(events, "list of events") }?.parse()?;
        Ok(())
    })
}

/// Chooses "heapsnapshot", which is the default, or "hprof".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_options_dump_format(
    options: Option<&mut TenureOptions>,
    format: *const c_char,
) -> bool {
    change(options, |options| {
        // SAFETY: the caller passes null or a string.
        options.dump_format = match &*unsafe { required(format, "format") }? {
            "heapsnapshot" => DumpFormat::HeapSnapshot,
            "hprof" => DumpFormat::Hprof,
            other => return Err(format!("'{other}' is neither heapsnapshot nor hprof").into()),
        };
        Ok(())
    })
}

/// Caps the total size of a recorder's dumps.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_options_dump_limit(
    options: Option<&mut TenureOptions>,
    bytes: u64,
) -> bool {
    change(options, |options| {
        options.dump_limit = Some(bytes);
        Ok(())
    })
}
