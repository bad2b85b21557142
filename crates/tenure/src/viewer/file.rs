//! `report --html`: the page, with the answers to its first questions built in.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};
use tenure_engine::{Kind, Reading, Sharing};

use super::page::Page;
use super::routes::Routes;
use crate::cli::view::Summary;
use crate::error::{Error, Result};
use crate::{destination, output};

/// These keep the file small enough to attach.
const ROWS: usize = 300;
const SITES_WITH_LINES: usize = 10;

/// JSON by question, as the page spells it: the route, and its parameters in alphabetical order.
struct Answers<'a> {
    routes: &'a Routes,
    kept: BTreeMap<String, String>,
}

pub fn write_html(args: &Summary, path: &Path) -> Result<()> {
    let source = &args.common.source;
    let sources = std::slice::from_ref(source);
    let sharing = (!args.include_data).then(Sharing::with_censuses);
    let reading = Reading { sharing, ..Reading::from(&args.common.reading) };
    let routes = &Routes::open(sources, args.source_root.as_deref(), reading)?;
    if routes.catalog().entries.iter().any(|entry| destination::is_same_file(&entry.path, path)) {
        return Err(Error::on("write", path)("that is the source itself"));
    }
    // Before the long work.
    destination::Kind::Page.claim(path)?;
    routes.first_screen()?;

    let mut answers = Answers { routes, kept: BTreeMap::new() };
    answers.gather();
    let members =
        answers.kept.iter().map(|(question, answer)| format!("{}:{answer}", json!(question)));
    let page = Page::with_answers(&format!("{{{}}}", members.collect::<Vec<_>>().join(",")))?;
    destination::write(destination::Kind::Page, path, source, |out| {
        Ok(out.write_all(page.html.as_bytes()))
    })?;
    if path != Path::new("-") {
        output::notice(&format!("wrote {}", path.display()));
    }
    Ok(())
}

impl Answers<'_> {
    fn gather(&mut self) {
        let catalog = &self.routes.catalog();
        let (first, source) = (catalog.first(), &format!("source={}", catalog.first()));
        self.ask("sources", "", None);
        let report = self.ask("report", source, None);
        self.ask("timeline", source, None);
        self.ask("lifetimes", source, Some(ROWS));
        let stacks = self.ask("allocs", source, Some(ROWS));
        for order in ["sort=bytes", "reverse=true", "reverse=true&sort=bytes"] {
            // Each try would open a dump again, only to find no stacks in it.
            if stacks["error"].is_null() {
                self.ask("allocs", &format!("{order}&{source}"), Some(ROWS));
            }
        }
        let is_undecided = report["verdict"] == "inconclusive";
        let mut findings = vec![report];
        if is_undecided || !catalog.before(first).is_empty() {
            findings.push(self.ask("leaks", source, None));
        }
        findings.iter().for_each(|report| self.source_lines(report, source));

        let heap = catalog.entries[first].largest_dump.unwrap_or(first);
        let source = &format!("source={heap}");
        self.ask("histogram", source, Some(ROWS));
        if catalog.entries[heap].kind == Kind::Dump {
            self.ask("treemap", source, None);
        }
    }

    /// An error is kept too, since it says what the source lacks.
    fn ask(&mut self, route: &str, query: &str, rows: Option<usize>) -> Value {
        let limit = rows.map(|rows| format!("&limit={rows}")).unwrap_or_default();
        let answer = self.routes.answer(route, &format!("{query}{limit}"));
        let answer = answer.unwrap_or_else(|error| output::inert(&error));
        let value = serde_json::from_str(&answer).unwrap_or_default();
        self.kept.insert(format!("{route}?{query}"), answer);
        value
    }

    fn source_lines(&mut self, report: &Value, source: &str) {
        let rows =
            |list: &str| report[list].as_array().into_iter().flatten().take(SITES_WITH_LINES);
        let sites = rows("leaks").map(|leak| &leak["allocated_at"]);
        let sites = sites.chain(rows("live_sites")).chain(rows("busy_sites"));
        for place in sites.flat_map(|site| [site, &site["user_frame"]]) {
            if let (Some(file), Some(line)) = (place["file"].as_str(), place["line"].as_u64()) {
                let file = serde_urlencoded::to_string([("file", file)]).unwrap_or_default();
                self.ask("lines", &format!("{file}&line={line}&{source}"), None);
            }
        }
    }
}
