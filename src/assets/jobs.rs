//! The work that workers do: read one file and parse it, or make one value from others.

use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use super::paths::extension;
use crate::format::diagnostic::{Diagnostic, Report};
use crate::format::image::{self, Encoding, Image, cube, environment};
use crate::format::mesh::{Mesh, tangents};
use crate::format::{course, glsl, gltf, limits, model, mtl, obj, ply, scene, stl, text};
use crate::platform::files::patiently;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Scene,
    Model,
    Shader,
    Materials,
    Mesh,
    Image(Encoding),
    Buffer,
    // The rest are made from other values.
    AssembledGltf,
    Tangents,
    Environment,
    /// With a hash of the names of its faces, since the path is only that of the first.
    Cube(Encoding, u64),
}

impl Kind {
    pub fn is_small(self) -> bool {
        matches!(self, Self::Scene | Self::Model | Self::Shader | Self::Materials)
    }

    fn most_bytes(self) -> u64 {
        match self {
            Self::Shader => limits::SHADER_BYTES,
            Self::Scene | Self::Model | Self::Materials => limits::SCENE_BYTES,
            _ => limits::ASSET_BYTES,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub kind: Kind,
    pub path: Arc<Path>,
}

/// Anything that a job makes. Its `Kind` says which type it is.
#[derive(Clone)]
pub struct Value(Arc<dyn std::any::Any + Send + Sync>);

impl Value {
    fn new(value: impl Send + Sync + 'static) -> Self {
        Self(Arc::new(value))
    }

    pub fn of<T: Send + Sync + 'static>(value: &Arc<T>) -> Self {
        Self(value.clone())
    }

    pub fn get<T: Send + Sync + 'static>(&self) -> Option<Arc<T>> {
        self.0.clone().downcast().ok()
    }

    /// Whether they are one and the same, not merely equal.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

pub enum Task {
    /// With the hash of what was last read, and the last good value.
    Read(Option<u64>, Option<Value>),
    Derive(Vec<Value>),
}

pub struct Job {
    pub key: Key,
    pub ticket: u64,
    pub task: Task,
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
        let Self { key, ticket, task } = self;
        let outcome = match task {
            Task::Derive(inputs) => attempt(&key, None, |report| derive(key.kind, &inputs, report)),
            Task::Read(last, earlier) => match patiently(|| read(&key.path, key.kind.most_bytes())) {
                Ok(bytes) => match Some(xxhash_rust::xxh3::xxh3_64(&bytes)) {
                    hash if hash == last => Outcome::SameBytes,
                    hash => attempt(&key, hash, |report| parse(key.kind, bytes, earlier, report)),
                },
                // The link that names the file reports this, at the place where it is named.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    Outcome::Attempt { hash: None, value: None, diagnostics: Vec::new() }
                }
                Err(error) => {
                    attempt(&key, None, |report| Err(report.failure(format!("cannot read the file: {error}"))))
                }
            },
        };
        Done { key, ticket, outcome }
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

pub fn read(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    // Opening a named pipe would block, so the kind is checked first.
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("only regular files are read, and this is a folder, pipe or device"));
    } else if metadata.len() > most {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", most / limits::MIB)));
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(metadata.len() as usize + 1).map_err(io::Error::other)?;
    std::fs::File::open(path)?.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn parse(kind: Kind, bytes: Vec<u8>, earlier: Option<Value>, report: &mut Report) -> Result<Value, Diagnostic> {
    if let Some(cause) = text::impostor(&bytes) {
        return Err(report.failure(cause));
    }
    let (extension, source) = (extension(&report.file), || text::decode(&bytes));
    if (kind.is_small() || extension == "obj") && text::has_only_carriage_returns(&bytes) {
        return Err(report.failure("the lines end in CR alone; save the file with LF or CRLF line ends"));
    }
    match (kind, &extension[..]) {
        (Kind::Scene, "scene") => course::parse(&source(), report).map(Value::new),
        (Kind::Scene, _) => match earlier.and_then(|value| value.get::<scene::SceneFile>()) {
            Some(earlier) => earlier.with_text(source().into()).map(Value::new),
            None => scene::parse(&report.file, source().into()).map(Value::new),
        },
        (Kind::Model, _) => model::parse(&source(), report).map(Value::new),
        (Kind::Shader, _) => glsl::ShaderFile::scan(&source(), report).map(Value::new),
        (Kind::Materials, _) => mtl::parse(&source(), report).map(Value::new),
        (Kind::Mesh, "obj") => obj::parse(&source(), report).map(Value::new),
        (Kind::Mesh, "stl") => stl::parse(&bytes, report).map(Value::new),
        (Kind::Mesh, "ply") => ply::parse(&bytes, report).map(Value::new),
        (Kind::Mesh, _) => match gltf::parse(&bytes, report)? {
            document if document.files.is_empty() => gltf::assemble(&document, &[], report).map(Value::new),
            document => Ok(Value::new(document)),
        },
        (Kind::Image(encoding), _) => {
            let image = image::decode(&bytes, ::image::ImageFormat::from_extension(&extension), encoding);
            image.map(Value::new).map_err(|message| report.failure(message))
        }
        _ => Ok(Value::new(bytes)),
    }
}

fn derive(kind: Kind, inputs: &[Value], report: &mut Report) -> Result<Value, Diagnostic> {
    fn all<T: Send + Sync + 'static>(inputs: &[Value]) -> Vec<Arc<T>> {
        inputs.iter().filter_map(Value::get).collect()
    }
    let images = all::<Image>(inputs);
    match (kind, &images[..]) {
        (Kind::AssembledGltf, _) => gltf::assemble(&all(inputs)[0], &all(inputs), report).map(Value::new),
        (Kind::Tangents, _) => {
            let plain = all::<Mesh>(inputs).remove(0);
            Ok(Value::new((plain.clone(), Arc::new(tangents::for_mesh(&plain)))))
        }
        (Kind::Environment, _) => Ok(Value::new(environment::prefilter(&images[0]))),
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
    fn a_panic_in_a_decoder_becomes_a_diagnostic() {
        let key = Key { kind: Kind::Mesh, path: Path::new("a.obj").into() };
        let Outcome::Attempt { value, diagnostics, .. } = attempt(&key, None, |_| panic!("out of bounds")) else {
            unreachable!()
        };
        assert!(value.is_none());
        assert_eq!(diagnostics[0].message, "the decoder crashed on this file: out of bounds");
    }
}
