//! Counts every object by its class. It needs no room on the heap, unlike the JVM's own histogram.

use crate::link::{Text, message};
use crate::sys::{Jni, Jvmti};

/// By the tag of the class. Row 0 is for classes that were loaded after the tagging.
pub struct Census(Vec<(Vec<u8>, u64, u64)>);

impl Census {
    /// Tags the classes, while the program runs.
    pub fn prepare(jvmti: Jvmti, jni: Jni) -> Option<Self> {
        let mut rows = vec![(Vec::new(), 0, 0)];
        jni.scope(|| {
            for class in jvmti.classes()? {
                jvmti.set_tag(class, rows.len())?;
                rows.push((jvmti.signature(class)?, 0, 0));
            }
            Some(())
        })?;
        Some(Self(rows))
    }

    pub fn count(&mut self, jvmti: Jvmti) -> Option<()> {
        jvmti.walk(|class, size| {
            if let Some((_, count, bytes)) = self.0.get_mut(class) {
                (*count, *bytes) = (*count + 1, *bytes + size);
            }
        })
    }

    pub fn message(&self) -> String {
        let rows = self.0.iter().filter(|(_, count, _)| *count != 0);
        let rows = rows.map(|(name, count, bytes)| format!("[{},{count},{bytes}]", Text(name)));
        message("census", format_args!(r#""rows":[{}]"#, rows.collect::<Vec<_>>().join(",")))
    }

    pub fn remove_tags(jvmti: Jvmti, jni: Jni) {
        jni.scope(|| jvmti.classes()?.into_iter().try_for_each(|class| jvmti.set_tag(class, 0)));
    }
}
