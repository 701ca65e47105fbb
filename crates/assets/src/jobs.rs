//! The work that workers do: read one file and parse it, or make one value from others.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use super::files::FileSource;
use hotset_format::diagnostic::{Diagnostic, Report};
use hotset_format::image::{Encoding, Image, cube, environment};
use hotset_format::mesh::{Mesh, tangents};
use hotset_format::table::{Content, FileKind, Value};
use hotset_format::{gltf, text};

/// What a job makes of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Product {
    /// The encoding matters only to an image.
    Decoded(FileKind, Encoding),
    // The rest are made from other values.
    AssembledGltf,
    /// By its number.
    UsdRound(usize),
    Tangents,
    Environment,
    Flipped(Encoding),
    /// Of a file that holds a cube.
    Panorama(Encoding),
    /// With a hash of the names of its faces, since the path is only that of the first.
    Cube(Encoding, u64),
}

impl From<FileKind> for Product {
    fn from(kind: FileKind) -> Self {
        Self::Decoded(kind, Encoding::Data)
    }
}

impl Product {
    pub fn image(encoding: Encoding) -> Self {
        Self::Decoded(FileKind::Image, encoding)
    }

    pub fn is_quick(self) -> bool {
        matches!(self, Self::Decoded(kind, _) if kind.is_source_text())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub product: Product,
    pub path: Arc<Path>,
}

pub struct Job {
    pub key: Key,
    pub ticket: u64,
    pub files: FileSource,
    /// The hash of what was last read.
    pub last_read: Option<u64>,
    pub last_good: Option<Value>,
    /// What it is made from, unless it is read from a file.
    pub inputs: Vec<Value>,
}

pub enum Outcome {
    SameBytes,
    Attempt { hash: Option<u64>, value: Option<Value>, diagnostics: Vec<Diagnostic> },
}

pub struct Done {
    pub key: Key,
    pub ticket: u64,
    pub outcome: Outcome,
}

impl Job {
    pub fn run(self) -> Done {
        let outcome = match self.key.product {
            Product::Decoded(kind, encoding) => self.stream(kind).unwrap_or_else(|| self.read(kind, encoding)),
            Product::UsdRound(_) => {
                attempt(&self.key, None, |report| super::usd::round(&self.inputs, self.last_good.as_ref(), report))
            }
            derived => attempt(&self.key, None, |report| derive(derived, &self.inputs, report)),
        };
        Done { key: self.key, ticket: self.ticket, outcome }
    }

    /// Whatever goes wrong here is left for `read` to explain.
    fn stream(&self, kind: FileKind) -> Option<Outcome> {
        let format = kind.format_for(&self.key.path);
        let (streamer, open) = (format.streamer?, || self.files.stream(&self.key.path, format.most_bytes));
        if self.last_read.is_some() && self.last_read == open()?.hash() {
            return Some(Outcome::SameBytes);
        }
        let (mut source, report) = (open()?, Report::new(self.key.path.clone()));
        let value = catch_unwind(AssertUnwindSafe(|| streamer(&mut source, &report))).ok()??;
        Some(Outcome::Attempt { hash: source.hash(), value: Some(value), diagnostics: Vec::new() })
    }

    fn read(&self, kind: FileKind, encoding: Encoding) -> Outcome {
        let format = kind.format_for(&self.key.path);
        let bytes =
            match self.files.read(&self.key.path, format.most_bytes) {
                Ok(bytes) => bytes,
                // The link that names the file reports this, at the place where it is named.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    return Outcome::Attempt { hash: None, value: None, diagnostics: Vec::new() };
                }
                Err(error) => {
                    return attempt(&self.key, None, |report| {
                        Err(report.failure(format!("cannot read the file: {error}")))
                    });
                }
            };
        let hash = Some(xxhash_rust::xxh3::xxh3_64(&bytes));
        if hash == self.last_read {
            return Outcome::SameBytes;
        }
        let content = Content { bytes, encoding, earlier: self.last_good.clone() };
        attempt(&self.key, hash, |report| format.decode(content, report))
    }
}

