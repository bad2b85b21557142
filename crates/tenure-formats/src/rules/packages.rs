//! The package that a class is from.

use tenure_heap::{Class, Package, without_line};

use super::short_path;

const BUILT_IN: &str = "(built in)";
const PROGRAM: &str = "(the program)";

/// Only an object with a constructor of its own says where it is from.
pub fn of_javascript(class: &Class) -> Package {
    const MODULES: &str = "node_modules/";
    let Some(origin) = &class.origin else { return Package::named(BUILT_IN) };
    let file = without_line(origin).replace('\\', "/");
    let Some(start) = file.rfind(MODULES).map(|at| at + MODULES.len()) else {
        return Package::named(if file.starts_with("node:") { "(node)" } else { PROGRAM });
    };
    let words = if file[start..].starts_with('@') { 2 } else { 1 };
    let name = file[start..].split('/').take(words).collect::<Vec<_>>().join("/");
    let folder = file[..start + name.len()].trim_start_matches("file://").to_owned();
    Package { name, folder: Some(folder) }
}

/// An array counts with its elements' class.
pub fn of_java(class: &str) -> Package {
    let element = class.trim_end_matches("[]");
    let primitives = ["boolean", "byte", "char", "short", "int", "long", "float", "double"];
    Package::named(match element.rsplit_once('.') {
        Some((package, _)) => package,
        None if primitives.contains(&element) => "(primitive arrays)",
        None => "(default package)",
    })
}

/// `package:shop/cart.dart` is in `package:shop`.
pub fn of_dart(class: &Class) -> Package {
    Package::named(match class.origin.as_deref() {
        None => BUILT_IN,
        Some(uri) if uri.starts_with("file:") => PROGRAM,
        Some(uri) => uri.split_once('/').map_or(uri, |(package, _)| package),
    })
}

/// A table or function without a name is called after the place that made it.
pub fn of_lua(class: &str) -> Package {
    let place = class.rsplit_once('@').map(|(_, place)| short_path(without_line(place)));
    let module = |file: &str| file.split_once('.').map(|(module, _)| module.to_owned());
    Package::named(match place {
        Some(file) => file.trim_start_matches("./").trim_end_matches(".lua").to_owned(),
        None => module(class).unwrap_or(BUILT_IN.to_owned()),
    })
}

#[test]
fn the_innermost_package_counts() {
    let package =
        |origin: &str| of_javascript(&Class { origin: Some(origin.into()), ..Class::default() });
    let nested = package("file:///app/node_modules/a/node_modules/@b/c/lib/d.js:3");
    assert_eq!(nested.name, "@b/c");
    assert_eq!(nested.folder.unwrap(), "/app/node_modules/a/node_modules/@b/c");
    assert_eq!(package(r"C:\app\node_modules\a\b.js:1").name, "a");
    assert_eq!(package("node:events:9").name, "(node)");
}
