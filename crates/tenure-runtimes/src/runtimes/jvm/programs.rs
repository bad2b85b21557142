//! What a JVM runs, going by its main class or jar, and whether that is worth a recording.

use std::path::Path;

use tenure_recording::files::name_for;

const MAVEN: [&str; 2] =
    ["org.codehaus.plexus.classworlds.launcher.Launcher", "org.apache.maven.wrapper."];
/// Words with which Maven runs the user's code in its own JVM.
const INSIDE_MAVEN: [&str; 4] = [":java", "jetty:run", "forkCount=0", "forkMode=never"];
const GRADLE: [&str; 6] = [
    "org.gradle.launcher.",
    "org.gradle.wrapper.",
    "gradle-wrapper.jar",
    "gradle-gradle-cli-main",
    "org.jetbrains.kotlin.daemon.",
    "JavaProbe",
];
const GRADLE_WORKER: &str = "worker.org.gradle.process.internal.worker.GradleWorkerMain";
const SOURCE_LAUNCHER: &str = "jdk.compiler/com.sun.tools.javac.launcher.";

pub struct Program {
    pub shown: String,
    pub name: String,
    /// How the name ends of the thread that runs its `main`.
    pub main_thread: &'static str,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Users,
    /// As for `java -version`.
    Nothing,
    Maven,
    Gradle,
}

impl Program {
    /// From the property `sun.java.command`, in which only spaces part the arguments.
    pub fn of(command: &str) -> Self {
        let command = match command.split_once(' ') {
            Some((launcher, rest)) if launcher.starts_with(SOURCE_LAUNCHER) => rest,
            _ => command,
        };
        let main = main_of(command);
        let file = Path::new(main).file_name().unwrap_or_default().to_string_lossy();
        let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| file.starts_with(prefix));
        let runs_inside = |word: &str| {
            let goal = word.split('@').next().unwrap_or_default();
            INSIDE_MAVEN.iter().any(|end| goal.ends_with(end))
        };
        let main_thread = "main";
        let named =
            |name: &str, kind| Self { shown: main.into(), name: name.into(), main_thread, kind };
        // A tool's own main class would mean nothing to the user.
        let in_tool = |name: &str| Self { shown: name.into(), ..named(name, Kind::Users) };
        if main.is_empty() {
            named("java", Kind::Nothing)
        } else if is(&MAVEN) && command.split(' ').any(runs_inside) {
            Self { main_thread: ".main()", ..in_tool("mvn") }
        } else if is(&MAVEN) {
            named("mvn", Kind::Maven)
        } else if main == GRADLE_WORKER && command.contains("Test Executor") {
            in_tool("gradle-test")
        } else if is(&GRADLE) || main == GRADLE_WORKER {
            named("gradle", Kind::Gradle)
        } else if is(&["surefirebooter", "org.apache.maven.surefire.booter."]) {
            in_tool("surefire")
        } else if is_file(main) {
            named(&name_for(main), Kind::Users)
        } else {
            named(main.rsplit(['.', '/']).next().unwrap_or(main), Kind::Users)
        }
    }

    /// Its main class or jar, without a folder or module.
    pub fn file_name(&self) -> &str {
        crate::unrecorded::file_name(&self.shown)
    }

    /// Fails if it is not to be recorded, with the reason if the user may want to know it.
    pub fn check(&self) -> Result<(), Option<String>> {
        let (tool, what) = match self.kind {
            Kind::Users => return Ok(()),
            Kind::Nothing => return Err(None),
            Kind::Maven => ("Maven", "`test` and `exec:java`"),
            Kind::Gradle => ("Gradle", "`test` and `run`, unless they are up to date"),
        };
        Err(Some(format!(
            "{tool} started no program. Tenure records what it runs for {what}; to record {tool} \
             itself, use `tenure attach PID`"
        )))
    }
}

fn is_file(word: &str) -> bool {
    [".jar", ".war", ".java"].iter().any(|extension| word.ends_with(extension))
}

/// A path may have spaces in it, which a class cannot.
fn main_of(command: &str) -> &str {
    let mut ends = command.match_indices(' ').map(|(end, _)| end).chain([command.len()]);
    let first = &command[..ends.clone().next().unwrap_or(0)];
    let is_path = first.starts_with(['/', '.']);
    ends.find(|&end| is_path && is_file(&command[..end])).map_or(first, |end| &command[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_gives_a_name_and_tells_programs_from_build_tools() {
        let maven = "org.codehaus.plexus.classworlds.launcher.Launcher";
        let cases = [
            ("com.shop.Server --port 80 in.jar", "Server", Kind::Users),
            ("shop/com.shop.Server", "Server", Kind::Users),
            ("target/shop-1.2.jar a b", "shop-1.2", Kind::Users),
            ("/srv/my shop/shop.jar a.jar", "shop", Kind::Users),
            ("jdk.compiler/com.sun.tools.javac.launcher.Main Leak.java 5", "Leak", Kind::Users),
            ("", "java", Kind::Nothing),
            (&format!("{maven} -q test"), "mvn", Kind::Maven),
            (&format!("{maven} compile exec:java@run"), "mvn", Kind::Users),
            ("/p/target/surefire/surefirebooter123.jar /p/target", "surefire", Kind::Users),
            ("/p/gradle/wrapper/gradle-wrapper.jar test", "gradle", Kind::Gradle),
            ("org.gradle.launcher.daemon.bootstrap.GradleDaemon 8.5", "gradle", Kind::Gradle),
            (&format!("{GRADLE_WORKER} 'Gradle Worker Daemon 1'"), "gradle", Kind::Gradle),
            (&format!("{GRADLE_WORKER} 'Gradle Test Executor 2'"), "gradle-test", Kind::Users),
        ];
        for (command, name, kind) in cases {
            let program = Program::of(command);
            assert_eq!((program.name.as_str(), program.kind), (name, kind), "{command}");
        }
    }
}
