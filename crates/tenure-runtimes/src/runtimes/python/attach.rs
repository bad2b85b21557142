//! Gets the agent into a running Python 3.14, by the interpreter's own remote execution (PEP 768).
//!
//! The runtime's state begins with a table of offsets. By those we give the main thread a script's
//! path, and it runs that at its next safe point.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::time::{Duration, Instant};

use tenure_system::Process;

use crate::error::{Error, Result};
use crate::host::AgentHost;
use crate::unrecorded::file_name;

const COOKIE: &[u8] = b"xdebugpy";
const TIMEOUT: Duration = Duration::from_secs(15);
const TICK: Duration = Duration::from_millis(10);
const PLEASE_STOP: u64 = 1 << 5;

/// Places in 3.14's `_Py_DebugOffsets`, in words.
const VERSION: usize = 1;
const FREE_THREADED: usize = 2;
const FIRST_INTERPRETER: usize = 5;
const INTERPRETER_ID: usize = 7;
const NEXT_INTERPRETER: usize = 8;
const MAIN_THREAD: usize = 10;
const DEBUGGER_SUPPORT: usize = 89;
const TABLE_WORDS: usize = DEBUGGER_SUPPORT + 6;

/// A failure there would be printed by the program.
const SCRIPT: &str = "try:
    import _imp, sys
    _imp.create_dynamic(type(sys.implementation)(name='_tenure', origin=AGENT))
except Exception:
    pass
";
const TOO_OLD: &str = "attaching needs Python 3.14. Start it with `tenure record`";

struct Memory(File);

/// The files that the interpreter may be in.
fn is_interpreter(path: &str) -> bool {
    file_name(path).starts_with("python") || file_name(path).starts_with("libpython3")
}

pub fn is_python(process: &Process) -> bool {
    // `gdb` has one too, and a JVM might. Those are better not taken for Python.
    let executable = process.file("exe").read_link().unwrap_or_default();
    is_interpreter(&executable.to_string_lossy())
}

pub fn attach(process: &Process, host: &AgentHost) -> Result<()> {
    let refused = |why: &str| Error::Unsupported(why.into());
    host.check_libraries().map_err(Error::Unsupported)?;
    let memory = File::options().read(true).write(true).open(process.file("mem")).map(Memory);
    let memory = memory.map_err(|error| {
        Error::Unsupported(format!(
            "its memory cannot be written ({error}). That needs the right to trace it: be root, or \
             set kernel.yama.ptrace_scope to 0"
        ))
    })?;
    let (runtime, table) = find_table(process, &memory).ok_or_else(|| refused(TOO_OLD))?;
    // A final release or a candidate.
    if table[VERSION] >> 16 != 0x030e || table[VERSION] & 0xf0 < 0xc0 {
        return Err(refused(TOO_OLD));
    } else if table[FREE_THREADED] != 0 {
        return Err(refused("it is a free-threaded build, which cannot be recorded"));
    }
    let agent = super::unpack(host)?;
    let script = format!("AGENT = {:?}\n{SCRIPT}", agent.display().to_string());
    let script = host.unpack("attach.py", script.as_bytes())?;
    let run = run_script(&memory, runtime, &table, script.as_os_str().as_encoded_bytes());
    run.map_err(Error::setup("reach its interpreter"))?.map_err(refused)
}

/// The runtime's address, and its table.
fn find_table(process: &Process, memory: &Memory) -> Option<(u64, [u64; TABLE_WORDS])> {
    process.maps().lines().find_map(|line| {
        let words: Vec<_> = line.splitn(6, ' ').collect();
        let [range, "rw-p", _, _, _, path] = words[..] else { return None };
        let (start, end) = range.split_once('-').filter(|_| is_interpreter(path))?;
        let [start, end] = [start, end].map(|digits| u64::from_str_radix(digits, 16).ok());
        let mut data = vec![0; (end? - start?) as usize];
        memory.0.read_exact_at(&mut data, start?).ok()?;
        let at = memchr::memmem::find_iter(&data, COOKIE).find(|at| at % 8 == 0)?;
        let mut table = [0; TABLE_WORDS];
        bytemuck::cast_slice_mut(&mut table).copy_from_slice(data.get(at..at + 8 * TABLE_WORDS)?);
        Some((start? + at as u64, table))
    })
}

fn run_script(
    memory: &Memory,
    runtime: u64,
    table: &[u64; TABLE_WORDS],
    path: &[u8],
) -> io::Result<Result<(), &'static str>> {
    let [.., breaker, support, is_enabled, pending, script, script_bytes] = *table;
    // The main interpreter is the oldest.
    let mut interpreter = memory.word(runtime + table[FIRST_INTERPRETER])?;
    while memory.word(interpreter + table[INTERPRETER_ID])? != 0 {
        interpreter = memory.word(interpreter + table[NEXT_INTERPRETER])?;
    }
    let thread = memory.word(interpreter + table[MAIN_THREAD])?;
    if memory.word(interpreter + is_enabled)? as u32 != 1 {
        return Ok(Err("it has remote debugging turned off. Start it with `tenure record`"));
    } else if thread == 0 || path.len() as u64 >= script_bytes {
        return Ok(Err("it has no main thread that could load our agent"));
    }
    let (pending, breaker) = (thread + support + pending, thread + breaker);
    memory.0.write_all_at(&[path, &[0]].concat(), thread + support + script)?;
    memory.0.write_all_at(&1_u32.to_ne_bytes(), pending)?;
    // Only the one byte, so that as little as can be of what the program writes meanwhile is lost.
    memory.0.write_all_at(&[(memory.word(breaker)? | PLEASE_STOP) as u8], breaker)?;
    let since = Instant::now();
    while memory.word(pending)? as u32 == 1 {
        if since.elapsed() > TIMEOUT {
            // Or it would later complain that the script is gone.
            memory.0.write_all_at(&0_u32.to_ne_bytes(), pending)?;
            return Ok(Err(
                "its main thread has run no Python code for 15 s. Give it work, and attach again",
            ));
        }
        std::thread::sleep(TICK);
    }
    Ok(Ok(()))
}

impl Memory {
    fn word(&self, address: u64) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.0.read_exact_at(&mut bytes, address).map(|()| u64::from_ne_bytes(bytes))
    }
}
