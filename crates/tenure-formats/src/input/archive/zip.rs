//! A zip archive, read by the directory at its end, or from the start if that is lost.

use std::io::{BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::SystemTime;

use tenure_heap::Workspace;
use zip::ZipArchive;
use zip::read::{ZipFile, read_zipfile_from_stream};
use zip::result::ZipError;

use super::unpacker::{Entry, Unpacker};
use crate::{Input, Result};

pub fn unpack(workspace: &Workspace, input: Input) -> Result<Unpacker<'_>> {
    // Members can share their packed bytes, so only the whole file's length bounds them.
    let mut unpacker = Unpacker::new(workspace, 0, Arc::new(AtomicU64::new(input.len())))?;
    let reader = || BufReader::with_capacity(1 << 16, input.reader());
    // The directory that is found in a cut file may be that of a jar inside it.
    let Some(mut archive) = ZipArchive::new(reader()).ok().filter(|it| it.offset() == 0) else {
        let mut rest = reader();
        while let Ok(Some(file)) = read_zipfile_from_stream(&mut rest) {
            unpacker.add(entry(&file), Ok(file))?;
        }
        unpacker.stops_early("has no directory at its end, so it is cut off or damaged".into());
        return Ok(unpacker);
    };
    for at in 0..archive.len() {
        let described =
            archive.by_index_raw(at).map(|file| (entry(&file), file.is_file(), file.encrypted()));
        match described {
            Ok((_, false, _)) => {}
            Ok((entry, _, true)) => {
                let why = "it has a password, so unpack it first".into();
                unpacker.add(entry, Err::<&[u8], _>(why))?
            }
            Ok((entry, ..)) => unpacker.add(entry, archive.by_index(at).map_err(explain))?,
            Err(error) => unpacker.stops_early(format!("is damaged ({error})")),
        }
    }
    Ok(unpacker)
}

fn explain(error: ZipError) -> String {
    match error {
        ZipError::Io(_) | ZipError::InvalidArchive(_) => format!("it is damaged ({error})"),
        _ => {
            "it is packed with a method other than deflate, deflate64 and bzip2, so unpack it first"
                .into()
        }
    }
}

fn entry(file: &ZipFile<impl Read>) -> Entry {
    // The format has no time zone, and only the order matters.
    let modified = file.last_modified().and_then(|time| {
        let date = crate::text::date([time.year().into(), time.month().into(), time.day().into()])?;
        let clock =
            jiff::civil::Time::new(time.hour() as i8, time.minute() as i8, time.second() as i8, 0);
        let since =
            date.to_datetime(clock.ok()?).duration_since(jiff::civil::date(1970, 1, 1).into());
        SystemTime::UNIX_EPOCH.checked_add(since.try_into().ok()?)
    });
    Entry {
        name: String::from_utf8_lossy(file.name_raw()).into_owned(),
        modified,
        bytes: file.size(),
    }
}
