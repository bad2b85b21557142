//! For output that will be passed around: which of a source's names it may show.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tenure_formats::{NoEvidence, RecordedClasses, Unproven};
use tenure_heap::Vocabulary;

use super::{LoadedDump, Reader, Source, by_names_and_times, places};
use crate::Result;

/// Its copies share what has been learnt, since that takes a pass over a dump.
#[derive(Clone, Default)]
pub struct Sharing {
    /// Whether the output has a recording's censuses. Their classes are otherwise left as they are.
    pub shows_censuses: bool,
    /// By the path of a dump, or of the recording that it stands for.
    vocabularies: Arc<Mutex<Vocabularies>>,
}

type Vocabularies = HashMap<PathBuf, Arc<dyn Vocabulary>>;

impl Sharing {
    pub fn with_censuses() -> Self {
        Self { shows_censuses: true, ..Self::default() }
    }

    pub(super) fn of_dump(&self, dump: &LoadedDump) -> Result<Arc<dyn Vocabulary>> {
        self.known(&dump.path).map(Ok).unwrap_or_else(|| {
            let words =
                dump.checked(dump.graph.details.vocabulary(&dump.workspace, &dump.graph))?;
            Ok(self.keep(&dump.path, words.into()))
        })
    }

    /// That of a recording's last dump, or of a file that is a dump too.
    pub(super) fn of_history(&self, path: &Path, reader: &Reader) -> Arc<dyn Vocabulary> {
        self.known(path).unwrap_or_else(|| {
            let dump =
                by_names_and_times(places::dumps_beside(path)).pop().unwrap_or_else(|| path.into());
            let words = self.known(&dump).or_else(|| {
                let source = places::is_file(&dump).then(|| reader.open(&dump))?;
                source.and_then(Source::load).ok()?.graph.vocabulary
            });
            self.keep(path, words.unwrap_or_else(|| Arc::new(NoEvidence)))
        })
    }

    /// For the classes of a recording, or of a dump that has been read.
    pub(crate) fn of_classes(&self, source: &Path, reader: &Reader) -> Arc<dyn Vocabulary> {
        self.known(source).unwrap_or_else(|| {
            let mut classes = RecordedClasses::default();
            // A pipe has been used up.
            let opened = places::is_file(source).then(|| reader.open(source));
            let _ = opened.map(|opened| opened?.unshown().feed(None, &mut classes));
            match classes.unproven {
                Unproven::Nothing => self.keep(source, Arc::new(classes)),
                _ => self.of_history(source, reader),
            }
        })
    }

    fn known(&self, path: &Path) -> Option<Arc<dyn Vocabulary>> {
        self.vocabularies().get(path).cloned()
    }

    fn keep(&self, path: &Path, words: Arc<dyn Vocabulary>) -> Arc<dyn Vocabulary> {
        self.vocabularies().insert(path.into(), Arc::clone(&words));
        words
    }

    fn vocabularies(&self) -> MutexGuard<'_, Vocabularies> {
        self.vocabularies.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
