//! Composing a USD stage. It takes rounds: each says which further layers it needs, until one gives the mesh.
//!
//! The composer runs in a process of its own, for the reasons that `hotset_format::usd::compose` gives.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use hotset_format::diagnostic::{Diagnostic, Reference, Report};
use hotset_format::limits;
use hotset_format::mesh::Mesh;
use hotset_format::usd::compose::{self, Link, Reply, Request};
use hotset_format::usd::{self, Package, Packages};

use super::asset::{Asset, Variant};
use super::jobs::{Context, Outcome};

/// The hidden subcommand that runs `serve`.
pub const COMMAND: &str = "compose-usd";

const MOST_TIME: Duration = Duration::from_secs(120);
const OUT_OF_TIME_STATUS: i32 = 3;
const COMPOSER_STACK_BYTES: usize = 64 << 20;

/// One try at composing a stage, with the layers that earlier rounds asked for.
#[derive(Clone)]
pub(crate) struct UsdRound {
    pub number: usize,
    pub root: Arc<Package>,
    pub answers: Vec<Answer>,
}

/// A layer that a round asked for.
#[derive(Clone)]
pub(crate) struct Answer {
    pub link: Link,
    /// There is no package if the name leads nowhere.
    pub package: Option<Arc<Package>>,
}

pub(crate) enum RoundResult {
    Composed(Arc<Mesh>),
    NeedsLayers(Vec<NeededLayer>),
}

pub(crate) struct NeededLayer {
    pub link: Link,
    pub reference: Reference,
}

impl Asset for UsdRound {
    type Value = RoundResult;

    fn path(&self) -> &Arc<Path> {
        &self.root.path
    }

    fn variant(&self) -> Variant {
        Variant::UsdRound(self.number)
    }

    fn has_inputs_of(&self, earlier: &Self) -> bool {
        fn identity(answer: &Answer) -> (&Link, Option<*const Package>) {
            (&answer.link, answer.package.as_ref().map(Arc::as_ptr))
        }
        Arc::ptr_eq(&self.root, &earlier.root)
            && self.answers.iter().map(identity).eq(earlier.answers.iter().map(identity))
    }

    fn make(&self, _: Context<RoundResult>) -> Outcome<RoundResult> {
        Outcome::of(self.path(), |report| self.compose(report))
    }
}

impl UsdRound {
    fn compose(&self, report: &mut Report) -> Result<RoundResult, Diagnostic> {
        let answers = self.answers.iter().map(|answer| (answer.link.clone(), answer.package.clone()));
        let packages = Packages::new(self.root.clone(), answers);
        match ask_composer(&packages.request()).map_err(|cause| report.failure(cause))? {
            Reply::Composed(stage) => Ok(RoundResult::Composed(Arc::new(usd::convert(&stage, &packages, report)?))),
            Reply::Failed(fault) => Err(packages.explain(fault)),
            Reply::Lacks(links) => {
                let needed = |link: Link| NeededLayer {
                    reference: Reference { name: link.name.clone(), span: packages.span_of(&link) },
                    link,
                };
                Ok(RoundResult::NeedsLayers(links.into_iter().map(needed).collect()))
            }
        }
    }
}

fn ask_composer(request: &Request) -> Result<Reply, String> {
    let run = || {
        let mut command = Command::new(std::env::current_exe()?);
        let mut child =
            command.arg(COMMAND).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let bytes = postcard::to_stdvec(request).map_err(io::Error::other)?;
        // The write fails if the composer ends early, and its exit status then says why.
        let _ = child.stdin.take().expect("it is piped").write_all(&bytes);
        child.wait_with_output()
    };
    let output = run().map_err(|error| format!("cannot start the process that reads USD: {error}"))?;
    postcard::from_bytes(&output.stdout).map_err(|_| match output.status.code() {
        Some(OUT_OF_TIME_STATUS) => {
            format!("composing it takes longer than the limit of {} seconds", MOST_TIME.as_secs())
        }
        _ => format!("the file is damaged, or {}", limits::unpacks_too_far()),
    })
}

/// Runs the composer's process, which answers one request on its standard input.
pub fn serve() -> io::Result<()> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    // The composer copies each layer as it opens it, and each value as it reads it.
    hotset_platform::limit_memory(2 * limits::ASSET_BYTES + 4 * bytes.len() as u64);
    std::thread::spawn(|| {
        std::thread::sleep(MOST_TIME);
        std::process::exit(OUT_OF_TIME_STATUS);
    });
    let answer = move || {
        let reply = compose::compose(&postcard::from_bytes(&bytes).map_err(io::Error::other)?);
        io::stdout().write_all(&postcard::to_stdvec(&reply).map_err(io::Error::other)?)
    };
    let thread = std::thread::Builder::new().stack_size(COMPOSER_STACK_BYTES).spawn(answer)?;
    thread.join().unwrap_or_else(|_| Err(io::Error::other("the composer crashed")))
}
