//! The recorder never harms the program that it watches.

use std::io::{self, Write};
use std::sync::mpsc;
use std::time::Duration;

use tenure_recorder::*;
use tenure_recording::Fault;

use crate::support::{File, options, start};

struct SmallDisk(File, usize);

impl Write for SmallDisk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let used = self.0.0.lock().unwrap().len();
        match bytes.len().min(self.1 - used) {
            0 => Err(io::ErrorKind::StorageFull.into()),
            room => self.0.write(&bytes[..room]),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_full_disk_is_reported_once_and_keeps_what_was_written() {
    let (file, (sender, failures)) = (File::default(), mpsc::channel());
    let options = options(Level::Exact).on_failure(move |error| sender.send(error.kind()).unwrap());
    let mut recorder = Recorder::new(options, SmallDisk(file.clone(), 200_000)).unwrap();
    let class = recorder.class(Class::new("Cell"));
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..1_000_000 {
        let object = recorder.birth(class, random.u64(..100), StackId::EMPTY);
        recorder.free(object);
    }
    assert!(matches!(recorder.finish(), Err(Error::Write(_))));
    assert_eq!(failures.iter().collect::<Vec<_>>(), [io::ErrorKind::StorageFull]);
    let log = file.read();
    assert_eq!(log.damage.unwrap().fault, Fault::CutOff);
    assert!(log.objects.len() > 100_000);
}

#[test]
fn events_reach_the_file_while_the_program_does_nothing() {
    let (mut recorder, file) = start(options(Level::Exact));
    let class = recorder.class(Class::new("Cell"));
    recorder.birth(class, 8, StackId::EMPTY);
    let arrived = (0..600).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        file.0.lock().unwrap().len() > 60 && file.read().objects.len() == 1
    });
    assert!(arrived);
}

#[test]
fn misuse_is_counted_and_leaves_a_sound_recording() {
    let (mut recorder, file) = start(options(Level::Exact));
    let class = recorder.class(Class::new("Cell"));
    let object = recorder.birth(class, 8, StackId::EMPTY);
    recorder.free(object);

    let stranger = Handle::from_bits(999);
    assert_eq!(recorder.free(object), None);
    recorder.resize(object, 16);
    recorder.reclass(object, class);
    recorder.dropped(stranger);
    assert_eq!(recorder.push(StackId(7), FrameId(7)), StackId::EMPTY);
    let unclassed = recorder.birth(ClassId(7), 8, StackId::EMPTY);
    let mut marking = recorder.marking_ended(Precision::Exact);
    marking.dead(unclassed, &[stranger]);
    marking.joint([stranger; 2], unclassed);
    marking.finish();

    assert_eq!(recorder.finish().unwrap().misuses, 8);
    assert_eq!(file.read().damage, None);
}

#[test]
fn the_clock_leaves_out_a_dump() {
    let (folder, began) = (tempfile::tempdir().unwrap(), std::time::Instant::now());
    let options = options(Level::Exact).dump_on("exit".parse().unwrap());
    let sink = Folder::new(folder.path()).unwrap();
    let mut recorder = Recorder::with_sink(options, "app", sink).unwrap();
    let pause = Duration::from_millis(100);
    recorder.dump(DumpEvent::Exit, |_| std::thread::sleep(pause)).unwrap().unwrap();
    recorder.finish().unwrap();
    let most = (began.elapsed() - pause).as_millis() as u64;

    let bytes = std::fs::read(folder.path().join("app.tenure")).unwrap();
    let log = File(std::sync::Arc::new(bytes.into())).read();
    let is_in_time =
        |event: &_| matches!(event, &tenure_recording::Event::End { ms, .. } if ms <= most);
    assert!(log.events.iter().any(is_in_time));
}
