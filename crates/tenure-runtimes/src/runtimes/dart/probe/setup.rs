//! Setting a group up while its first isolate waits at its start.

use std::sync::Arc;
use std::time::Instant;

use serde_json::json;
use tenure_recorder::Level;
use tenure_recording::{Watched, files};

use super::cost::Cost;
use super::link::Link;
use super::trace::{self, Tracer};
use super::{DartProbe, breakpoints};
use crate::host::AgentHost;
use crate::probe::{Answer, HeapInfo};
use crate::runtimes::dart::OUT_OF_MEMORY;
use crate::runtimes::dart::protocol::{Description, Reference};
use crate::runtimes::dart::supervisor::Vm;

impl DartProbe {
    /// `is_first` says that no other heap of the session was earlier.
    pub fn open(
        vm: Arc<Vm>,
        isolate: Reference,
        host: &AgentHost,
        is_main: bool,
        is_first: bool,
    ) -> Answer<(HeapInfo, Self)> {
        let (mut link, settings) = (Link::open(vm, isolate)?, &host.settings);
        let isolate: Description = link.call("getIsolate", json!({}))?;
        link.call::<Reference>("setIsolatePauseMode", json!({ "shouldPauseOnExit": true }))?;
        let tracer = Tracer::start(&mut link, &settings.trace_classes, is_first)?;
        // Without breakpoints the end is seen less well, and that is all.
        let exit = breakpoints::at_exit(&mut link, &isolate).unwrap_or_default();
        link.vm.watched().entry(link.group.clone()).or_default().exit = exit;
        let returns = match settings.has_last_census() || tracer.is_on() {
            true => breakpoints::at_returns_of_main(&mut link, &isolate).unwrap_or_default(),
            false => Vec::new(),
        };

        let program = trace::shown(&isolate.root_lib.uri);
        let version = link.vm.version.split_whitespace().next().unwrap_or_default();
        let info = HeapInfo {
            runtime: format!("Dart {version}"),
            name: files::name_for(&program),
            program,
            level: if tracer.is_on() { Level::Sampled { interval: 1 } } else { Level::Census },
            watched: Watched {
                process: link.vm.pid,
                survivors_only: false,
                births_only: tracer.misses_deaths(),
            },
            started: Instant::now(),
            dump_extension: files::DART_HEAP,
            counts_in_dumps: false,
        };
        let probe = Self {
            scratch: host.scratch.join(link.group.replace('/', "-")),
            out_of_memory: is_first.then(|| host.scratch.join(files::part_name(OUT_OF_MEMORY))),
            link,
            tracer,
            is_main,
            awaits_return: !returns.is_empty(),
            returns,
            returned: None,
            fallback: None,
            ended: None,
            is_counted: false,
            last: None,
            cost: Cost::default(),
            asks_for_dumps: settings.asks_for_dumps(),
            hurried_return: None,
            control: None,
        };
        Ok((info, probe))
    }
}
