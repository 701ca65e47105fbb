//! From layers to a stage of plain values.
//!
//! The `openusd` crate believes the sizes in a damaged file, and recurses as deep as one says. That ends a process in
//! ways that cannot be caught, so this runs in one of its own, and all that goes in and out can be serialised.

use openusd::gf::f16;
use openusd::sdf::{self, Value};
use openusd::usd::{self, TimeCode};
use openusd::{pcp, usda};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::package::BINARY;
use super::resolver::{self, Resolver};
use super::stage::{Asset, Attribute, Data, Prim, Stage};
use crate::{limits, text};

const MOST_LEVELS: usize = 256;

type Attempt<T> = Result<T, Box<dyn std::error::Error>>;

/// A file's name, as a package has it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Link {
    pub package: usize,
    pub name: String,
}

#[derive(Serialize, Deserialize)]
pub struct Entry<'a> {
    pub package: usize,
    pub name: &'a str,
    /// Empty unless it is a layer.
    #[serde(with = "serde_bytes")]
    pub bytes: &'a [u8],
}

#[derive(Serialize, Deserialize)]
pub struct Request<'a> {
    /// The first is the root layer.
    #[serde(borrow)]
    pub entries: Vec<Entry<'a>>,
    /// Each with the package that it means, or `None` if there is no such file.
    pub links: Vec<(Link, Option<usize>)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Fault {
    /// An entry, a line and a column.
    pub position: Option<(usize, usize, usize)>,
    pub message: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Composed(Stage),
    /// The request is to be made again, with answers to these.
    Lacks(Vec<Link>),
    Failed(Fault),
}

pub fn compose(request: &Request) -> Reply {
    let resolver = Resolver::new(request);
    let lacking = resolver.lacking.clone();
    let attempt = || -> Attempt<Stage> {
        let composed = usd::Stage::builder().resolver(resolver).open(&resolver::identifier(0))?;
        let (mut stage, sources) = (settings(&composed)?, Tree::of(&composed)?);
        // Values take long to read, and would be thrown away.
        for (source, children) in sources.into_iter().filter(|_| lacking.borrow().is_empty()) {
            let start = stage.span.map_or(f64::MIN, |[start, _]| start);
            stage
                .prims
                .push(Prim { children, ..source.map(|source| prim(&source, start)).transpose()?.unwrap_or_default() });
        }
        for error in composed.composition_errors() {
            stage.warnings.extend(warning(&error, request)?);
        }
        Ok(stage)
    };
    match (attempt(), lacking.take()) {
        (Ok(stage), lacking) if lacking.is_empty() => Reply::Composed(stage),
        (_, lacking) if !lacking.is_empty() => Reply::Lacks(lacking.into_iter().collect()),
        (attempt, _) => Reply::Failed(first_typo(request).unwrap_or_else(|| {
            let cause = attempt.err().map_or(String::new(), |error| in_our_words(&format!("{error:#}"), request));
            Fault { position: None, message: format!("it cannot be read as USD: {cause}") }
        })),
    }
}

/// A layer that is there and cannot be read is an error. One that is missing has been named where it was asked for.
fn warning(error: &pcp::Error, request: &Request) -> Attempt<Option<String>> {
    use pcp::Error::{MalformedLayer, MalformedSublayer, UnresolvedLayer, UnresolvedSublayer};
    match error {
        UnresolvedLayer { .. } | UnresolvedSublayer { .. } => Ok(None),
        MalformedLayer { asset_path, .. } | MalformedSublayer { asset_path, .. } => {
            let name = in_our_words(asset_path, request);
            if super::is_layer(&name) || name.is_empty() || matches!(resolver::asset(asset_path), Some(Asset::Entry(_)))
            {
                return Err(error.to_string().into());
            }
            Ok(Some(format!("`{name}` is no USD layer, and is ignored")))
        }
        _ => Ok(Some(in_our_words(&error.to_string(), request))),
    }
}

/// With the names that files were asked for by, in place of our identifiers.
fn in_our_words(message: &str, request: &Request) -> String {
    let pattern = regex_lite::Regex::new(r"/entry-(\d+)\.usd|/from-\d+/").expect("the pattern is valid");
    let name = |found: &regex_lite::Captures| {
        let Some(entry) = found.get(1).and_then(|number| request.entries.get(number.as_str().parse::<usize>().ok()?))
        else {
            return "";
        };
        let link = request.links.iter().find(|(_, package)| *package == Some(entry.package));
        if entry.name.is_empty() { link.map_or("this file", |(link, _)| &link.name) } else { entry.name }
    };
    pattern.replace_all(message, name).into()
}

