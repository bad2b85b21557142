//! The processes that can be attached to.

use tenure_runtimes::Attachable;

use super::table::Column::{Left, Right};
use super::table::Table;

pub fn processes(all: &[Attachable], command: &str) -> String {
    if all.is_empty() {
        return "No process can be attached to. Those of other users need root.\n".into();
    }
    let mut table =
        Table::new(&[Right("PID"), Right("User"), Left("Runtime"), Left("Where"), Left("Program")]);
    for Attachable { id, user, runtime, program, is_in_container } in all {
        let place = if *is_in_container { "container" } else { "here" };
        table.row([
            id.to_string(),
            user.to_string(),
            (*runtime).into(),
            place.into(),
            program.clone(),
        ]);
    }
    format!("{}\nNext: tenure {command} PID\n", table.render(0))
}
