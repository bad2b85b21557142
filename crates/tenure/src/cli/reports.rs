//! The commands that print one report, and the request that each stands for.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, Subcommand};
use tenure_engine::{Filters, Question, Request, parse_nonzero_size};
use tenure_report::dump::explore::Grouping;
use tenure_report::dump::top::TopView;
use tenure_report::recording::simulation::Plan;

use super::check::Check;
use super::options::{Born, Choice, Common, Figure, Ranking, WarmUp};
use crate::error::Result;

const SOURCE: &str = "A recording's folder, a .tenure file, or the first of one or more dumps";
const RANKING: [&str; 3] = ["sort", "reverse", "offset"];

#[derive(Subcommand)]
pub enum Report {
    /// Say whether memory keeps growing, what is kept, and which reference to cut
    Leaks(Leaks),
    /// Fail, with status 1, on a leak or on a heap that is over budget
    Check(Check),
    /// Show what is on the heap, by class
    Histogram {
        #[command(flatten)]
        common: Common,
        /// Use the layout of the Dart VM's --print_object_histogram
        #[arg(long, conflicts_with_all = ["json", "born", "old"], conflicts_with_all = RANKING)]
        classic: bool,
        /// For a dump: add what each class keeps alive, and rank by that
        #[arg(long, conflicts_with = "classic")]
        retained: bool,
        /// For a dump: leave out garbage that had not been collected yet
        #[arg(long, conflicts_with_all = ["classic", "retained", "born", "old"])]
        live: bool,
        /// For a dump: add the classes up by package or by class loader
        #[arg(long, value_name = "WHAT", conflicts_with_all = ["classic", "live"], value_parser = grouping())]
        by: Option<Grouping>,
        #[command(flatten)]
        ranking: Ranking,
        #[command(flatten)]
        choice: Choice,
    },
    /// Show who allocated it, by site or as a tree of stacks
    Allocs {
        #[command(flatten)]
        common: Common,
        /// Show the tree from the outermost calls down
        #[arg(long, group = "view")]
        top_down: bool,
        /// Show the tree from each site up through its callers
        #[arg(long, group = "view")]
        bottom_up: bool,
        /// Print the whole tree, by function, in the layout of V8's allocation tracker
        #[arg(long, group = "view", conflicts_with_all = ["json", "limit", "filter", "sort"])]
        classic: bool,
        /// The figure to rank by
        #[arg(long, value_enum, default_value = "live")]
        sort: Figure,
        #[command(flatten)]
        born: Born,
    },
    /// Show when the surviving objects were allocated
    Timeline {
        #[command(flatten)]
        common: Common,
        /// With --json: give the viewer's curves and marks, in place of the updates
        #[arg(long, requires = "json")]
        charts: bool,
    },
    /// Show how long objects lived, and how long the dead waited to be freed
    Lifetimes {
        #[command(flatten)]
        common: Common,
        /// With --json: add the viewer's plot of birth against death
        #[arg(long, requires = "json")]
        charts: bool,
        #[command(flatten)]
        born: Born,
    },
    /// Show the garbage that waited for Python's cycle collector, and what kept it
    Cycles {
        #[command(flatten)]
        common: Common,
    },
    /// Show what other collectors and heap sizes would have cost
    #[command(mut_arg("filter", |arg| arg.help("Run only the models whose name matches")))]
    Simulate {
        #[command(flatten)]
        common: Common,
        /// Heap sizes, such as 4MB,16MB [default: 1.5, 2.5, 4 and 8 times the peak live size]
        #[arg(long, value_name = "SIZES", value_delimiter = ',', value_parser = parse_nonzero_size)]
        heap_sizes: Vec<u64>,
        /// Nursery sizes [default: 1/16, 1/4 and all of the peak live size]
        #[arg(long, value_name = "SIZES", value_delimiter = ',', value_parser = parse_nonzero_size)]
        nursery_sizes: Vec<u64>,
        /// Collect at the ticks at which the recording's own collector did
        #[arg(long, conflicts_with_all = ["heap_sizes", "nursery_sizes"])]
        as_recorded: bool,
        /// Also show the answers if deaths were noticed only once in this many bytes of allocation
        #[arg(long, value_name = "BYTES", value_parser = parse_nonzero_size)]
        granularity: Option<u64>,
    },
    /// Show the objects in a dump that retain the most memory
    Top {
        /// Show the top of the dominator tree
        #[arg(long, group = "view", conflicts_with_all = RANKING)]
        tree: bool,
        /// Show one level of that tree, with the reference to each object
        #[arg(long, group = "view")]
        children: bool,
        /// With --json: give the tiles of the viewer's treemap
        #[arg(long, group = "view", requires = "json")]
        #[arg(conflicts_with_all = ["limit", "filter"], conflicts_with_all = RANKING)]
        treemap: bool,
        /// Show only what this object retains
        #[arg(long, value_name = "ID")]
        under: Option<String>,
        /// Show the objects that retain this one, from the top of the tree down
        #[arg(long, value_name = "ID", group = "view")]
        #[arg(conflicts_with_all = ["under", "filter", "offset", "born", "old"])]
        above: Option<String>,
        /// Show the objects of this class
        #[arg(long, value_name = "NAME", group = "view", conflicts_with = "under")]
        class: Option<String>,
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        ranking: Ranking,
        #[command(flatten)]
        choice: Choice,
    },
    /// Show what keeps an object alive, or all the objects of a class
    #[command(group = ArgGroup::new("target").required(true))]
    #[command(override_usage = "tenure path [OPTIONS] <SOURCE> <ID | --class <NAME>>")]
    Path {
        #[command(flatten)]
        common: Common,
        /// An object's id or name, such as @123, 0x7f3a10 or Shop.CARTS
        #[arg(group = "target", conflicts_with_all = ["born", "old"])]
        id: Option<String>,
        /// Merge and count the paths to every object of this class
        #[arg(long, group = "target", value_name = "NAME")]
        class: Option<String>,
        #[command(flatten)]
        choice: Choice,
    },
    /// Show an object's entries, values, references and referrers
    Inspect {
        #[command(flatten)]
        common: Common,
        /// An object's id or name, such as @123, 0x7f3a10 or Shop.CARTS
        #[arg(value_name = "OBJECT")]
        id: String,
        /// Skip this many rows of each list
        #[arg(long, value_name = "N", default_value = "0", hide_default_value = true)]
        offset: usize,
        /// Write all the text or bytes of a string, array or buffer to a new file, or to - for standard output
        #[arg(long, value_name = "FILE", conflicts_with_all = ["json", "limit", "filter", "offset"])]
        save: Option<PathBuf>,
    },
    /// Show each thread of a JVM, with its stack and what each frame holds
    #[command(mut_arg("filter", |arg| arg.help("Show only threads whose name, state or frames match")))]
    Threads {
        #[command(flatten)]
        common: Common,
        /// Skip this many threads
        #[arg(long, value_name = "N", default_value = "0", hide_default_value = true)]
        offset: usize,
    },
    /// Show a JVM's duplicate classes, finalizer queue and system properties
    Runtime {
        #[command(flatten)]
        common: Common,
    },
    /// Show what grew and what shrank between two dumps
    #[command(mut_arg("source", |old| old.index(1).value_name("OLD").help("The earlier dump")))]
    Diff {
        /// Leave out garbage that had not been collected yet
        #[arg(long)]
        live: bool,
        #[command(flatten)]
        common: Common,
        /// The later dump
        #[arg(index = 2)]
        new: PathBuf,
    },
    /// Search a dump's strings, or show the duplicates and who holds them
    Strings {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        choice: Choice,
    },
}

