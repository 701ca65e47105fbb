//! Every file format: its extensions, its limit and its decoder.

use std::any::Any;
use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use super::diagnostic::{Diagnostic, Report};
use super::image::Encoding;
use super::references::References;
use super::{course, effects, fbx, glsl, gltf, image, limits, model, mtl, obj, ply, scene, splats, stl, text, usd};

/// What a file is read as. Whatever names the file decides this, and the extension then chooses among the formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FileKind {
    Scene,
    Shadertoy,
    Model,
    Shader,
    Materials,
    Mesh,
    Image,
    Buffer,
}

/// Anything that a decoder makes, or that is made from such values. Whoever asked for it knows its type.
#[derive(Clone)]
pub struct Value(Arc<dyn Any + Send + Sync>);

impl Value {
    pub fn new(value: impl Send + Sync + 'static) -> Self {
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

pub struct Content {
    pub bytes: Vec<u8>,
    /// Of an image's texels.
    pub encoding: Encoding,
    /// What the file last gave, which a decoder may reuse parts of.
    pub earlier: Option<Value>,
}

impl Content {
    fn lines(&self, report: &Report) -> Result<Cow<'_, str>, Diagnostic> {
        Ok(text::decode(self.with_line_ends(report)?))
    }

    fn exported_lines(&self, report: &Report) -> Result<Cow<'_, str>, Diagnostic> {
        Ok(text::decode_exported(self.with_line_ends(report)?))
    }

    fn with_line_ends(&self, report: &Report) -> Result<&[u8], Diagnostic> {
        if text::has_only_carriage_returns(&self.bytes) {
            return Err(report.failure(text::CARRIAGE_RETURNS));
        }
        Ok(&self.bytes)
    }
}

/// Decodes a file a piece at a time, and reads to its end; or leaves it to the decoder.
pub type Streamer = fn(&mut (dyn std::io::Read + Send), &Report) -> Option<Value>;

pub struct FileFormat {
    pub kind: FileKind,
    /// In lower case. A kind's first format also takes the files whose extension is in no row.
    pub extensions: &'static [&'static str],
    pub most_bytes: u64,
    /// Is tried first on a large file.
    pub streamer: Option<Streamer>,
    decoder: fn(Content, &mut Report) -> Result<Value, Diagnostic>,
    references: fn(&[u8]) -> References<'_>,
}

