use tenure_formats::Error;
use tenure_formats::htrace::{Form, Writer};
use tenure_recording::*;

#[derive(Default)]
struct Births(u64);

impl Consumer for Births {
    fn event(&mut self, _: Event) {}
    fn object(&mut self, event: ObjectEvent) {
        self.0 += u64::from(matches!(event, ObjectEvent::Birth { .. }));
    }
}

/// A list of three young objects, and then `more`.
fn written(form: Form, more: &[TraceEvent]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer = Writer::new(&mut file, form);
    let (coverage, timing) = (Some(Coverage::All), Some(Timing::Exact));
    let header = Header { runtime: "Toy".into(), program: "list".into(), coverage, timing };
    for event in [Event::Start(header), Event::Traced, Event::Class(Class::new("Link"))] {
        writer.event(event);
    }
    for id in 1..=3 {
        let (class, stack) = Default::default();
        writer.object(ObjectEvent::Birth { id, class, stack, bytes: 16, weight: 1 });
        writer.trace(TraceEvent::Placed { id, address: 16 * id, space: Space::Young });
        writer.trace(TraceEvent::Store { id, offset: 8, target: id - 1 });
    }
    more.iter().for_each(|&event| writer.trace(event));
    writer.event(Event::End { ms: 1, misuses: 0 });
    writer.finish().unwrap();
    file
}

#[test]
fn a_trace_cut_at_any_byte_keeps_the_objects_before_the_cut() {
    for form in [Form::Classic, Form::Extended] {
        let (whole, mut kept) = (written(form, &[]), Vec::new());
        for len in 0..whole.len() {
            let mut births = Births::default();
            match form.read(&whole[..len], &mut births) {
                // The classic form has no end to miss.
                Ok(damage) => assert!(form == Form::Classic || damage.is_some() && births.0 > 0),
                Err(error) => assert!(matches!(error, Error::CutOff { .. }) && births.0 == 0),
            }
            kept.push(births.0);
        }
        kept.dedup();
        assert_eq!(kept, [0, 1, 2, 3]);
    }
}

#[test]
fn a_vacated_range_that_is_empty_or_backwards_is_left_out_of_a_classic_trace() {
    for (start, end) in [(32, 32), (48, 16)] {
        let range =
            [TraceEvent::VacatedFrom { address: start }, TraceEvent::VacatedTo { address: end }];
        assert_eq!(written(Form::Classic, &range), written(Form::Classic, &[]));
    }
}
