//! Classes and frames, as a Java programmer would name them.

use std::path::Path;

use percent_encoding::percent_decode_str;
use tenure_formats::java_source_name;
use tenure_recorder::{Class, Frame, Origin};

use super::messages::Method;

/// Parts of the paths at which build tools, packagers and application servers keep dependencies.
const REPOSITORIES: [&str; 10] = [
    "/.m2/repository/",
    "/caches/modules-2/",
    "/.gradle/",
    "/.ivy2/",
    "/coursier/",
    "/usr/share/",
    "BOOT-INF/lib/",
    "WEB-INF/lib/",
    "/lib/main/",
    "/target/dependency/",
];
/// For the JDK's classes that are made at run time, and so have no module image as their origin.
const JDK_PACKAGES: [&str; 5] = ["java.", "javax.", "jdk.", "sun.", "com.sun."];

/// From a signature such as `Ljava/lang/String;` or `[B`.
fn class_name(signature: &str) -> String {
    let name = signature.strip_prefix('L').and_then(|name| name.strip_suffix(';'));
    // A dump has a plus before a hidden class's address, where a signature has a dot.
    java_source_name(&name.unwrap_or(signature).replace('.', "+"))
}

pub fn class(signature: &str) -> Class {
    Class::new(if signature.is_empty() { "(unknown)".into() } else { class_name(signature) })
}

/// Java 21 and later give the gaps in the heap classes of their own.
pub fn is_filler(signature: &str) -> bool {
    signature.contains("Ljdk/internal/vm/Filler")
}

/// A method, from which the frame at any offset in it can be had.
pub struct Function {
    frame: Frame,
    lines: Vec<(u64, u32)>,
}

impl Function {
    /// `None` for the glue that calls a lambda, a handle or a method by reflection.
    pub fn of(method: Method, is_library: impl FnOnce(&str) -> bool) -> Option<Self> {
        let Method { class, name, file, origin: url, mut lines } = method;
        if class.0.contains('.')
            || class.0.starts_with("Ljdk/internal/reflect/")
            || class.0.starts_with("Ljava/lang/invoke/") && class.0.ends_with("$Holder;")
        {
            return None;
        }
        let class = class_name(&class.0);
        let in_jdk = url.0.is_empty() && JDK_PACKAGES.iter().any(|start| class.starts_with(start));
        // An image made by `jlink` holds the user's modules too.
        let in_image = ["jrt:/java.", "jrt:/jdk."].iter().any(|start| url.0.starts_with(start));
        let origin = match () {
            () if in_jdk || in_image => Origin::Runtime,
            () if is_library(&url.0) => Origin::Library,
            () => Origin::User,
        };
        let mut frame = Frame::new(format!("{class}.{}", name.0), origin);
        let jar = url.0.split(['/', '!']).rfind(|part| part.ends_with(".jar"));
        let jar = jar.filter(|_| origin == Origin::Library);
        let parts: Vec<_> = jar.into_iter().chain([&*file.0]).filter(|p| !p.is_empty()).collect();
        frame.file = (!parts.is_empty()).then(|| parts.join("/"));
        frame.function_line = lines.iter().map(|&(_, line)| line).min();
        lines.sort_unstable();
        Some(Self { frame, lines })
    }

    pub fn at(&self, offset: Option<u64>) -> Frame {
        let before = self.lines.partition_point(|&(start, _)| Some(start) <= offset);
        let mut frame = self.frame.clone();
        frame.line = self.lines[..before].last().map(|&(_, line)| line);
        frame
    }
}

/// Whether the classes at this URL were installed, not written by the user.
pub fn is_library(url: &str) -> bool {
    // Maven's repository can be anywhere, but each jar in it has its description beside it.
    let in_repository = |jar| {
        Path::new(&*percent_decode_str(jar).decode_utf8_lossy()).with_extension("pom").exists()
    };
    let folders = || url.split('/');
    let is_gradles = |(home, lib): (&str, &str)| home.starts_with("gradle") && lib == "lib";
    url.contains(".jar")
        && (REPOSITORIES.iter().any(|part| url.contains(part))
            || folders().zip(folders().skip(1)).any(is_gradles)
            || url.strip_prefix("file:").is_some_and(in_repository))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtimes::jvm::messages::Text;

    fn frame(class: &str, url: &str, offset: Option<u64>) -> Option<Frame> {
        let [class, name, file, origin] = [class, "run", "A.java", url].map(|t| Text(t.into()));
        let method = Method { class, name, file, origin, lines: vec![(9, 12), (0, 10), (4, 14)] };
        Some(Function::of(method, is_library)?.at(offset))
    }

    #[test]
    fn classes_are_named_as_in_source() {
        let names = ["Lp/A$B;", "[[I", "[Lp/A;", "Lp/A$$Lambda.0x01;", "LI;"].map(class_name);
        assert_eq!(names, ["p.A$B", "int[][]", "p.A[]", "p.A$$Lambda/0x01", "I"]);
    }

    #[test]
    fn a_frame_has_the_line_of_its_offset() {
        let lines = [None, Some(0), Some(4), Some(8), Some(50)]
            .map(|offset| frame("Lp/A;", "file:/app/", offset).unwrap().line);
        assert_eq!(lines, [None, Some(10), Some(14), Some(14), Some(12)]);
        assert_eq!(frame("Lp/A$$Lambda.0x01;", "file:/app/", Some(0)), None);
        assert_eq!(frame("Ljdk/internal/reflect/DirectMethodHandleAccessor;", "", Some(0)), None);
    }

    #[test]
    fn a_class_s_place_says_whose_code_it_is() {
        let cases = [
            ("Ljava/util/A;", "", Origin::Runtime, "A.java"),
            ("Lcom/sun/tools/A;", "jrt:/jdk.compiler", Origin::Runtime, "A.java"),
            ("Lp/A;", "jrt:/shop", Origin::User, "A.java"),
            ("Lp/A;", "", Origin::User, "A.java"),
            ("Lp/A;", "file:/app/app.jar", Origin::User, "A.java"),
            ("Ljavax/A;", "file:/u/.m2/repository/x/x-1.jar", Origin::Library, "x-1.jar/A.java"),
            ("Lp/A;", "file:/opt/gradle-9.3/lib/x.jar", Origin::Library, "x.jar/A.java"),
            ("Lp/A;", "file:/gradle-demo/build/libs/x.jar", Origin::User, "A.java"),
            ("Lp/A;", "jar:nested:/a.jar/!BOOT-INF/lib/x.jar!/", Origin::Library, "x.jar/A.java"),
            ("Lp/A;", "jar:nested:/a.jar/!BOOT-INF/classes/!/", Origin::User, "A.java"),
        ];
        for (class, url, origin, file) in cases {
            let frame = frame(class, url, Some(0)).unwrap();
            assert_eq!((frame.origin, frame.file.as_deref()), (origin, Some(file)), "{url}");
        }
    }
}
