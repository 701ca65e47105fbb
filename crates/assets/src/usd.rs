//! Composing a USD stage, in rounds: each says which further files it takes, until one gives the mesh.
//!
//! The composer runs in a process of its own, for the reasons that `format/usd/compose.rs` gives.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use hotset_format::diagnostic::{Diagnostic, Reference, Report};
use hotset_format::limits;
use hotset_format::table::Value;
use hotset_format::usd::compose::{self, Link, Reply, Request};
use hotset_format::usd::{self, Package, Packages};

/// The hidden subcommand that runs `serve`.
pub const COMMAND: &str = "compose-usd";
const MOST_TIME: Duration = Duration::from_secs(120);
const OUT_OF_TIME: i32 = 3;
const STACK_BYTES: usize = 64 << 20;

/// What a round gives that is not the last.
#[derive(PartialEq)]
pub struct Lacking(pub Vec<(Link, Reference)>);

/// `inputs` has the opened file, and then for each earlier round what it lacked, and a value for each name in that.
pub fn round(inputs: &[Value], earlier: Option<&Value>, report: &mut Report) -> Result<Value, Diagnostic> {
    let (mut rest, mut answers) = (inputs[1..].iter(), Vec::new());
    while let Some(lacking) = rest.next().and_then(Value::get::<Lacking>) {
        answers
            .extend(lacking.0.iter().zip(&mut rest).map(|((link, _), answer)| (link.clone(), answer.get::<Package>())));
    }
    let packages = Packages::new(inputs[0].get().expect("the first is a package"), answers);
    match ask(&packages.request()).map_err(|cause| report.failure(cause))? {
        Reply::Composed(stage) => usd::convert(&stage, &packages, report).map(Value::new),
        Reply::Failed(fault) => Err(packages.explain(fault)),
        Reply::Lacks(links) => {
            let named = |link: Link| (link.clone(), Reference { span: packages.span_of(&link), name: link.name });
            let lacking = Arc::new(Lacking(links.into_iter().map(named).collect()));
            // The very same value spares the later rounds from starting again.
            Ok(Value::of(&earlier.and_then(Value::get).filter(|earlier| *earlier == lacking).unwrap_or(lacking)))
        }
    }
}

fn ask(request: &Request) -> Result<Reply, String> {
    let run = || {
        let mut command = Command::new(std::env::current_exe()?);
        let mut child =
            command.arg(COMMAND).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let bytes = postcard::to_stdvec(request).map_err(io::Error::other)?;
        // If it ends early, its status says why.
        let _ = child.stdin.take().expect("it is piped").write_all(&bytes);
        child.wait_with_output()
    };
    let output = run().map_err(|error| format!("cannot start the reader of USD: {error}"))?;
    postcard::from_bytes(&output.stdout).map_err(|_| match output.status.code() {
        Some(OUT_OF_TIME) => format!("composing it takes longer than the limit of {} seconds", MOST_TIME.as_secs()),
        _ => format!("the file is damaged, or {}", limits::unpacks_too_far()),
    })
}

/// Answers one request on standard input.
pub fn serve() -> io::Result<()> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    // Layers are copied as they are opened, and values as they are read.
    hotset_platform::limit_memory(2 * limits::ASSET_BYTES + 4 * bytes.len() as u64);
    std::thread::spawn(|| {
        std::thread::sleep(MOST_TIME);
        std::process::exit(OUT_OF_TIME);
    });
    let answer = move || {
        let reply = compose::compose(&postcard::from_bytes(&bytes).map_err(io::Error::other)?);
        io::stdout().write_all(&postcard::to_stdvec(&reply).map_err(io::Error::other)?)
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(answer)?;
    thread.join().unwrap_or_else(|_| Err(io::Error::other("the composer crashed")))
}
