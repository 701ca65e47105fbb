//! Finds an element's properties by the names that exporters give them, and reports those that nothing reads.

use super::header::{Element, Property};
use crate::diagnostic::Report;
use crate::skipped::Skipped;

const MAX_NAMES_IN_WARNING: usize = 8;

/// The properties of one element. A property that is claimed is one that a reader will use.
pub struct Properties<'a> {
    pub element: &'a Element,
    is_claimed: Vec<bool>,
}

impl<'a> Properties<'a> {
    pub fn new(element: &'a Element) -> Self {
        Self { element, is_claimed: vec![false; element.properties.len()] }
    }

    fn find(&self, name: &str, is_suitable: impl Fn(&Property) -> bool) -> Option<usize> {
        let is_match = |property: &Property| property.name.eq_ignore_ascii_case(name) && is_suitable(property);
        self.element.properties.iter().position(is_match)
    }

    /// Claims the first list property that has one of these names, and returns its index.
    pub fn claim_list(&mut self, names: &[&str]) -> Option<usize> {
        let index = names.iter().find_map(|name| self.find(name, |property| property.length_type.is_some()))?;
        self.is_claimed[index] = true;
        Some(index)
    }

    /// Claims one scalar property, and returns its index.
    pub fn claim(&mut self, name: &str) -> Option<usize> {
        self.claim_all([name]).map(|[index]| index)
    }

    /// Claims these scalar properties if the element has all of them, and returns their indices.
    pub fn claim_all<const N: usize>(&mut self, names: [&str; N]) -> Option<[usize; N]> {
        let mut indices = [0; N];
        for (index, name) in indices.iter_mut().zip(names) {
            *index = self.find(name, |property| property.length_type.is_none())?;
        }
        for index in indices {
            self.is_claimed[index] = true;
        }
        Some(indices)
    }

    /// Claims the first of several spellings that the element has in full.
    pub fn claim_any<const N: usize>(&mut self, spellings: &[[&str; N]]) -> Option<[usize; N]> {
        spellings.iter().find_map(|&names| self.claim_all(names))
    }

    /// Records the properties that were not claimed, and names them in one warning.
    pub fn report_unclaimed(self, skipped: &mut Skipped, report: &mut Report) {
        let element = &self.element.name;
        let mut unclaimed = Vec::new();
        for (property, is_claimed) in self.element.properties.iter().zip(self.is_claimed) {
            if !is_claimed {
                skipped.note(&format!("{element} property"), &property.name);
                unclaimed.push(property);
            }
        }
        let Some(first) = unclaimed.first() else { return };
        let names: Vec<String> =
            unclaimed.iter().take(MAX_NAMES_IN_WARNING).map(|property| format!("`{}`", property.name)).collect();
        let mut list = names.join(", ");
        if unclaimed.len() > names.len() {
            list += &format!(" and {} more", unclaimed.len() - names.len());
        }
        report.push(first.span.warning(match unclaimed.len() {
            1 => format!("the {element} property {list} is not supported, and is ignored"),
            _ => format!("the {element} properties {list} are not supported, and are ignored"),
        }));
    }
}
