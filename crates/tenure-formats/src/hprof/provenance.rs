//! What tells one JVM's dumps from another's. Most of it is still there in a redacted copy.

use tenure_heap::{Agreement, Evidence, Pattern, Provenance};

use super::classes::{Classes, JavaClass};
use super::roots::permanent_loaders;
use super::scan::HeapScan;
use super::top_level::TopLevel;

/// Their fields change from one version of Java to the next.
const CORE_CLASSES: Pattern = Pattern("java.lang.Class|java.lang.String|java.lang.Thread");
/// These can be unloaded though their loader stays, and their names be used again.
const HIDDEN_CLASSES: Pattern = Pattern("*Lambda*|*0x*|*InjectedInvoker*");
/// A dump can catch a class whose loading is about to fail.
const LASTING_CLASSES: Agreement = Agreement::Nested(2);

pub fn read(top_level: &TopLevel, scan: &HeapScan, classes: &Classes) -> Provenance {
    let layouts = classes.matching(CORE_CLASSES).map(|class| {
        // In order of name, since each tool that writes dumps has its own order.
        let names = itertools::sorted(class.fields.iter().map(|field| &field.0));
        (&class.name, names.collect::<Vec<_>>())
    });

    let collections = classes.list.iter().find(|one| one.name == "java.util.ImmutableCollections");
    let salts = collections.into_iter().flat_map(|class| &class.statics);
    // It is zero until its class is initialised, and in a redacted copy.
    let salts = salts.filter(|(name, _, value)| name.starts_with("SALT") && *value != 0);

    // Our own recorder's classes come and go, and none of them is Java's string.
    let is_java = classes.list.iter().any(|class| class.name == "java.lang.String");
    let loaders = permanent_loaders(scan, classes);
    let lasts = |class: &&JavaClass| {
        class.record.as_ref().is_some_and(|record| loaders.contains(&record.related[1]))
            && !class.name.ends_with("[]")
            && !HIDDEN_CLASSES.matches(&class.name)
    };
    let lasting = classes.list.iter().filter(|class| is_java && lasts(class));
    let names = lasting.clone().map(|class| (&class.name, ()));

    // HotSpot's id for a name is its address outside the heap, where nothing moves.
    let are_addresses = top_level.names_are_addresses();
    let addresses = lasting
        .filter(|_| are_addresses)
        .map(|class| (&class.name, top_level.class_name_id(class.id)));

    let process = vec![
        Evidence::new("versions of Java", Agreement::EXACT, layouts),
        Evidence::new(
            "random seeds that the JVMs drew at start-up",
            Agreement::EXACT,
            salts.map(|(name, _, value)| (name, value)),
        ),
        Evidence::new("classes that the JVMs loaded for good", LASTING_CLASSES, names),
        Evidence::new("addresses at which the JVMs keep class names", Agreement::EXACT, addresses),
        crate::run::evidence(top_level.run()),
    ];
    Provenance { process, sequence: Some(top_level.time_ms).filter(|&ms| ms != 0), epoch: None }
}