const FORMATS: [FileFormat; 16] = [
    FileFormat {
        kind: FileKind::Scene,
        extensions: &["ron"],
        most_bytes: limits::SCENE_BYTES,
        streamer: None,
        references: |bytes| References::in_text(text::decode(bytes), scene::references),
        decoder: |content, report| {
            let text = content.lines(report)?.into();
            match content.earlier.and_then(|value| value.get::<scene::SceneFile>()) {
                Some(earlier) => earlier.with_text(text).map(Value::new),
                None => scene::parse(&report.file, text).map(Value::new),
            }
        },
    },
    FileFormat {
        kind: FileKind::Scene,
        extensions: &["scene"],
        most_bytes: limits::SCENE_BYTES,
        streamer: None,
        references: |bytes| References::in_text(text::decode(bytes), course::references),
        decoder: |content, report| course::parse(&content.lines(report)?, report).map(Value::new),
    },
    FileFormat {
        kind: FileKind::Shadertoy,
        extensions: &["json"],
        most_bytes: limits::SCENE_BYTES,
        streamer: None,
        references: |_| References::none(),
        decoder: |content, report| effects::shadertoy::parse(&text::decode(&content.bytes), report).map(Value::new),
    },
    FileFormat {
        kind: FileKind::Model,
        extensions: &["model"],
        most_bytes: limits::SCENE_BYTES,
        streamer: None,
        references: |bytes| References::in_text(text::decode(bytes), model::references),
        decoder: |content, report| model::parse(&content.lines(report)?, report).map(Value::new),
    },
    FileFormat {
        kind: FileKind::Shader,
        extensions: &["frag", "glsl", "fs", "fsh"],
        most_bytes: limits::SHADER_BYTES,
        streamer: None,
        references: |bytes| {
            References::in_text(text::decode(bytes), |shader| {
                [glsl::references(shader), effects::isf::references(shader)].concat()
            })
        },
        decoder: |content, report| glsl::ShaderFile::scan(&content.lines(report)?, report).map(Value::new),
    },
    FileFormat {
        kind: FileKind::Materials,
        extensions: &["mtl"],
        most_bytes: limits::SCENE_BYTES,
        streamer: None,
        references: |bytes| References::in_text(text::decode_exported(bytes), mtl::references),
        decoder: |content, report| mtl::parse(&content.exported_lines(report)?, report).map(Value::new),
    },
    FileFormat {
        kind: FileKind::Mesh,
        extensions: &["obj"],
        most_bytes: limits::ASSET_BYTES,
        streamer: Some(|source, report| obj::stream(source, report).map(Value::new)),
        references: |bytes| References::in_text(text::decode_exported(bytes), obj::references),
        decoder: |content, report| obj::parse(&content.exported_lines(report)?, report).map(Value::new),
    },
    FileFormat {
        kind: FileKind::Mesh,
        extensions: &["gltf", "glb"],
        most_bytes: limits::ASSET_BYTES,
        streamer: None,
        references: gltf::references,
        decoder: |content, report| match gltf::parse(&content.bytes, report)? {
            whole if whole.files.is_empty() => Ok(Value::of(&gltf::assemble(&whole, &[], report)?.mesh)),
            lacking_buffers => Ok(Value::new(lacking_buffers)),
        },
    },
    FileFormat {
        kind: FileKind::Mesh,
        extensions: &["fbx"],
        most_bytes: limits::ASSET_BYTES,
        streamer: None,
        references: fbx::references,
        decoder: |content, report| fbx::parse(&content.bytes, report).map(Value::new),
    },
    FileFormat {
        kind: FileKind::Mesh,
        extensions: &["stl"],
        most_bytes: limits::ASSET_BYTES,
        streamer: None,
        references: |_| References::none(),
        decoder: |content, report| stl::parse(&content.bytes, report).map(Value::new),
    },
    FileFormat {
        kind: FileKind::Mesh,
        extensions: &["ply"],
        most_bytes: limits::ASSET_BYTES,
        streamer: None,
        references: ply::references,
        decoder: |content, report| ply::parse(&content.bytes, report).map(Value::new),
    },
    FileFormat {
        kind: FileKind::Mesh,
        extensions: &usd::EXTENSIONS,
        most_bytes: limits::ASSET_BYTES,
        streamer: None,
        references: usd::references,
        decoder: |content, report| usd::Package::read(content.bytes, report).map(Value::new),
    },
    FileFormat {
        kind: FileKind::Mesh,
        extensions: &["splat"],
        most_bytes: limits::ASSET_BYTES,
        streamer: None,
        references: |_| References::none(),
        decoder: |content, report| splats::parse(&content.bytes, report).map(Value::new),
    },
    FileFormat {
        kind: FileKind::Mesh,
        extensions: &["spz"],
        most_bytes: limits::ASSET_BYTES,
        streamer: None,
        references: |_| References::none(),
        decoder: |content, report| splats::spz::parse(&content.bytes, report).map(Value::new),
    },
    FileFormat {
        kind: FileKind::Image,
        extensions: &["png", "jpg", "jpeg", "tga", "bmp", "webp", "hdr", "exr", "gif", "tif", "tiff", "ktx2", "dds"],
        most_bytes: limits::ASSET_BYTES,
        streamer: None,
        references: |_| References::none(),
        decoder: |content, report| {
            let named = ::image::ImageFormat::from_extension(extension(&report.file));
            image::decode(&content.bytes, named, content.encoding)
                .map(Value::new)
                .map_err(|cause| report.failure(cause))
        },
    },
    FileFormat {
        kind: FileKind::Buffer,
        extensions: &["bin"],
        most_bytes: limits::ASSET_BYTES,
        streamer: None,
        references: |_| References::none(),
        decoder: |content, _| Ok(Value::new(content.bytes)),
    },
];

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

impl FileKind {
    /// What the path's extension says.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = extension(path);
        FORMATS.iter().find(|format| format.extensions.contains(&&extension[..])).map(|format| format.kind)
    }

    fn formats(self) -> impl Iterator<Item = &'static FileFormat> {
        FORMATS.iter().filter(move |format| format.kind == self)
    }

    pub fn format_for(self, path: &Path) -> &'static FileFormat {
        let extension = extension(path);
        let named = self.formats().find(|format| format.extensions.contains(&&extension[..]));
        named.or_else(|| self.formats().next()).expect("every kind has a format")
    }

    /// As in `.obj, .stl`, for messages.
    pub fn list_extensions(kinds: &[Self]) -> String {
        let extensions = kinds.iter().flat_map(|kind| kind.formats()).flat_map(|format| format.extensions);
        Vec::from_iter(extensions.map(|extension| format!(".{extension}"))).join(", ")
    }

    /// People edit it by hand, and it is quick to read.
    pub fn is_source_text(self) -> bool {
        matches!(self, Self::Scene | Self::Shadertoy | Self::Model | Self::Shader | Self::Materials)
    }
}

impl FileFormat {
    /// Finds the names of other files in a file of this format. The file need not be free of errors.
    pub fn references<'a>(&self, bytes: &'a [u8]) -> References<'a> {
        (self.references)(bytes)
    }

    pub fn decode(&self, content: Content, report: &mut Report) -> Result<Value, Diagnostic> {
        match text::impostor(&content.bytes) {
            Some(cause) => Err(report.failure(cause)),
            None => (self.decoder)(content, report),
        }
    }
}
