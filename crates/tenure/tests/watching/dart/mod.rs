mod commands;
mod endings;
mod reports;

use tenure_test_support::*;

/// How many `Global`s and `Local`s the program keeps.
const PLANTED: u64 = 3000;

fn dart() -> String {
    tool("dart/bin/dart")
}

/// With `workloads/dart/endings.dart` as `app.dart`, and compiled as `app.dill`, which keeps its name.
fn app() -> Sandbox {
    let sandbox = Sandbox::with_file(
        "app.dart",
        std::fs::read(in_repository("workloads/dart/endings.dart")).unwrap(),
    );
    std::fs::copy(dart_kernel("dart/endings.dart"), sandbox.path("app.dill")).unwrap();
    sandbox
}

/// The `Global`s and `Local`s in the last census.
fn planted(sandbox: &Sandbox) -> [u64; 2] {
    let census = sandbox.last_census();
    ["Global", "Local"].map(|class| census.get(class).copied().unwrap_or(0))
}
