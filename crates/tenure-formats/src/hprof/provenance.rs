//! What tells one JVM's dumps from another's. Most of it is still there in a redacted copy.

use tenure_heap::{Agreement, Evidence, Pattern, Provenance};

use super::classes::{Classes, JavaClass};
use super::outline::Outline;
use super::roots::permanent_loaders;
use super::survey::Survey;

/// Their fields change from one version of Java to the next.
const CORE_CLASSES: Pattern = Pattern("java.lang.Class|java.lang.String|java.lang.Thread");
/// These can be unloaded though their loader stays, and their names be used again.
const HIDDEN_CLASSES: Pattern = Pattern("*Lambda*|*0x*|*InjectedInvoker*");

pub fn read(outline: &Outline, survey: &Survey, classes: &Classes) -> Provenance {
    let core = classes.list.iter().filter(|class| CORE_CLASSES.matches(&class.name));
    let layouts = core.map(|class| {
        // In order of name, since each tool that writes dumps has its own order.
        let names = itertools::sorted(class.fields.iter().map(|field| &field.0));
        (&class.name, names.collect::<Vec<_>>())
    });

    let collections = classes.list.iter().find(|one| one.name == "java.util.ImmutableCollections");
    let salts = collections.into_iter().flat_map(|class| &class.statics);
    // It is zero until its class is initialised, and in a redacted copy.
    let salts = salts.filter(|(name, _, value)| name.starts_with("SALT") && *value != 0);

    // HotSpot's id for a name is its address outside the heap, where nothing moves.
    let (loaders, are_addresses) =
        (permanent_loaders(survey, classes), outline.names_are_addresses());
    let lasts = |class: &&JavaClass| {
        class.record.as_ref().is_some_and(|record| loaders.contains(&record.related[1]))
            && !class.name.ends_with("[]")
            && !HIDDEN_CLASSES.matches(&class.name)
    };
    let lasting = classes.list.iter().filter(|class| are_addresses && lasts(class));
    let addresses = lasting.map(|class| (&class.name, outline.class_name_id(class.id)));

    let process = vec![
        Evidence::new("versions of Java", Agreement::EXACT, layouts),
        Evidence::new(
            "random seeds that the JVMs drew at start-up",
            Agreement::EXACT,
            salts.map(|(name, _, value)| (name, value)),
        ),
        Evidence::new("addresses at which the JVMs keep class names", Agreement::EXACT, addresses),
        crate::run::evidence(outline.run()),
    ];
    Provenance { process, sequence: Some(outline.time_ms).filter(|&ms| ms != 0), epoch: None }
}
