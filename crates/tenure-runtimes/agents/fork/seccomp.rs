//! Leaves the child no system call by which it could change anything outside itself.
//!
//! A collection runs the finalizers of native objects, which may close a database or delete its
//! files. In the program, those objects are still to be finalized.

use std::io;

use super::child::LINK;
use super::sys;

/// A system call's number on x86-64, and on Arm, which lacks some.
const fn number(x86: u32, arm: u32) -> u32 {
    if cfg!(target_arch = "x86_64") { x86 } else { arm }
}
const MISSING: u32 = u32::MAX;
const ARCHITECTURE: u32 = number(0xc000_003e, 0xc000_00b7);

const WRITE: u32 = number(1, 64);
const CLOSE: u32 = number(3, 57);
/// Each with the position of its flags.
const OPENS: [(u32, u32); 2] = [(number(2, MISSING), 1), (number(257, 56), 2)];
/// `O_WRONLY`, `O_RDWR`, `O_CREAT` and `O_TRUNC`.
const CHANGING: u32 = 0o1103;
const HARMLESS: &[u32] = &[
    number(9, 222),     // mmap
    number(11, 215),    // munmap
    number(10, 226),    // mprotect
    number(329, 288),   // pkey_mprotect
    number(28, 233),    // madvise
    number(25, 216),    // mremap
    number(12, 214),    // brk
    number(202, 98),    // futex
    number(0, 63),      // read
    number(17, 67),     // pread64
    number(8, 62),      // lseek
    number(5, 80),      // fstat
    number(262, 79),    // newfstatat
    number(332, 291),   // statx
    number(7, MISSING), // poll
    number(271, 73),    // ppoll
    number(13, 134),    // rt_sigaction
    number(14, 135),    // rt_sigprocmask
    number(15, 139),    // rt_sigreturn
    number(219, 128),   // restart_syscall
    number(24, 124),    // sched_yield
    number(144, 119),   // sched_setscheduler
    number(204, 123),   // sched_getaffinity
    number(309, 168),   // getcpu
    number(35, 101),    // nanosleep
    number(230, 115),   // clock_nanosleep
    number(228, 113),   // clock_gettime
    number(229, 114),   // clock_getres
    number(96, 169),    // gettimeofday
    number(39, 172),    // getpid
    number(186, 178),   // gettid
    number(98, 165),    // getrusage
    number(99, 179),    // sysinfo
    number(318, 278),   // getrandom
    number(60, 93),     // exit
    number(231, 94),    // exit_group
];

/// Classic BPF's `sock_filter`: a code, the jumps if true and if false, and an operand.
#[repr(C)]
struct Instruction(u16, u8, u8, u32);

#[repr(C)]
struct Program(u16, *const Instruction);

const LOAD: u16 = 0x20;
const IF_EQUAL: u16 = 0x15;
const IF_ANY_BIT: u16 = 0x45;
const RETURN: u16 = 0x06;
const ALLOW: Instruction = Instruction(RETURN, 0, 0, 0x7fff_0000);
const EPERM: u32 = 1;
const EAGAIN: u32 = 11;

/// The call is not made. With an error of 0, it returns 0.
const fn skip(error: u32) -> Instruction {
    Instruction(RETURN, 0, 0, 0x5_0000 | error)
}

/// At these offsets of `seccomp_data`.
const fn load(offset: u32) -> Instruction {
    Instruction(LOAD, 0, 0, offset)
}
const NUMBER_AT: u32 = 0;
const ARCHITECTURE_AT: u32 = 4;
const ARGUMENTS_AT: u32 = 16;

pub fn confine() -> io::Result<()> {
    let check = Instruction(IF_EQUAL, 1, 0, ARCHITECTURE);
    let mut filter = vec![load(ARCHITECTURE_AT), check, skip(EPERM), load(NUMBER_AT)];
    let mut on = |call: u32, steps: Vec<Instruction>| {
        filter.push(Instruction(IF_EQUAL, 0, steps.len() as u8, call));
        filter.extend(steps);
    };
    HARMLESS.iter().for_each(|&call| on(call, vec![ALLOW]));
    // When libuv cannot wake its loop, it aborts on any other error.
    let is_link = Instruction(IF_EQUAL, 0, 1, LINK as u32);
    on(WRITE, vec![load(ARGUMENTS_AT), is_link, ALLOW, skip(EAGAIN)]);
    on(CLOSE, vec![skip(0)]);
    // Node can write a snapshot only to a path. It gets descriptor 0, which is the link to Tenure.
    for (call, flags) in OPENS {
        let changes = Instruction(IF_ANY_BIT, 0, 1, CHANGING);
        on(call, vec![load(ARGUMENTS_AT + 8 * flags), changes, skip(0), ALLOW]);
    }
    filter.push(skip(EPERM));

    let program = Program(filter.len() as u16, filter.as_ptr());
    // SAFETY: The program has that many instructions, which the system copies.
    let failed = unsafe {
        sys::prctl(sys::SET_NO_NEW_PRIVILEGES, 1usize, 0usize, 0usize, 0usize) != 0
            || sys::prctl(sys::SET_SECCOMP, sys::FILTER_MODE, &program) != 0
    };
    if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}
