//! The statements that say what the elements after them belong to.

use rustc_hash::FxHashMap;

use super::references::library_names;
use crate::diagnostic::{Reference, Span};
use crate::mesh::Topology;
use crate::mesh::normals::Smoothing;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kind {
    pub object: usize,
    pub material: usize,
    pub topology: Topology,
    pub smoothing: Smoothing,
}

/// Numbers names in order of appearance. Number 0 is the empty name.
#[derive(Default)]
pub struct Names(FxHashMap<String, usize>);

impl Names {
    fn number(&mut self, name: &str) -> usize {
        let next = self.0.len() + 1;
        if name.is_empty() { 0 } else { *self.0.entry(name.to_owned()).or_insert(next) }
    }

    pub fn into_list(self) -> Vec<String> {
        let mut list = vec![String::new(); self.0.len() + 1];
        self.0.into_iter().for_each(|(name, number)| list[number] = name);
        list
    }
}

#[derive(Default)]
pub struct State {
    pub objects: Names,
    pub materials: Names,
    pub libraries: Vec<Reference>,
    object: usize,
    material: usize,
    smoothing: Option<Smoothing>,
    /// Groups stand in for objects only in files that have no `o`.
    has_objects: bool,
}

impl State {
    pub const KEYWORDS: [&str; 5] = ["o", "g", "s", "usemtl", "mtllib"];

    pub fn take(&mut self, keyword: &str, rest: &str, span: impl Fn() -> Span) {
        match keyword {
            "o" => (self.object, self.has_objects) = (self.objects.number(rest), true),
            "g" if !self.has_objects => self.object = self.objects.number(rest),
            "usemtl" => self.material = self.materials.number(rest),
            "s" => {
                self.smoothing = Some(match rest {
                    "off" | "0" | "" => Smoothing::Flat,
                    group => Smoothing::Group(group.parse().unwrap_or(1)),
                })
            }
            "mtllib" => {
                for name in library_names(rest) {
                    if self.libraries.iter().rev().take(64).all(|known| known.name != name) {
                        self.libraries.push(Reference { name: name.to_owned(), span: span() });
                    }
                }
            }
            _ => {}
        }
    }

    pub fn kind(&self, topology: Topology) -> Kind {
        Kind {
            object: self.object,
            material: self.material,
            topology,
            smoothing: self.smoothing.unwrap_or(Smoothing::GUESS),
        }
    }
}
