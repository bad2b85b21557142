//! The stream of interval statistics.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use tenure_recorder::*;

use crate::support::{options, start};

/// Notes each chunk as `interval:count:bytes` words, and each end as a full stop.
#[derive(Clone)]
struct Listener {
    heard: Arc<Mutex<Vec<String>>>,
    chunks_to_accept: Arc<AtomicUsize>,
}

impl StatsConsumer for Listener {
    fn chunk_size(&self) -> usize {
        2
    }

    fn updates(&mut self, _: Push, updates: &[IntervalUpdate]) -> ControlFlow<()> {
        if self.chunks_to_accept.fetch_update(SeqCst, SeqCst, |n| n.checked_sub(1)).is_err() {
            return ControlFlow::Break(());
        }
        let words: Vec<_> =
            updates.iter().map(|u| format!("{}:{}:{}", u.interval, u.count, u.bytes)).collect();
        self.heard.lock().unwrap().push(words.join(" "));
        ControlFlow::Continue(())
    }

    fn end(&mut self, _: Push) {
        self.heard.lock().unwrap().push(".".into());
    }
}

struct Vm {
    recorder: Recorder,
    listener: Listener,
}

impl Vm {
    fn new() -> Self {
        let listener = Listener { heard: Arc::default(), chunks_to_accept: Arc::new(99.into()) };
        Self { recorder: start(options(Level::Allocations).stats(listener.clone())).0, listener }
    }

    fn allocate(&mut self, count: usize) -> Vec<Handle> {
        let class = self.recorder.class(Class::new("Cell"));
        (0..count).map(|_| self.recorder.birth(class, 10, StackId::EMPTY)).collect()
    }

    fn free(&mut self, objects: &[Handle]) {
        objects.iter().for_each(|&object| assert_eq!(self.recorder.free(object), None));
    }

    fn push(&mut self) -> Vec<String> {
        self.recorder.push_stats();
        std::mem::take(&mut self.listener.heard.lock().unwrap())
    }
}

#[test]
fn only_intervals_that_changed_are_sent_and_an_emptied_one_just_once() {
    let mut vm = Vm::new();
    let old = vm.allocate(100);
    assert_eq!(vm.push(), ["0:100:1000", "."]);
    let new = vm.allocate(10);
    vm.free(&old[..5]);
    assert_eq!(vm.push(), ["0:95:950 1:10:100", "."]);
    let brief = vm.allocate(3);
    vm.free(&brief);
    assert_eq!(vm.push(), ["."]);
    vm.free(&new);
    vm.recorder.resize(old[50], 60);
    assert_eq!(vm.push(), ["0:95:1000 1:0:0", "."]);
    vm.allocate(1);
    assert_eq!(vm.push(), ["4:1:10", "."]);
}

#[test]
fn an_abort_loses_no_update() {
    let mut vm = Vm::new();
    let intervals = [(); 5].map(|()| {
        let objects = vm.allocate(3);
        vm.push();
        objects
    });
    intervals.iter().for_each(|objects| vm.free(&objects[..1]));
    vm.listener.chunks_to_accept.store(1, SeqCst);
    assert_eq!(vm.push(), ["0:2:20 1:2:20"]);

    vm.free(&intervals[3][1..]);
    vm.listener.chunks_to_accept.store(99, SeqCst);
    assert_eq!(vm.push(), ["2:2:20 3:0:0", "4:2:20", "."]);
}
