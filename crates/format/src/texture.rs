//! What a `t` line or an entry of `textures` binds to a sampler: images or a target, and how they are read.

use std::path::Path;

use super::diagnostic::{Reference, Span};
use super::image::{Filter, Sampling, Wrap};
use super::mesh::shapes;
use super::table::FileKind;

pub const OPTIONS: [&str; 9] = ["srgb", "flip", "repeat", "clamp", "mirror", "border", "nearest", "linear", "mipmap"];

/// What is left open stays as the image or target has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SamplingOptions {
    wrap: Option<Wrap>,
    /// Within a level, and between levels.
    filters: Option<(Filter, Option<Filter>)>,
}

impl SamplingOptions {
    pub fn over(self, base: Sampling) -> Sampling {
        let wrap = self.wrap.map_or(base.wrap, |wrap| [wrap; 2]);
        match self.filters {
            Some((within, mipmap)) => Sampling { wrap, magnify: within, minify: within, mipmap },
            None => Sampling { wrap, ..base },
        }
    }
}

/// A target, or one of its mips as in `bloom.2`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TargetRef {
    pub name: String,
    pub level: Option<usize>,
}

impl TargetRef {
    pub fn new(written: &str) -> Self {
        match written.rsplit_once('.').and_then(|(name, level)| Some((name, level.parse::<u8>().ok()?))) {
            Some((name, level)) => Self { name: name.to_owned(), level: Some(level.into()) },
            None => Self { name: written.to_owned(), level: None },
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct TextureStatement {
    pub name: String,
    pub span: Span,
    /// One image or target, or the six faces of a cube.
    pub images: Vec<Reference>,
    /// A built-in image for when they are missing.
    pub stand_in: Option<String>,
    pub srgb: bool,
    pub flip: bool,
    pub sampling: SamplingOptions,
}

impl TextureStatement {
    pub fn new(name: &str, span: Span, image: Reference) -> Self {
        let (stand_in, srgb, flip, sampling) = Default::default();
        Self { name: name.to_owned(), span, images: vec![image], stand_in, srgb, flip, sampling }
    }

    /// From a scene, where it is one string. A name may hold spaces, so options are taken from the end.
    pub fn from_text(name: &str, span: Span, text: &str) -> Self {
        let reference = |name: &str| Reference { name: name.to_owned(), span: span.clone() };
        let (mut statement, mut rest) = (Self::new(name, span.clone(), reference(text)), text.trim());
        while let Some((before, _)) = rest.rsplit_once(' ').filter(|(_, last)| statement.take_option(last)) {
            rest = before.trim_end();
        }
        let faces: Vec<&str> = rest.split_whitespace().collect();
        let is_cube = faces.len() == 6 && faces.iter().all(|face| face.contains('.'));
        statement.images = if is_cube { faces.into_iter().map(reference).collect() } else { vec![reference(rest)] };
        statement
    }

    /// Returns whether the word is one.
    pub fn take_option(&mut self, word: &str) -> bool {
        match word {
            "srgb" => self.srgb = true,
            "flip" => self.flip = true,
            "repeat" => self.sampling.wrap = Some(Wrap::Repeat),
            "clamp" => self.sampling.wrap = Some(Wrap::Clamp),
            "mirror" => self.sampling.wrap = Some(Wrap::Mirror),
            "border" => self.sampling.wrap = Some(Wrap::Border),
            "nearest" => self.sampling.filters = Some((Filter::Nearest, None)),
            "linear" => self.sampling.filters = Some((Filter::Linear, None)),
            "mipmap" => self.sampling.filters = Some((Filter::Linear, Some(Filter::Linear))),
            _ if word.starts_with(shapes::PREFIX) => self.stand_in = Some(word.to_owned()),
            _ => return false,
        }
        true
    }

    /// A file's name may start with `@` too.
    pub fn target(&self) -> Option<TargetRef> {
        let written = self.images[0].name.strip_prefix('@')?;
        (FileKind::of(Path::new(written)) != Some(FileKind::Image)).then(|| TargetRef::new(written))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_come_off_the_end_and_the_name_keeps_its_spaces() {
        let read = |text| TextureStatement::from_text("A", Span::whole(&Path::new("a").into()), text);
        let image = read("my flip side.png  nearest flip builtin:noise");
        assert_eq!(
            (&image.images[0].name[..], image.flip, image.stand_in.as_deref()),
            ("my flip side.png", true, Some("builtin:noise"))
        );
        assert_eq!(image.sampling.over(Sampling::TRILINEAR), Sampling::NEAREST);
        assert_eq!(read("1.png 2.png 3.png 4.png 5.png 6.png srgb").images.len(), 6);
        assert_eq!(read("@bloom.2 clamp").target(), Some(TargetRef { name: "bloom".to_owned(), level: Some(2) }));
        assert_eq!(read("@2x.png").target(), None);
    }
}
