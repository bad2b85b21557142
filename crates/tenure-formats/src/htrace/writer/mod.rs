//! Writes a traced recording's events as a heap trace, in either form.

mod out;
mod roots;

use std::io::Write;

use out::Out;
pub use out::WriteError;
use roots::Roots;
use tenure_recording::{
    Collection, Consumer, Event, IdMap, ObjectEvent, Space, TraceEvent, encode_record,
};

use super::{Form, MAGIC, VERSION};

#[derive(Clone, Copy, Default)]
struct Addresses {
    real: u64,
    written: u64,
    young: bool,
    /// A reader looks for it in a death range only if it is young or has moved.
    in_ranges: bool,
}

/// A classic trace starts with the object store, and only then lists the initial heap.
#[derive(Default)]
struct InitialHeap {
    object_store: Vec<u64>,
    objects: Vec<[u64; 2]>,
    classes: Vec<u64>,
}

pub struct Writer<W: Write> {
    out: Out<W>,
    /// Held back until it is known that there is a trace, so that a refusal writes nothing.
    start: Option<Event>,
    traced: bool,
    places: IdMap<Addresses>,
    roots: Roots,
    initial: Option<InitialHeap>,
    /// A birth that waits for its address, and whether it is of the initial heap.
    birth: Option<(ObjectEvent, bool)>,
    last_kind: Option<[u64; 3]>,
    /// The ranges that this collection has vacated.
    vacated: Vec<(u64, u64)>,
    sweeping: bool,
    /// Whether this collection has written anything to show for itself.
    collection_shown: bool,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, form: Form) -> Self {
        Self {
            out: Out::new(out, form),
            start: None,
            traced: false,
            places: IdMap::default(),
            roots: Roots::default(),
            initial: (form == Form::Classic).then(InitialHeap::default),
            birth: None,
            last_kind: None,
            vacated: Vec::new(),
            sweeping: false,
            collection_shown: false,
        }
    }

    pub fn finish(mut self) -> Result<(), WriteError> {
        if !self.traced {
            return Err(WriteError::NoTrace);
        }
        self.settle();
        self.end_initial_heap();
        self.out.finish()
    }

    /// A record whose first word is the address of object `id`, if there is such an object.
    #[inline]
    fn about(&mut self, id: u64, tag: u8, more: &[u64]) {
        if let Some(place) = self.places.get(id) {
            let mut words = [place.written, 0, 0];
            words[1..=more.len()].copy_from_slice(more);
            self.out.record(tag, &words[..=more.len()]);
        }
    }

    fn declare(&mut self, event: &Event) {
        if self.out.form == Form::Extended {
            let (kind, body) = encode_record(event);
            self.out.record(b'D', &[kind, body.len() as u64]);
            self.out.bytes(&body);
        }
    }

    /// Ends whatever the next event is no part of.
    #[inline]
    fn settle(&mut self) {
        if std::mem::take(&mut self.sweeping) {
            self.out.record(b'}', &[]);
        }
        // The VM gave no address, so make one up that no other object has.
        if let Some((ObjectEvent::Birth { id, .. }, _)) = self.birth {
            self.place(id, 1 << 62 | id << 3, Space::Old);
        }
    }

    fn end_initial_heap(&mut self) {
        let Some(initial) = self.initial.take() else { return };
        initial.object_store.into_iter().for_each(|id| self.about(id, b'O', &[]));
        initial.objects.iter().for_each(|words| self.out.record(b'B', words));
        self.root_set();
        initial.classes.into_iter().for_each(|id| self.about(id, b'K', &[]));
    }

    fn place(&mut self, id: u64, real: u64, space: Space) {
        let (written, young) = (self.out.address(real, space), space == Space::Young);
        let Some((ObjectEvent::Birth { id, class, stack, bytes, .. }, preexisting)) =
            self.birth.take()
        else {
            self.end_initial_heap();
            let Some(place) = self.places.get_mut(id).filter(|place| place.written != written)
            else {
                return;
            };
            let old = std::mem::replace(place, Addresses { real, written, young, in_ranges: true });
            return self
                .out
                .record(if old.young && !young { b'P' } else { b'C' }, &[old.written, written]);
        };
        self.places.insert(id, Addresses { real, written, young, in_ranges: young });

        if self.out.form == Form::Extended {
            let kind = [class.0.into(), stack.0.into(), young.into()];
            if self.last_kind.replace(kind) != Some(kind) {
                self.out.record(b'i', &kind);
            }
            return self.out.record(if preexisting { b'B' } else { b'A' }, &[written, bytes]);
        }
        let words = [written, bytes.next_multiple_of(8).clamp(8, (1 << 32) - 8)];
        match &mut self.initial {
            Some(initial) if preexisting => initial.objects.push(words),
            _ => {
                self.end_initial_heap();
                self.out.record(b'A', &words);
                self.root_set();
            }
        }
    }

    fn free(&mut self, id: u64) {
        self.end_initial_heap();
        let Some(place) = self.places.remove(id) else { return };
        if place.in_ranges
            && self.vacated.iter().any(|&(start, end)| (start..end).contains(&place.real))
        {
            return;
        }
        if !std::mem::replace(&mut self.sweeping, true) {
            self.out.record(b'{', &[]);
        }
        self.collection_shown = true;
        self.out.record(b'S', &[place.written]);
    }

    fn collected(&mut self, collection: Collection) {
        self.end_initial_heap();
        if !std::mem::take(&mut self.collection_shown) {
            self.out.bytes(b"{}");
        }
        self.vacated.clear();
        self.out.extension(b'G', &[u64::from(collection == Collection::Major)]);
    }
}

