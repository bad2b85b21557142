//! What lies around the formats: compression, archives, byte order marks, a recording's chunks, and the
//! first bytes that tell them apart.
#![no_main]

use tenure_formats::htrace::Form;
use tenure_formats::{Archive, Dump, Stream};
use tenure_fuzz::{WORKSPACE, saved};
use tenure_recording::{Consumer, Event, MAGIC, ObjectEvent};

struct Ignore;

impl Consumer for Ignore {
    fn event(&mut self, _: Event) {}
    fn object(&mut self, _: ObjectEvent) {}
}

/// The recording with each chunk's checksum put right, so that a changed frame is inflated.
fn mended(recording: &[u8]) -> Vec<u8> {
    let mut bytes = recording.to_vec();
    let mut rest = bytes.get_mut(MAGIC.len() + 4..).unwrap_or_default();
    while let Some((length, after)) = rest.split_first_chunk_mut()
        && let Some((checksum, after)) = after.split_first_chunk_mut()
        && let Some((frame, after)) = after.split_at_mut_checked(u32::from_le_bytes(*length) as _)
    {
        *checksum = crc32fast::hash(frame).to_le_bytes();
        rest = after;
    }
    bytes
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = tenure_recording::read(&mended(bytes)[..], &mut Ignore);
    let file = saved(bytes);
    let Ok(stream) = Stream::open(file.path()) else { return };
    if Archive::recognises(&stream) {
        let members = Archive::unpack(&WORKSPACE, stream).into_iter().flat_map(|it| it.members);
        for (name, member) in members {
            assert!(name.components().all(|part| matches!(part, std::path::Component::Normal(_))));
            let _ = member.open().and_then(|stream| Dump::open(&WORKSPACE, stream));
        }
    } else if stream.head().starts_with(MAGIC) {
        let _ = tenure_recording::read(stream.into_reader(), &mut Ignore);
    } else if let Some(form) = Form::of(stream.head()) {
        let _ = form.read(stream.into_reader(), &mut Ignore);
    } else {
        let _ = Dump::open(&WORKSPACE, stream);
    }
});
