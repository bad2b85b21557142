//! A method's names, its lines, and where its class came from.

use std::sync::OnceLock;

use crate::link::{Text, message};
use crate::sys::{Field, Jni, Jvmti, Method, Object};

static ORIGIN_PATH: OnceLock<OriginPath> = OnceLock::new();

/// From a class to its jar or folder. It goes by fields, since the methods allocate and may be refused.
struct OriginPath {
    domain: Domain,
    source: Field,
    location: Field,
    protocol: Field,
    file: Field,
}

enum Domain {
    Field(Field),
    /// Before Java 25.
    Native(Method),
}

pub fn prepare(jni: Jni) -> Option<()> {
    let (class, url, string) = (c"java/lang/Class", c"java/net/URL", c"Ljava/lang/String;");
    let field = jni.field(class, c"protectionDomain", c"Ljava/security/ProtectionDomain;");
    let native =
        || jni.method(class, c"getProtectionDomain0", c"()Ljava/security/ProtectionDomain;");
    let domain = c"java/security/ProtectionDomain";
    ORIGIN_PATH
        .set(OriginPath {
            domain: field.map(Domain::Field).or_else(|| native().map(Domain::Native))?,
            source: jni.field(domain, c"codesource", c"Ljava/security/CodeSource;")?,
            location: jni.field(c"java/security/CodeSource", c"location", c"Ljava/net/URL;")?,
            protocol: jni.field(url, c"protocol", string)?,
            file: jni.field(url, c"file", string)?,
        })
        .ok()
}

/// The message that introduces it. What cannot be had is empty.
pub fn describe(jvmti: Jvmti, jni: Jni, method: Method) -> String {
    let of_class = jni.scope(|| {
        let class = jvmti.class_of(method)?;
        Some([jvmti.signature(class), jvmti.source_file(class), origin(jni, class)])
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

fn origin(jni: Jni, class: Object) -> Option<Vec<u8>> {
    let path = ORIGIN_PATH.get()?;
    let domain = match path.domain {
        Domain::Field(field) => jni.get(class, field)?,
        Domain::Native(method) => jni.call(class, method, &[])?,
    };
    let url = jni.get(jni.get(domain, path.source)?, path.location)?;
    let part = |field| jni.text(jni.get(url, field)?);
    Some([part(path.protocol)?, part(path.file)?].join(&b':'))
}