#[derive(Args)]
#[command(mut_arg("source", |source| source.index(1).help(SOURCE)))]
pub struct Leaks {
    #[command(flatten)]
    pub common: Common,
    /// Later dumps of the same program, in the order that they were taken
    #[arg(index = 2, value_name = "LATER")]
    later: Vec<PathBuf>,
    #[command(flatten)]
    start: WarmUp,
}

fn grouping() -> impl TypedValueParser<Value = Grouping> {
    let meaning =
        |word: String| if word == "loader" { Grouping::Loader } else { Grouping::Package };
    PossibleValuesParser::new(["package", "loader"]).map(meaning)
}

impl Report {
    /// Where an object's bytes are to go, in place of a report.
    pub fn save_to(&self) -> Option<PathBuf> {
        if let Self::Inspect { save, .. } = self { save.clone() } else { None }
    }

    pub fn translate(self) -> Result<(Request, Common)> {
        let all = Filters::default();
        let (question, filters, common) = match self {
            Self::Leaks(leaks) => return Ok(leaks.translate(Question::Leaks {})),
            Self::Check(check) => return check.translate(),
            Self::Histogram { common, classic, retained, live, by, ranking, choice } => {
                let question = Question::Histogram { retained: Some(retained), live, classic, by };
                (question, ranking.add_to(choice.filters()), common)
            }
            Self::Allocs { common, top_down, bottom_up, classic, sort, born: Born { born } } => {
                let filters = Filters { sort: Some(sort.into()), reverse: bottom_up, born, ..all };
                (Question::Allocs { as_tree: top_down || bottom_up, classic }, filters, common)
            }
            Self::Timeline { common, charts } => {
                let limit = common.rows_in_text(20);
                (Question::Timeline { charts }, Filters { limit, ..all }, common)
            }
            Self::Lifetimes { common, charts, born: Born { born } } => {
                let limit = common.rows_in_text(10);
                (Question::Lifetimes { charts }, Filters { limit, born, ..all }, common)
            }
            Self::Cycles { common } => {
                (Question::Cycles {}, Filters { limit: common.rows_in_text(10), ..all }, common)
            }
            Self::Simulate { common, heap_sizes, nursery_sizes, as_recorded, granularity } => {
                let plan =
                    Plan { heaps: heap_sizes, nurseries: nursery_sizes, as_recorded, granularity };
                (Question::Simulate(plan), all, common)
            }
            Self::Top { tree, children, treemap, under, above, class, common, ranking, choice } => {
                let question = match () {
                    () if treemap => Question::Treemap {},
                    () if tree => Question::Top { view: TopView::Tree },
                    () if above.is_some() => Question::Top { view: TopView::Above },
                    () if children => Question::Top { view: TopView::Children },
                    () => Question::Top { view: TopView::List },
                };
                let id = under.or(above);
                (question, ranking.add_to(Filters { id, class, ..choice.filters() }), common)
            }
            Self::Path { common, id, class, choice } => {
                let limit = common.rows_in_text(3);
                (Question::Path {}, Filters { limit, id, class, ..choice.filters() }, common)
            }
            Self::Inspect { common, id, offset, .. } => {
                let limit = common.rows_in_text(12);
                (Question::Inspect {}, Filters { limit, id: Some(id), offset, ..all }, common)
            }
            Self::Threads { common, offset } => {
                let limit = common.rows_in_text(5);
                (Question::Threads {}, Filters { limit, offset, ..all }, common)
            }
            Self::Runtime { common } => {
                (Question::Runtime {}, Filters { limit: common.rows_in_text(100), ..all }, common)
            }
            Self::Diff { live, mut common, new } => {
                let old = Some(std::mem::replace(&mut common.source, new));
                (Question::Diff { live }, Filters { old, ..all }, common)
            }
            Self::Strings { common, choice } => (Question::Strings {}, choice.filters(), common),
        };
        Ok((common.request(question, filters), common))
    }
}

impl Leaks {
    pub fn translate(self, question: Question) -> (Request, Common) {
        let Self { common, later, start: WarmUp { warm_up } } = self;
        let filters = Filters { limit: common.rows_in_text(3), warm_up, ..Filters::default() };
        let mut request = common.request(question, filters);
        for dump in later {
            request.earlier.push(std::mem::replace(&mut request.source, dump));
        }
        (request, common)
    }
}