fn attempt(key: &Key, hash: Option<u64>, work: impl FnOnce(&mut Report) -> Result<Value, Diagnostic>) -> Outcome {
    let mut report = Report::new(key.path.clone());
    let result = catch_unwind(AssertUnwindSafe(|| work(&mut report))).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(report.failure(text::with_cause("the decoder crashed on this file".to_owned(), cause)))
    });
    let value = result.map_err(|error| report.push(error)).ok();
    let value = value.filter(|_| !report.diagnostics.iter().any(Diagnostic::is_error));
    Outcome::Attempt { hash, value, diagnostics: report.diagnostics }
}

fn derive(product: Product, inputs: &[Value], report: &mut Report) -> Result<Value, Diagnostic> {
    fn all<T: Send + Sync + 'static>(inputs: &[Value]) -> Vec<Arc<T>> {
        inputs.iter().filter_map(Value::get).collect()
    }
    let images = all::<Image>(inputs);
    match (product, &images[..]) {
        (Product::AssembledGltf, _) => gltf::assemble(&all(inputs)[0], &all(inputs), report).map(Value::new),
        (Product::Tangents, _) => {
            let plain = all::<Mesh>(inputs).remove(0);
            Ok(Value::new((plain.clone(), Arc::new(tangents::for_mesh(&plain)))))
        }
        (Product::Environment, _) => Ok(Value::new(environment::prefilter(&images[0]))),
        (Product::Flipped(_), _) => Ok(Value::new(images[0].flipped())),
        (Product::Panorama(_), _) => Ok(Value::new(cube::to_panorama(&images[0]))),
        (_, [panorama]) => Ok(Value::new(cube::from_panorama(panorama))),
        (_, faces) => {
            let faces: Vec<&Image> = faces.iter().map(|face| &**face).collect();
            Ok(Value::new(cube::from_faces(&faces)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_obj_is_streamed_to_the_same_mesh_and_hash_and_a_fault_in_it_is_located() {
        let (folder, kind) = (tempfile::tempdir().unwrap(), FileKind::Mesh);
        let key = Key { product: kind.into(), path: folder.path().join("a.obj").into() };
        let face =
            |at: usize| format!("v {at} 0 0\nv {at} 1 0\nv {at} 0 1\nf {} {} {}\n", 3 * at + 1, 3 * at + 2, 3 * at + 3);
        let text = String::from_iter((0..20_000).map(face));
        let job = |last_read| Job {
            key: key.clone(),
            ticket: 0,
            files: FileSource::default(),
            last_read,
            last_good: None,
            inputs: Vec::new(),
        };
        let result = |outcome| match outcome {
            Outcome::Attempt { hash, value: Some(value), .. } => {
                (hash, value.get::<Mesh>().unwrap().nodes[0].primitives[0].geometry.clone())
            }
            _ => panic!("it gave no mesh"),
        };
        std::fs::write(&key.path, &text).unwrap();
        let streamed = result(job(None).stream(kind).unwrap());
        assert!(streamed == result(job(None).read(kind, Encoding::Data)));
        assert!(matches!(job(streamed.0).run().outcome, Outcome::SameBytes));
        std::fs::write(&key.path, text + "v 1 2 x\n").unwrap();
        let Outcome::Attempt { diagnostics, .. } = job(streamed.0).run().outcome else { panic!("it has changed") };
        assert!(format!("{diagnostics:?}").contains("80001"), "{diagnostics:?}");
    }

    #[test]
    fn a_panic_in_a_decoder_becomes_a_diagnostic() {
        let key = Key { product: FileKind::Mesh.into(), path: Path::new("a.obj").into() };
        let Outcome::Attempt { value, diagnostics, .. } = attempt(&key, None, |_| panic!("out of bounds")) else {
            unreachable!()
        };
        assert!(value.is_none());
        assert_eq!(diagnostics[0].message, "the decoder crashed on this file: out of bounds");
    }
}
