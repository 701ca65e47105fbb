//! The statements that set the object, material and smoothing of the elements after them, and name the MTL files.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::lines::Line;
use super::references::library_names;
use crate::diagnostic::Reference;
use crate::mesh::Topology;
use crate::mesh::normals::Smoothing;

/// Exporters repeat `mtllib` for each object. Only this many earlier names are compared, to keep reading linear.
const MAX_LIBRARIES_COMPARED: usize = 64;

/// What an element is, and the state in which it was read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Context {
    /// An index into `State::objects`.
    pub object: usize,
    /// An index into `State::materials`.
    pub material: usize,
    pub topology: Topology,
    pub smoothing: Smoothing,
}

/// Gives names indices in the order in which they appear. Index 0 is the empty name.
#[derive(Default)]
pub struct Names(FxHashMap<String, usize>);

impl Names {
    fn index_of(&mut self, name: &str) -> usize {
        let next = self.0.len() + 1;
        if name.is_empty() { 0 } else { *self.0.entry(name.to_owned()).or_insert(next) }
    }

    pub fn into_list(self) -> Vec<String> {
        let mut list = vec![String::new(); self.0.len() + 1];
        for (name, index) in self.0 {
            list[index] = name;
        }
        list
    }
}

#[derive(Default)]
pub struct State {
    pub objects: Names,
    pub materials: Names,
    pub libraries: Vec<Reference>,
    current_object: usize,
    current_material: usize,
    /// The value of the last `s`, if there has been one.
    smoothing: Option<Smoothing>,
    /// Whether there has been an `o`. Until then, `g` stands in for it.
    has_objects: bool,
}

impl State {
    pub const KEYWORDS: [&str; 5] = ["o", "g", "s", "usemtl", "mtllib"];

    /// Applies a line that starts with one of `KEYWORDS`.
    pub fn apply(&mut self, line: &Line, file: &Arc<Path>) {
        let (keyword, arguments) = line.keyword_and_arguments();
        match keyword {
            "o" => {
                self.current_object = self.objects.index_of(arguments);
                self.has_objects = true;
            }
            "g" if !self.has_objects => self.current_object = self.objects.index_of(arguments),
            "usemtl" => self.current_material = self.materials.index_of(arguments),
            "s" => {
                self.smoothing = Some(match arguments {
                    "off" | "0" | "" => Smoothing::Flat,
                    group => Smoothing::Group(group.parse().unwrap_or(1)),
                })
            }
            "mtllib" => {
                for name in library_names(arguments) {
                    let mut recent = self.libraries.iter().rev().take(MAX_LIBRARIES_COMPARED);
                    if !recent.any(|library| library.name == name) {
                        self.libraries.push(Reference { name: name.to_owned(), span: line.span(file, arguments) });
                    }
                }
            }
            _ => {}
        }
    }

    /// Returns the context of an element that comes next in the file.
    pub fn context(&self, topology: Topology) -> Context {
        Context {
            object: self.current_object,
            material: self.current_material,
            topology,
            smoothing: self.smoothing.unwrap_or(Smoothing::GUESS),
        }
    }
}
