//! Leaks inside the entries of a collection that keeps its size.

use tenure_test_support::*;

/// The holders, each with its class, of what `step` adds between two dumps of a thousand users.
fn grown(step: &str) -> Vec<String> {
    let program = format!(
        "class Visit {{ constructor(n) {{ this.n = n; this.path = '/page/' + n; }} }}
         class Edit {{ constructor(before) {{ this.before = before; this.at = [n, n]; }} }}
         class User {{
           docs = Array.from({{ length: 50 }}, (_, n) => ({{ n, tags: [n] }}));
           history = []; seen = new Set(); byDay = {{}}; last = []; undo = null;
         }}
         globalThis.users = new Map(Array.from({{ length: 1000 }}, (_, id) => [id, new User()]));
         globalThis.byUser = new Map([...users.keys()].map((id) => [id, []]));
         let n = 0;
         for (const name of ['early', 'late']) {{
           for (const end = n + 20000; n < end; n++) {{
             const id = n % 1000, user = users.get(id);
             {step};
           }}
           require('v8').writeHeapSnapshot(name + '.heapsnapshot');
         }}"
    );
    let sandbox = Sandbox::empty();
    Ran::of(sandbox.command(&node(24)).args(["-e", &program]), "").ok();
    let report = sandbox.json_of("leaks early.heapsnapshot late.heapsnapshot");
    let leaks = rows(&report["leaks"]);
    leaks.map(|leak| format!("{} {}", text(&leak["holder"]), text(&leak["class"]))).collect()
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_field_that_grows_in_every_entry_is_named_and_not_the_larger_one_beside_it() {
    assert_eq!(grown("user.history.push(new Visit(n))"), ["users[*].history Visit"]);
    assert_eq!(grown("user.byDay['day ' + n] = new Visit(n)"), ["users[*].byDay Visit"]);
    let shared = |it: &str| {
        grown(&format!(
            "const it = {it}; user.history.push(it); users.get(999 - id).history.push(it)"
        ))
    };
    assert_eq!(shared("new Visit(Array(60).fill(n))"), ["users[*].history Visit"]);
    assert!(matches!(&shared("new Visit(n)")[..], [one] if one.starts_with("users[*].history ")));
    assert_eq!(grown("user.undo = new Edit(user.undo)"), ["users[*].undo Edit"]);
    assert_eq!(grown("byUser.get(id).push(new Visit(n))"), ["byUser[*] Visit"]);
    assert_eq!(
        grown("user.seen.add(new Visit(n)); if (n % 3000 < 1000) user.history.push(new Visit(n))"),
        ["users[*].seen Visit", "users[*].history Visit"]
    );
}

#[test]
#[ignore = "needs Node"]
fn real_node_no_field_is_blamed_for_entries_that_multiply_or_are_replaced() {
    assert_eq!(grown("if (n % 20 == 0) users.set('new ' + n, new User())"), ["users User"]);
    assert_eq!(grown("user.last = [new Visit(n), ...user.last.slice(0, 9)]"), [""; 0]);
}