fn first_typo(request: &Request) -> Option<Fault> {
    let texts = request.entries.iter().enumerate().filter(|(_, entry)| !entry.bytes.starts_with(BINARY));
    texts.filter(|(_, entry)| entry.bytes.starts_with(b"#")).find_map(|(number, entry)| {
        let text = text::decode(entry.bytes);
        let mut parser = usda::parser::Parser::new(&text);
        let cause = parser.parse().err()?.root_cause().to_string();
        let at = parser.last_error_highlight().map_or((number, 1, 1), |at| (number, at.line, at.column));
        let line = text.lines().nth(at.1.saturating_sub(1)).unwrap_or_default();
        let cause = text::stray_character(line).unwrap_or(&cause[..cause.floor_char_boundary(200)]);
        Some(Fault { position: Some(at), message: format!("not valid USD: {cause}") })
    })
}

fn settings(composed: &usd::Stage) -> Attempt<Stage> {
    let metadata = |name| -> Attempt<_> { Ok(composed.stage_metadata(name)?.and_then(data)) };
    let positive = |number: f64| Some(number).filter(|number| number.is_normal() && *number > 0.0);
    let span = [composed.start_time_code(), composed.end_time_code()];
    Ok(Stage {
        // Centimetres are what USD takes a stage to be in that does not say.
        metres_per_unit: metadata("metersPerUnit")?.and_then(|unit| positive(*unit.doubles().first()?)).unwrap_or(0.01),
        is_z_up: matches!(metadata("upAxis")?, Some(Data::Words(axis)) if axis == ["Z"]),
        codes_per_second: positive(composed.time_codes_per_second()).unwrap_or(24.0),
        span: (composed.has_authored_time_code_range() && positive(span[1] - span[0]).is_some()).then_some(span),
        ..Stage::default()
    })
}

/// Each active prim with the numbers of its children. The first is the stage itself.
type Sources = Vec<(Option<usd::Prim>, Vec<usize>)>;

#[derive(Default)]
struct Tree {
    sources: Sources,
    /// The children of each.
    prototypes: FxHashMap<sdf::Path, Vec<usize>>,
}

impl Tree {
    fn of(stage: &usd::Stage) -> Attempt<Sources> {
        let mut tree = Self { sources: vec![(None, Vec::new())], ..Self::default() };
        tree.sources[0].1 = tree.add(stage.prim(sdf::Path::abs_root()).children()?, 0)?;
        Ok(tree.sources)
    }

    fn add(&mut self, siblings: Vec<usd::Prim>, level: usize) -> Attempt<Vec<usize>> {
        if level > MOST_LEVELS || self.sources.len() as u64 > limits::PLACEMENTS {
            return Err(
                format!("it is past the limit of {} prims, or of {MOST_LEVELS} levels", limits::PLACEMENTS).into()
            );
        }
        let mut numbers = Vec::new();
        for prim in siblings {
            if !prim.is_active()? {
                continue;
            }
            let children = match prim.prototype()? {
                Some(path) if self.prototypes.contains_key(&path) => self.prototypes[&path].clone(),
                Some(path) => {
                    let children = self.add(prim.stage().prim(path.clone()).children()?, level + 1)?;
                    self.prototypes.entry(path).or_insert(children).clone()
                }
                None => self.add(prim.children()?, level + 1)?,
            };
            numbers.push(self.sources.len());
            self.sources.push((Some(prim), children));
        }
        Ok(numbers)
    }
}

fn prim(source: &usd::Prim, start: f64) -> Attempt<Prim> {
    let name_of = |path: &sdf::Path| path.split_property().map_or("", |(_, name)| name).to_owned();
    let mut prim = Prim {
        path: source.path().to_string(),
        kind: source.type_name()?.map_or(String::new(), |kind| kind.to_string()),
        is_defined: source.specifier()? == Some(sdf::Specifier::Def),
        ..Prim::default()
    };
    for written in source.attributes()? {
        let name = name_of(written.path());
        let is_played = name.starts_with("xformOp:") || prim.kind == "SkelAnimation";
        prim.attributes.insert(name.clone(), attribute(&written, &name, start, is_played)?);
    }
    for written in source.relationships()? {
        let name = name_of(written.path());
        if name.starts_with("material:binding") {
            // A relationship has no call for its metadata, but that is found by the path alone.
            let strength = source
                .stage()
                .attribute(written.path().clone())
                .get_metadata::<Value>("bindMaterialAs")?
                .and_then(data);
            prim.binds_strongly |= matches!(strength, Some(Data::Words(words)) if words == ["strongerThanDescendants"]);
        }
        prim.relationships.insert(name, written.forwarded_targets()?.iter().map(ToString::to_string).collect());
    }
    Ok(prim)
}

