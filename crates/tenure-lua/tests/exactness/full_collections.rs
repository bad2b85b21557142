//! The second oracle: Lua's own collector, run in full before every birth of a separate run.
//!
//! There, an object is freed at the very tick at which it died, so that run's answer comes from
//! the collector and not from Merlin. Whether a string is a birth depends on the last sweep, so
//! both runs are compared on a clock that leaves strings out.

use std::ffi::OsString;
use std::io::Seek;

use tenure_lua::Settings;
use tenure_recording::{ClassId, Consumer, Died, Event, ObjectEvent};

use crate::generator::Features;
use crate::random_programs::programs;
use crate::{MODES, c_api, run, workload};

const STRING: ClassId = ClassId(0);

#[derive(Default)]
struct Deaths {
    by_freeing: bool,
    /// For each id from 1: whether it is a string, and the time without strings at its birth.
    births: Vec<(bool, usize)>,
    died: Vec<Option<usize>>,
}

impl Consumer for Deaths {
    fn event(&mut self, _: Event) {}

    fn object(&mut self, event: ObjectEvent) {
        match event {
            ObjectEvent::Birth { class, .. } => {
                self.died.extend((class != STRING).then_some(None));
                self.births.push((class == STRING, self.died.len()));
            }
            ObjectEvent::Free { id, died: Died::At(tick) } => {
                let tick = if self.by_freeing { self.births.len() } else { tick as usize };
                if let (false, born) = self.births[id as usize - 1] {
                    self.died[born - 1] = Some(self.births[tick - 1].1);
                }
            }
            _ => {}
        }
    }
}

fn deaths(mode: &str, program: &[OsString], collect_at_every_tick: bool) -> Vec<Option<usize>> {
    let mut file = tempfile::tempfile().unwrap();
    let settings =
        Settings { collect_at_every_tick, prepare: Some(c_api::register), ..Settings::default() };
    run(mode, program, &settings, file.try_clone().unwrap());
    file.rewind().unwrap();
    let mut deaths = Deaths { by_freeing: collect_at_every_tick, ..Deaths::default() };
    assert_eq!(tenure_recording::read(file, &mut deaths).unwrap(), None);
    deaths.died
}

fn assert_same(merlin: &[Option<usize>], collector: &[Option<usize>], program: &[OsString]) {
    assert!(merlin.iter().flatten().count() > 100 && merlin.len() == collector.len());
    let difference = merlin.iter().zip(collector).enumerate().find(|(_, (a, b))| a != b);
    assert_eq!(difference, None, "{program:?}");
}

#[test]
fn workloads_die_when_the_collector_says_whatever_its_schedule() {
    for name in ["cycles.lua", "closures.lua", "coroutines.lua", "api.lua", "trees.lua 6"] {
        let program = workload(name);
        let collector = deaths(MODES[1], &program, true);
        MODES
            .iter()
            .for_each(|mode| assert_same(&deaths(mode, &program, false), &collector, &program));
    }
}

#[test]
fn random_programs_die_when_the_collector_says() {
    for (mode, program) in programs(Features::default(), 60) {
        assert_same(&deaths(mode, &program, false), &deaths(MODES[1], &program, true), &program);
    }
}
