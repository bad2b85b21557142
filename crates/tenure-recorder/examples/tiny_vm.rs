//! A tiny VM with a copying collector, recorded at the exact level.
//!
//!     cargo run -p tenure-recorder --example tiny_vm -- FOLDER

use std::path::Path;

use tenure_recorder::*;

/// A place in the heap, which changes at each collection.
type Reference = Option<usize>;

#[derive(Clone, Copy)]
struct Pair {
    handle: Handle,
    fields: [Reference; 2],
}

struct Vm {
    recorder: Recorder,
    pair: ClassId,
    heap: Vec<Pair>,
    next_collection: usize,
    registers: [Reference; 2],
}

impl Vm {
    /// The stack of a function that `main` calls.
    fn site(&mut self, function: &str, line: u32) -> StackId {
        let frames = [("main", 1), (function, line)].map(|(function, line)| {
            self.recorder.frame(Frame::new(function, Origin::User).at("demo.tiny", line, line))
        });
        frames.into_iter().fold(StackId::EMPTY, |stack, frame| self.recorder.push(stack, frame))
    }

    /// Puts a new pair on the front of the list in a register.
    fn cons(&mut self, register: usize, site: StackId) {
        if self.heap.len() >= self.next_collection {
            self.collect();
        }
        let handle = self.recorder.birth(self.pair, size_of::<Pair>() as u64, site);
        self.heap.push(Pair { handle, fields: [None, self.registers[register]] });
        self.set(register, Some(self.heap.len() - 1));
    }

    fn set(&mut self, register: usize, value: Reference) {
        if let Some(old) = std::mem::replace(&mut self.registers[register], value) {
            self.recorder.dropped(self.heap[old].handle);
        }
    }

    fn collect(&mut self) {
        let old = std::mem::take(&mut self.heap);
        let mut moved_to = vec![None; old.len()];
        let mut forward = |heap: &mut Vec<Pair>, reference: Reference| {
            let from = reference?;
            Some(*moved_to[from].get_or_insert_with(|| {
                heap.push(old[from]);
                heap.len() - 1
            }))
        };
        self.registers = self.registers.map(|root| forward(&mut self.heap, root));
        let mut scanned = 0;
        while let Some(&Pair { fields, .. }) = self.heap.get(scanned) {
            self.heap[scanned].fields = fields.map(|field| forward(&mut self.heap, field));
            scanned += 1;
        }
        self.next_collection = 2 * self.heap.len() + 100;

        // A handle moves with its object, so only the dead need reporting.
        let dead = || old.iter().zip(&moved_to).filter(|(_, to)| to.is_none());
        let mut marking = self.recorder.marking_ended(Precision::Exact);
        for (pair, _) in dead() {
            let targets: Vec<_> = pair.fields.iter().flatten().map(|&at| old[at].handle).collect();
            marking.dead(pair.handle, &targets);
        }
        marking.finish();
        for (pair, _) in dead() {
            self.recorder.free(pair.handle);
        }
        self.recorder.collected(Collection::Major);

        while let Some(event) = self.recorder.dump_due() {
            self.dump(event);
        }
    }

    fn dump(&mut self, event: DumpEvent) {
        let written = self.recorder.dump(event, |walk| {
            for &root in self.registers.iter().flatten() {
                walk.root("register", self.heap[root].handle);
            }
            for pair in &self.heap {
                walk.object(pair.handle);
                for (name, field) in ["head", "tail"].into_iter().zip(pair.fields) {
                    if let Some(target) = field {
                        walk.edge(EdgeName::Field(name), self.heap[target].handle);
                    }
                }
            }
        });
        if let Err(error) = written {
            eprintln!("no heap dump: {error}");
        }
    }
}

/// Records a program that builds a scratch list of nine pairs in each round, and keeps one more.
pub fn run(folder: &Path, rounds: u64) -> Result<Summary, Box<dyn std::error::Error>> {
    let options = Options::new("Tiny VM", "demo.tiny", Level::Exact);
    let mut recorder = Recorder::with_sink(options, "demo", Folder::new(folder)?)?;
    let pair = recorder.class(Class::new("Pair"));
    let mut vm = Vm { recorder, pair, heap: Vec::new(), next_collection: 0, registers: [None; 2] };

    let (work, remember) = (vm.site("work", 2), vm.site("remember", 3));
    for _ in 0..rounds {
        (0..9).for_each(|_| vm.cons(0, work));
        vm.set(0, None);
        vm.cons(1, remember);
    }

    vm.collect();
    vm.dump(DumpEvent::Exit);
    Ok(vm.recorder.finish()?)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args_os().nth(1).ok_or("usage: tiny_vm FOLDER")?;
    println!("recorded {} objects", run(folder.as_ref(), 10_000)?.objects);
    Ok(())
}