impl<W: Write> Consumer for Writer<W> {
    fn event(&mut self, event: Event) {
        match event {
            Event::Start(_) => self.start = Some(event),
            Event::Traced => {
                self.traced = true;
                if self.out.form == Form::Extended {
                    self.out.bytes(&[*MAGIC, VERSION.to_le_bytes()].concat());
                }
                self.start.take().iter().chain([&event]).for_each(|event| self.declare(event));
            }
            // A recording lets these overtake object events, even between a birth and its address.
            Event::Class(_) | Event::Frame(..) | Event::Stack { .. } if self.traced => {
                self.declare(&event)
            }
            _ if self.traced => {
                self.settle();
                self.declare(&event);
            }
            _ => {}
        }
    }

    fn object(&mut self, event: ObjectEvent) {
        if !self.traced {
            return;
        }
        if self.birth.is_some() || !matches!(event, ObjectEvent::Free { .. }) {
            self.settle();
        }
        let extended = self.out.form == Form::Extended;
        match event {
            ObjectEvent::Birth { .. } => {
                self.birth = Some((event, false));
                self.vacated.clear();
            }
            ObjectEvent::Free { id, .. } => self.free(id),
            ObjectEvent::Collection(collection) => self.collected(collection),
            ObjectEvent::Resize { id, bytes } if extended => self.about(id, b'N', &[bytes]),
            ObjectEvent::Reclass { id, class } if extended => {
                self.about(id, b'Y', &[class.0.into()])
            }
            _ => {}
        }
    }

    fn trace(&mut self, event: TraceEvent) {
        match (event, &mut self.birth) {
            (TraceEvent::Preexisting { .. }, Some((_, preexisting))) => return *preexisting = true,
            (TraceEvent::Placed { id, .. }, Some((ObjectEvent::Birth { id: born, .. }, _)))
                if id == *born => {}
            _ => self.settle(),
        }
        let extended = self.out.form == Form::Extended;
        match event {
            TraceEvent::Placed { id, address, space } => self.place(id, address, space),
            TraceEvent::Store { id, offset, target } => {
                let target = self.places.get(target).map_or(0, |place| place.written);
                // In 2012, neither a clearing store nor the initial heap's references were written.
                if extended || (target != 0 && self.initial.is_none()) {
                    self.about(id, b'U', &[offset, target]);
                }
            }
            TraceEvent::VacatedFrom { address } => self.vacated.push((address, address)),
            TraceEvent::VacatedTo { address } => {
                self.end_initial_heap();
                if let Some((start, end)) = self.vacated.last_mut() {
                    (*end, self.collection_shown) = (address, true);
                    self.out.range(*start, address);
                }
            }
            TraceEvent::Marked => self.out.extension(b'M', &[]),
            TraceEvent::Keyed { key } if extended => self.about(key, b'k', &[]),
            TraceEvent::Cleared { id, offset } if extended => self.about(id, b'V', &[offset]),
            TraceEvent::Revived { id, doubtful } if extended => {
                self.about(id, if doubtful { b'W' } else { b'T' }, &[]);
            }
            _ => self.root_event(event),
        }
    }
}
