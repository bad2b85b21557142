//! A method's names, its lines, and where its class came from.

use std::sync::OnceLock;

use crate::link::{Text, message};
use crate::sys::{Field, Jni, Jvmti, Method, Object};

static ORIGIN_PATH: OnceLock<OriginPath> = OnceLock::new();

/// From a class to its jar or folder. It goes by fields, since the methods allocate and may be refused.
struct OriginPath {
    /// Before Java 25 there is only a native method.
    domain: Option<Field>,
    source: Field,
    location: Field,
    protocol: Field,
    file: Field,
}

pub fn prepare(jni: Jni) -> Option<()> {
    let (class, url, string) = (c"java/lang/Class", c"java/net/URL", c"Ljava/lang/String;");
    let domain = c"java/security/ProtectionDomain";
    ORIGIN_PATH
        .set(OriginPath {
            domain: jni.field(class, c"protectionDomain", c"Ljava/security/ProtectionDomain;"),
            source: jni.field(domain, c"codesource", c"Ljava/security/CodeSource;")?,
            location: jni.field(c"java/security/CodeSource", c"location", c"Ljava/net/URL;")?,
            protocol: jni.field(url, c"protocol", string)?,
            file: jni.field(url, c"file", string)?,
        })
        .ok()
}

/// The message that introduces it. What cannot be had is empty.
pub fn describe(jvmti: Jvmti, jni: Jni, method: Method) -> String {
    let of_class = jvmti.class_of(jni, method).map(|class| {
        // SAFETY: It is a class.
        [jvmti.signature(&class), jvmti.source_file(&class), unsafe { origin(jni, &class) }]
    });
    let [class, file, origin] = of_class.unwrap_or_default().map(Option::unwrap_or_default);
    let name = jvmti.method_name(method).unwrap_or_default();
    let [class, file, origin, name] = [&class, &file, &origin, &name].map(|text| Text(text));
    let lines = jvmti.lines(method).unwrap_or_default();
    let lines: Vec<_> = lines.iter().map(|line| [line.offset, line.number.into()]).collect();
    message(
        "method",
        format_args!(
            r#""class":{class},"name":{name},"file":{file},"origin":{origin},"lines":{lines:?}"#
        ),
    )
}

/// # Safety
/// It is a `Class`.
unsafe fn origin(jni: Jni, class: &Object) -> Option<Vec<u8>> {
    let path = ORIGIN_PATH.get()?;
    let native = || jni.call(class, c"getProtectionDomain0", c"()Ljava/security/ProtectionDomain;");
    // SAFETY: Each field's descriptor gives the class of the next, and the last two are strings.
    unsafe {
        let domain = path.domain.map_or_else(native, |field| jni.read(class, field))?;
        let url = jni.read(&*jni.read(&domain, path.source)?, path.location)?;
        let part = |field| jni.text(&*jni.read(&url, field)?);
        Some([part(path.protocol)?, part(path.file)?].join(&b':'))
    }
}
