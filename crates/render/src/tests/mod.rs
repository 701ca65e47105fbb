//! Tests of the renderer that need no OpenGL context.

mod pass_lists;
mod variants;

use std::path::Path;
use std::sync::Arc;

use hotset_assets::Options;
use hotset_assets::loader::{Loader, Watching};
use hotset_assets::opening::Opening;
use hotset_scene::Snapshot;

fn load(path: &Path) -> Arc<Snapshot> {
    let loader = Loader::start(Opening::choose(path).unwrap(), Options::default(), Watching::No, || {});
    let mut snapshot = None;
    for update in &loader.updates {
        snapshot = update.snapshot.or(snapshot);
        if let Some(snapshot) = snapshot.take_if(|_| update.status.pending.is_empty()) {
            return snapshot;
        }
    }
    panic!("the loader stopped");
}
