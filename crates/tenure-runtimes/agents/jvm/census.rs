//! Counts every object by its class. It needs no room on the heap, unlike the JVM's own histogram.

use std::collections::HashSet;

use crate::link::{Text, message};
use crate::own;
use crate::sys::{Jni, Jvmti};

/// By the tag of the class. Row 0 is for classes that were loaded after the tagging.
pub struct Census(Vec<(Vec<u8>, u64, u64)>);

impl Census {
    /// Tags the classes, while the program runs.
    pub fn prepare(jvmti: Jvmti, jni: Jni) -> Option<Self> {
        let mut rows = vec![(Vec::new(), 0, 0)];
        let classes = jvmti.classes(jni)?;
        let signatures = classes.iter().map(|class| jvmti.signature(class));
        let signatures: Vec<_> = signatures.collect::<Option<_>>()?;
        let is_ours = own::classes(&signatures);
        for (class, signature) in classes.into_iter().zip(signatures) {
            jvmti.set_tag(&class, if is_ours(&signature) { own::TAG } else { rows.len() })?;
            rows.push((signature, 0, 0));
        }
        Some(Self(rows))
    }

    pub fn count(&mut self, jvmti: Jvmti) -> Option<()> {
        jvmti.walk(|class, tag, size| {
            if let Some((_, count, bytes)) = self.0.get_mut(class).filter(|_| tag != own::TAG) {
                (*count, *bytes) = (*count + 1, *bytes + size);
            }
        })
    }

    /// A class with no objects is left out if the last census, whose classes are `told`, had it.
    pub fn message(self, told: &mut HashSet<Vec<u8>>) -> String {
        // A hidden class has an address in its name, so nobody will ask for it.
        let is_new =
            |name: &[u8]| !name.is_empty() && !name.contains(&b'.') && !told.contains(name);
        let rows = self.0.iter().filter(|(name, count, _)| *count != 0 || is_new(name));
        let rows = rows.map(|(name, count, bytes)| format!("[{},{count},{bytes}]", Text(name)));
        let rows = rows.collect::<Vec<_>>().join(",");
        *told = self.0.into_iter().map(|row| row.0).collect();
        message("census", format_args!(r#""rows":[{rows}]"#))
    }

    pub fn remove_tags(jvmti: Jvmti, jni: Jni) -> Option<()> {
        jvmti.classes(jni)?.iter().try_for_each(|class| jvmti.set_tag(class, 0))
    }
}
