//! Tenure's Node addon: what the agent cannot do in JavaScript.
#![allow(unsafe_code)]
// A panic would end the program.
#![warn(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

mod collections;
mod fork;
mod inlining;
mod interrupts;
mod loader;
mod napi;
mod requests;

use std::io::ErrorKind;
use std::time::Duration;

use napi::{Call, Env, NONE, Outcome, Value};

/// Node calls this in each thread that loads the library.
#[unsafe(no_mangle)]
extern "C" fn napi_register_module_v1(env: Env, exports: Value) -> Value {
    env.export(exports, c"fork", &(fork as napi::Function));
    env.export(exports, c"exchange", &(exchange as napi::Function));
    env.export(exports, c"runWhenIdle", &(run_when_idle as napi::Function));
    env.export(exports, c"watchCollections", &(watch_collections as napi::Function));
    env.export(exports, c"takeCollections", &(take_collections as napi::Function));
    env.export(exports, c"unwatchCollections", &(unwatch_collections as napi::Function));
    env.export(exports, c"limitInlining", &(limit_inlining as napi::Function));
    env.export(exports, c"restoreInlining", &(restore_inlining as napi::Function));
    env.export(exports, c"connect", &(connect as napi::Function));
    env.export(exports, c"peek", &(peek as napi::Function));
    env.export(exports, c"listen", &(listen as napi::Function));
    env.export(exports, c"stopListening", &(stop_listening as napi::Function));
    exports
}

/// `fork(socket, token, waitMs, inChild)` tells whether the other threads were asleep throughout.
fn fork(call: &Call) -> Outcome {
    let wait = Duration::from_millis(call.number(2)?.into());
    let was_quiet = fork::fork(&call.text(0)?, &call.text(1)?, wait, || call.invoke(3))?;
    Ok(call.env.boolean(was_quiet))
}

/// `exchange(line)`, in a child, sends Tenure a line and returns its next one.
fn exchange(call: &Call) -> Outcome {
    Ok(call.env.text(&fork::exchange(&call.text(0)?)?))
}

fn run_when_idle(_: &Call) -> Outcome {
    fork::run_when_idle();
    Ok(NONE)
}

fn watch_collections(_: &Call) -> Outcome {
    Ok(collections::watch().map(|()| NONE).ok_or(ErrorKind::Unsupported)?)
}

fn take_collections(call: &Call) -> Outcome {
    Ok(call.env.text(&collections::take().ok_or(ErrorKind::NotConnected)?))
}

fn unwatch_collections(_: &Call) -> Outcome {
    collections::unwatch();
    Ok(NONE)
}

/// `limitInlining(bytes)` tells whether it could.
fn limit_inlining(call: &Call) -> Outcome {
    Ok(call.env.boolean(inlining::limit(call.number(0)?.cast_signed())))
}

/// `restoreInlining()` tells whether it was limited.
fn restore_inlining(call: &Call) -> Outcome {
    Ok(call.env.boolean(inlining::restore()))
}

/// `connect(socket)` returns a descriptor.
fn connect(call: &Call) -> Outcome {
    Ok(call.env.number(requests::connect(&call.text(0)?)?))
}

/// `peek(descriptor, waitMs)` shows what is waiting, if anything comes in time.
fn peek(call: &Call) -> Outcome {
    let waiting = requests::peek(call.number(0)? as i32, call.number(1)? as i32);
    Ok(waiting.map_or(NONE, |text| call.env.text(&text)))
}

/// `listen(descriptor, onReadable)` may be called once, by the main thread.
fn listen(call: &Call) -> Outcome {
    requests::listen(call.env, call.number(0)? as i32, call.argument(1)).map(|()| NONE)
}

fn stop_listening(_: &Call) -> Outcome {
    requests::stop();
    Ok(NONE)
}
