//! The TypeScript types of the viewer's answers, which `scripts/lint` checks the page against.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};

use tenure_engine::{Answer, Report};
use ts_rs::{Config, TS, TypeVisitor};

use super::source_lines::Excerpt;
use super::{ApiError, routes::Sources};

/// One module. Two types of one name make it invalid, and `#[ts(rename)]` tells them apart.
pub fn page_types() -> String {
    let config = Config::new().with_large_int("number");
    let mut types = Declarations { config, by_type: BTreeMap::new() };
    types.visit::<Report>();
    types.visit::<Answer>();
    types.visit::<Sources>();
    types.visit::<Excerpt>();
    types.visit::<ApiError>();
    // Each use of a generic type has declared it.
    BTreeSet::from_iter(types.by_type.into_values()).into_iter().collect()
}

struct Declarations {
    config: Config,
    by_type: BTreeMap<TypeId, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + ?Sized + 'static>(&mut self) {
        // Only derived types have a path. The others are TypeScript's own.
        if T::output_path().is_some() && !self.by_type.contains_key(&TypeId::of::<T>()) {
            self.by_type.insert(TypeId::of::<T>(), format!("export {}\n", T::decl(&self.config)));
            T::visit_dependencies(self);
        }
    }
}
