//! `tenure view` and `tenure report --html`: one page, with its answers served or built in.

mod browser;
mod error;
mod file;
mod guard;
mod http;
mod page;
mod page_types;
mod query;
mod routes;
mod source_lines;

use std::io::IsTerminal;
use std::net::{Ipv4Addr, TcpListener};
use std::time::Instant;

use ::http::StatusCode;
pub use error::ApiError;
pub use file::write_html;
use guard::{Admission, Guard};
use http::{Request, Response};
pub use page_types::page_types;
use routes::Routes;

use crate::error::{Error, Result};
use crate::text::units::duration;
use crate::{cli, output};

pub fn run(args: &cli::view::View) -> Result<()> {
    let started = Instant::now();
    let wanted = args.port.unwrap_or(0);
    let failed = |cause| Error::Listen { port: wanted, cause };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, wanted)).map_err(failed)?;
    let guard = Guard::new(listener.local_addr().map_err(failed)?.port())?;
    let routes = Routes::open(&args.sources, args.source_root.as_deref(), (&args.reading).into())?;

    output::text(&format!("{}\n", guard.address()))?;
    if !args.no_open && std::io::stdout().is_terminal() {
        browser::open(&guard.ticket());
    }
    std::thread::scope(|scope| {
        scope.spawn(|| match routes.first_screen() {
            Ok(()) => {
                let time = duration(started.elapsed().as_millis() as u64);
                output::notice(&format!("analysed in {time}. Ctrl-C stops the viewer."));
                routes.prepare();
            }
            Err(error) => output::notice(&error.to_string()),
        });
        http::serve(&listener, &|request| respond(&guard, &routes, request))
    })
}

fn respond(guard: &Guard, routes: &Routes, request: &Request) -> Response {
    let outcome = guard.admit(request).and_then(|admission| match admission {
        Admission::Ticket => Ok(Response::redirect(guard.address())),
        Admission::Route("") => {
            let page = page::Page::served()
                .map_err(|why| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, why))?;
            Ok(Response::page(page.html, &page.policy))
        }
        Admission::Route(route) => {
            let question = route.strip_prefix("api/").ok_or_else(ApiError::no_route)?;
            routes.answer_unless(question, request.query, request.is_abandoned).map(Response::json)
        }
    });
    outcome.unwrap_or_else(Response::from)
}