fn attribute(written: &usd::Attribute, name: &str, start: f64, is_played: bool) -> Attempt<Attribute> {
    let at = |time: f64| -> Attempt<_> { Ok(written.get_at::<Value>(TimeCode::new(time))?.and_then(data)) };
    let times = written.time_sample_times()?;
    let mut attribute = Attribute { is_animated: times.len() > 1, ..Attribute::default() };
    attribute.value = at(start.max(times.first().copied().unwrap_or(0.0)))?;
    if is_played && attribute.is_animated {
        let samples = match written.time_samples()? {
            Some(samples) if samples.len() == times.len() => {
                samples.into_iter().map(|(time, value)| (time, data(value))).collect()
            }
            // Those of value clips come only one by one.
            _ => times.iter().map(|&time| Ok((time, at(time)?))).collect::<Attempt<Vec<_>>>()?,
        };
        attribute.samples =
            samples.into_iter().filter_map(|(time, value)| Some((time, value.filter(|_| time.is_finite())?))).collect();
    }
    if name.starts_with("inputs:") || name.starts_with("outputs:") {
        let source = written.connections()?.into_iter().next();
        attribute.connection =
            source.and_then(|path| path.split_property().map(|(prim, name)| (prim.to_string(), name.to_owned())));
    } else if name.starts_with("primvars:") || name == "normals" {
        if let Some(Data::Words(mut words)) = written.get_metadata::<Value>("interpolation")?.and_then(data) {
            attribute.interpolation = words.pop();
        }
        let size = written.get_metadata::<Value>("elementSize")?.and_then(data).and_then(|size| size.doubles().pop());
        attribute.element_size = size.unwrap_or(1.0) as usize;
    }
    Ok(attribute)
}

fn floats<T: bytemuck::Pod>(values: &[T]) -> Data {
    Data::Floats(size_of::<T>() / 4, bytemuck::cast_slice(values).to_vec())
}

fn halves<T: bytemuck::Pod>(values: &[T]) -> Data {
    Data::Floats(size_of::<T>() / 2, bytemuck::cast_slice::<T, f16>(values).iter().map(|half| half.to_f32()).collect())
}

fn doubles<T: bytemuck::Pod>(values: &[T]) -> Data {
    Data::Doubles(size_of::<T>() / 8, bytemuck::cast_slice(values).to_vec())
}

fn integers<T: Copy + Into<i64>>(values: &[T]) -> Data {
    Data::Integers(values.iter().map(|&value| value.into()).collect())
}

fn words<T: ToString>(values: &[T]) -> Data {
    Data::Words(values.iter().map(ToString::to_string).collect())
}

/// `None` for the types that nothing here reads.
fn data(value: Value) -> Option<Data> {
    macro_rules! by_type {
        ($($convert:ident: $($one:ident $array:ident),*;)*) => {
            match value {
                $($(Value::$one(one) => Some($convert(&[one])), Value::$array(array) => Some($convert(&array)),)*)*
                Value::AssetPath(path) => resolver::asset(path.resolved_path()?).map(Data::Asset),
                _ => None,
            }
        };
    }
    by_type! {
        floats: Float FloatVec, Vec2f Vec2fVec, Vec3f Vec3fVec, Vec4f Vec4fVec, Quatf QuatfVec;
        halves: Half HalfVec, Vec2h Vec2hVec, Vec3h Vec3hVec, Vec4h Vec4hVec, Quath QuathVec;
        doubles: Double DoubleVec, Vec2d Vec2dVec, Vec3d Vec3dVec, Vec4d Vec4dVec, Quatd QuatdVec, Matrix4d Matrix4dVec;
        integers: Bool BoolVec, Int IntVec, Uint UintVec, Int64 Int64Vec;
        words: Token TokenVec, String StringVec;
    }
}
