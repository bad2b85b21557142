//! Tenure's JVMTI agent. It reports what it sees, and does what it is told; Tenure decides.
//!
//! The program's threads only queue samples, and wait at its start, at its end and when memory runs
//! out. All else happens on one thread of ours. Without Tenure, the agent does nothing.
#![allow(unsafe_code)]
// A panic would end the JVM.
#![warn(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![cfg_attr(test, allow(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used))]
#![cfg(unix)]

mod census;
mod collections;
mod dumps;
mod exit;
mod link;
mod main_method;
mod methods;
mod own;
mod samples;
mod sizes;
mod survivors;
mod sys;
mod waits;
mod worker;

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;
use std::time::Instant;

use link::{Config, Link};
use sys::tables::{capability, event};
use sys::{Code, Jni, Jvmti, Object, Vm};

/// Each `attach` loads a copy of the library, so one copy serves one recording.
static AGENT: OnceLock<Agent> = OnceLock::new();

struct Agent {
    vm: Vm,
    jvmti: Jvmti,
    link: Link,
    config: Config,
    started: Instant,
}

impl Agent {
    fn microseconds(&self) -> u64 {
        self.started.elapsed().as_micros() as u64
    }
}

/// Called as the JVM starts. It never fails, since the JVM would then refuse to run.
///
/// # Safety
/// `socket` is null, or a path that ends in a zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Agent_OnLoad(vm: Vm, socket: *const c_char, _: usize) -> i32 {
    // SAFETY: The contract is the same.
    if let Some(agent) = unsafe { connect(vm, socket) } {
        // Without it, compiled code lets go of `main`'s variables after their last use. With it, the
        // compiler and its code are each a few percent slower.
        if !agent.config.is_light {
            agent.jvmti.set_capability(capability::can_access_local_variables, true);
        }
        agent.jvmti.set_event(event::VMInit, true);
    }
    0
}

/// Called in a running JVM.
///
/// # Safety
/// As for [`Agent_OnLoad`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Agent_OnAttach(vm: Vm, socket: *const c_char, _: usize) -> i32 {
    // SAFETY: The contract is the same.
    if let Some(agent) = unsafe { connect(vm, socket) } {
        vm.with_jni(|jni| worker::start(agent, jni));
    }
    0
}

unsafe fn connect(vm: Vm, socket: *const c_char) -> Option<&'static Agent> {
    if socket.is_null() || AGENT.get().is_some() {
        return None;
    }
    // SAFETY: It ends in a zero.
    let link = Link::open(unsafe { CStr::from_ptr(socket) })?;
    let (jvmti, started) = (vm.jvmti()?, Instant::now());
    let config = link.handshake(jvmti)?;
    let callbacks = [
        (event::VMInit, vm_started as Code),
        (event::ClassFileLoadHook, main_method::class_loading as Code),
        (event::NativeMethodBind, exit::native_binding as Code),
        (event::ResourceExhausted, exit::exhausted as Code),
        (event::GarbageCollectionStart, collections::pause_began as Code),
        (event::GarbageCollectionFinish, collections::pause_ended as Code),
        (event::SampledObjectAlloc, samples::sampled as Code),
    ];
    // SAFETY: Each has the arguments that `jvmti.h` gives its event.
    unsafe { jvmti.set_callbacks(&callbacks) }?;
    Some(AGENT.get_or_init(|| Agent { vm, jvmti, link, config, started }))
}

extern "C" fn vm_started(jvmti: Jvmti, jni: Jni, _thread: Object) {
    let Some(agent) = AGENT.get() else { return };
    // A JVM can decide this late to write its archive anew, and nothing of ours may get into that.
    if jni.ask_static(c"jdk/internal/misc/CDS", c"isDumpingArchive") == Some(true) {
        agent.link.send("\"archiving\"\n");
        return agent.link.close();
    }
    if worker::start(agent, jni).is_some() && waits::wait_to_start() {
        samples::prime(jni);
        jvmti.set_event(event::ClassFileLoadHook, true);
    }
}
