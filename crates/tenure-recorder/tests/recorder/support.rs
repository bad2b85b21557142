//! A recorder that writes to memory, and what reading that back gives.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use tenure_recorder::{Level, Options, Recorder};
use tenure_recording::{Consumer, Damage, Event, ObjectEvent};

#[derive(Clone, Default)]
pub struct File(pub Arc<Mutex<Vec<u8>>>);

impl Write for File {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl File {
    pub fn read(&self) -> Log {
        let (mut log, bytes) = (Log::default(), self.0.lock().unwrap().clone());
        log.damage = tenure_recording::read(&bytes[..], &mut log).unwrap();
        log
    }
}

#[derive(Default)]
pub struct Log {
    pub events: Vec<Event>,
    pub objects: Vec<ObjectEvent>,
    pub damage: Option<Damage>,
}

impl Consumer for Log {
    fn event(&mut self, event: Event) {
        self.events.push(event);
    }

    fn object(&mut self, event: ObjectEvent) {
        self.objects.push(event);
    }
}

pub fn options(level: Level) -> Options {
    Options::new("Toy", "test", level).manual_pushes().seed(1)
}

pub fn start(options: Options) -> (Recorder, File) {
    let file = File::default();
    (Recorder::new(options, file.clone()).unwrap(), file)
}
