//! Follows the indices and reads the enumerations of a glTF file, with an error where the file is wrong.

use gltf::json::root::Get;
use gltf::json::validation::Checked;
use gltf::json::{Index, Root};

/// Returns the object at an index. `kind` names its list in the error, as in "mesh".
pub fn get<'a, T>(root: &'a Root, index: Index<T>, kind: &str) -> Result<&'a T, String>
where
    Root: Get<T>,
{
    root.get(index).ok_or_else(|| out_of_range(kind, index.value()))
}

pub fn out_of_range(kind: &str, index: usize) -> String {
    format!("{kind} {index} is out of range")
}

/// Returns the value of an enumeration. `what` names it in the error, as in "a material's `alphaMode`".
pub fn valid<T: Clone>(checked: &Checked<T>, what: &str) -> Result<T, String> {
    match checked {
        Checked::Valid(value) => Ok(value.clone()),
        Checked::Invalid => Err(format!("{what} has a value that glTF does not define")),
    }
}
