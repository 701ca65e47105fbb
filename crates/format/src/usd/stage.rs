//! A composed stage as plain values.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::compose::Link;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Stage {
    /// The first stands for the stage, and has its root prims as children.
    pub prims: Vec<Prim>,
    pub metres_per_unit: f64,
    pub is_z_up: bool,
    pub codes_per_second: f64,
    /// Its first and last time code, if it says.
    pub span: Option<[f64; 2]>,
    /// What could not be composed.
    pub warnings: Vec<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Prim {
    pub path: String,
    /// Its schema, as in `Mesh`.
    pub kind: String,
    /// It is no `over` or `class`.
    pub is_defined: bool,
    /// Instances of one prototype have the same.
    pub children: Vec<usize>,
    pub attributes: BTreeMap<String, Attribute>,
    /// Each with the paths of its targets.
    pub relationships: BTreeMap<String, Vec<String>>,
    /// Its material binding wins over those below it.
    pub binds_strongly: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Attribute {
    /// At the stage's start.
    pub value: Option<Data>,
    pub is_animated: bool,
    /// Only for what we can play.
    pub samples: Vec<(f64, Data)>,
    /// The path of a prim, and the name of an attribute there.
    pub connection: Option<(String, String)>,
    /// These two are of a primvar.
    pub interpolation: Option<String>,
    pub element_size: usize,
}

/// One value or an array of them. Numbers come with how many make one value; a quaternion has w first.
#[derive(Debug, Serialize, Deserialize)]
pub enum Data {
    Floats(usize, Vec<f32>),
    Doubles(usize, Vec<f64>),
    Integers(Vec<i64>),
    Words(Vec<String>),
    Asset(Asset),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Asset {
    /// By its number in the request.
    Entry(usize),
    File(Link),
}

impl Data {
    pub fn doubles(&self) -> Vec<f64> {
        match self {
            Self::Floats(_, numbers) => numbers.iter().map(|&number| number.into()).collect(),
            Self::Doubles(_, numbers) => numbers.clone(),
            Self::Integers(numbers) => numbers.iter().map(|&number| number as f64).collect(),
            Self::Words(_) | Self::Asset(_) => Vec::new(),
        }
    }

    pub fn width(&self) -> usize {
        if let Self::Floats(width, _) | Self::Doubles(width, _) = self { *width } else { 1 }
    }

    /// Values that are too narrow are filled up with zeros.
    pub fn vectors<const N: usize, T: From<[f32; N]>>(&self) -> Vec<T> {
        let vector = |numbers: &[f32]| T::from(std::array::from_fn(|at| numbers.get(at).copied().unwrap_or(0.0)));
        match self {
            Self::Floats(width, numbers) => numbers.chunks(*width).map(vector).collect(),
            _ => Self::Floats(self.width(), self.doubles().into_iter().map(|number| number as f32).collect()).vectors(),
        }
    }
}

impl Attribute {
    /// Between two samples, and the share of the way from the first to the second.
    pub fn around(&self, time: f64) -> Option<(&Data, &Data, f64)> {
        let Some(last) = self.samples.len().checked_sub(1) else {
            return self.value.as_ref().map(|value| (value, value, 0.0));
        };
        let next = self.samples.partition_point(|(own, _)| *own <= time);
        let ((start, from), (end, to)) = (&self.samples[next.saturating_sub(1)], &self.samples[next.min(last)]);
        Some((from, to, if end > start { (time - start) / (end - start) } else { 0.0 }))
    }
}

impl Prim {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub fn value(&self, name: &str) -> Option<&Data> {
        self.attributes.get(name)?.value.as_ref()
    }

    pub fn vectors<const N: usize, T: From<[f32; N]>>(&self, name: &str) -> Vec<T> {
        self.value(name).map_or(Vec::new(), Data::vectors)
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.value(name)?.doubles().first().copied().filter(|number| number.is_finite())
    }

    pub fn integers(&self, name: &str) -> &[i64] {
        if let Some(Data::Integers(numbers)) = self.value(name) { numbers } else { &[] }
    }

    pub fn words(&self, name: &str) -> &[String] {
        if let Some(Data::Words(words)) = self.value(name) { words } else { &[] }
    }

    pub fn word(&self, name: &str) -> Option<&str> {
        self.words(name).first().map(String::as_str)
    }

    pub fn targets(&self, name: &str) -> &[String] {
        self.relationships.get(name).map_or(&[], Vec::as_slice)
    }
}
