//! Reads accessors, which are typed arrays in the views of a file's buffers.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};

use gltf::json::accessor::sparse::Sparse;
use gltf::json::accessor::{Accessor, ComponentType};
use gltf::json::{Index, Root, buffer};

use super::compression;
use super::lookup::{get, out_of_range, valid};

/// An accessor without a buffer view is all zeros. No data limits its count, so this does.
const MAX_ZERO_ELEMENTS: usize = 1 << 24;

/// A file's JSON together with the content of its buffer views.
pub struct BufferData<'a> {
    pub root: &'a Root,
    /// A view that is faulty is an error only once it is read.
    views: Vec<Result<View<'a>, String>>,
    /// For each buffer, whether one of its views has been read.
    buffers_read: Vec<AtomicBool>,
}

pub struct View<'a> {
    pub bytes: Cow<'a, [u8]>,
    /// The index of the buffer that the bytes come from.
    pub buffer: usize,
}

/// An array of elements in a buffer view.
#[derive(Clone, Copy)]
struct Array {
    view: Index<buffer::View>,
    byte_offset: u64,
    layout: Layout,
}

#[derive(Clone, Copy)]
struct Layout {
    component: ComponentType,
    /// The number of components in one element.
    width: usize,
    count: usize,
}

/// Returns a range of one of the buffers.
pub fn buffer_range<'a>(buffers: &[&'a [u8]], index: usize, offset: u64, length: u64) -> Result<&'a [u8], String> {
    let buffer = *buffers.get(index).ok_or_else(|| out_of_range("buffer", index))?;
    let end = offset.saturating_add(length);
    let bytes = buffer.get(offset as usize..end as usize);
    bytes.ok_or_else(|| format!("a buffer is cut short: it has {} bytes, and {end} are needed", buffer.len()))
}

fn read_view<'a>(view: &buffer::View, buffers: &[&'a [u8]]) -> Result<View<'a>, String> {
    if let Some(decoded) = compression::decode_meshopt(view, buffers)? {
        return Ok(decoded);
    }
    let buffer = view.buffer.value();
    let offset = view.byte_offset.map_or(0, |offset| offset.0);
    Ok(View { bytes: Cow::Borrowed(buffer_range(buffers, buffer, offset, view.byte_length.0)?), buffer })
}

impl<'a> BufferData<'a> {
    pub fn new(root: &'a Root, buffers: &[&'a [u8]]) -> Self {
        Self {
            root,
            views: root.buffer_views.iter().map(|view| read_view(view, buffers)).collect(),
            buffers_read: buffers.iter().map(|_| AtomicBool::new(false)).collect(),
        }
    }

    pub fn view(&self, index: Index<buffer::View>) -> Result<&[u8], String> {
        let view = self.views.get(index.value()).ok_or_else(|| out_of_range("buffer view", index.value()))?;
        let view = view.as_ref().map_err(String::clone)?;
        self.buffers_read[view.buffer].store(true, Ordering::Relaxed);
        Ok(&view.bytes)
    }

    pub fn has_read_from(&self, buffer: usize) -> bool {
        self.buffers_read[buffer].load(Ordering::Relaxed)
    }

    /// Returns the number of components in one of an accessor's elements.
    pub fn width(&self, index: Index<Accessor>) -> Result<usize, String> {
        Ok(valid(&get(self.root, index, "accessor")?.type_, "an accessor's `type`")?.multiplicity())
    }

    /// Returns all of an accessor's components in one list, normalised if it says so.
    pub fn floats(&self, index: Index<Accessor>) -> Result<Vec<f32>, String> {
        let mut values = self.read(index, |value| value as f32)?;
        self.normalise(index, &mut values)?;
        Ok(values)
    }

    /// Scales the integers of a `normalized` accessor to the range from 0 to 1, or from -1 to 1 if they have a sign.
    pub fn normalise(&self, index: Index<Accessor>, values: &mut [f32]) -> Result<(), String> {
        let accessor = get(self.root, index, "accessor")?;
        let greatest = match component_type(accessor)? {
            ComponentType::I8 => f32::from(i8::MAX),
            ComponentType::U8 => f32::from(u8::MAX),
            ComponentType::I16 => f32::from(i16::MAX),
            ComponentType::U16 => f32::from(u16::MAX),
            ComponentType::U32 | ComponentType::F32 => return Ok(()),
        };
        if accessor.normalized {
            for value in values {
                *value = (*value / greatest).max(-1.0);
            }
        }
        Ok(())
    }

    /// Returns an accessor's elements, which must each have `N` finite components.
    pub fn vectors<const N: usize>(&self, index: Index<Accessor>) -> Result<Vec<[f32; N]>, String> {
        let values = self.floats(index)?;
        let width = self.width(index)?;
        if width != N {
            return Err(format!("accessor {index} has {width} components where {N} are needed"));
        }
        if values.iter().any(|value| !value.is_finite()) {
            return Err(format!("accessor {index} holds NaN or infinity"));
        }
        let (vectors, _) = values.as_chunks();
        Ok(vectors.to_vec())
    }

    pub fn integers(&self, index: Index<Accessor>) -> Result<Vec<u32>, String> {
        self.read(index, |value| value as u32)
    }

    /// Returns all of an accessor's components. They reach `convert` as `f64`, which holds every component type exactly.
    fn read<T: Copy + Default>(
        &self,
        index: Index<Accessor>,
        convert: impl Fn(f64) -> T + Copy,
    ) -> Result<Vec<T>, String> {
        let accessor = get(self.root, index, "accessor")?;
        let layout = Layout {
            component: component_type(accessor)?,
            width: self.width(index)?,
            count: accessor.count.0 as usize,
        };
        let in_accessor = |problem: String| format!("accessor {index} {problem}");
        let mut values = match accessor.buffer_view {
            Some(view) => {
                let byte_offset = accessor.byte_offset.map_or(0, |offset| offset.0);
                self.read_array(Array { view, byte_offset, layout }, convert).map_err(in_accessor)?
            }
            None if layout.count > MAX_ZERO_ELEMENTS => {
                return Err(in_accessor(format!("claims {} elements and has no data", layout.count)));
            }
            None => vec![T::default(); layout.count * layout.width],
        };
        if let Some(sparse) = &accessor.sparse {
            self.apply_sparse(sparse, layout, convert, &mut values).map_err(in_accessor)?;
        }
        Ok(values)
    }

    /// Replaces the elements that a sparse accessor lists.
    fn apply_sparse<T: Copy>(
        &self,
        sparse: &Sparse,
        layout: Layout,
        convert: impl Fn(f64) -> T,
        values: &mut [T],
    ) -> Result<(), String> {
        let count = sparse.count.0 as usize;
        let index_type = valid(&sparse.indices.component_type, "is sparse, and its indices' `componentType`")?.0;
        let indices = Array {
            view: sparse.indices.buffer_view,
            byte_offset: sparse.indices.byte_offset.0,
            layout: Layout { component: index_type, width: 1, count },
        };
        let replacements = Array {
            view: sparse.values.buffer_view,
            byte_offset: sparse.values.byte_offset.0,
            layout: Layout { count, ..layout },
        };
        let indices = self.read_array(indices, |index| index as usize)?;
        let replacements = self.read_array(replacements, convert)?;
        for (index, replacement) in indices.into_iter().zip(replacements.chunks(layout.width)) {
            let Some(element) = values.chunks_mut(layout.width).nth(index) else {
                return Err(format!("has the sparse index {index}, which is out of range"));
            };
            element.copy_from_slice(replacement);
        }
        Ok(())
    }

    /// An error is the end of a sentence that starts with the accessor's name.
    fn read_array<T>(&self, array: Array, convert: impl Fn(f64) -> T) -> Result<Vec<T>, String> {
        let Layout { component, width, count } = array.layout;
        let view = self.view(array.view).map_err(|cause| format!("is unusable: {cause}"))?;
        let element_size = component.size() * width;
        let view_stride = self.root.buffer_views[array.view.value()].byte_stride;
        let stride = view_stride.map_or(element_size, |stride| stride.0.max(element_size));
        // The last element needs no padding after it.
        let length = if count == 0 { 0 } else { (count - 1).saturating_mul(stride).saturating_add(element_size) };
        let Some(bytes) = view.get(array.byte_offset as usize..).and_then(|rest| rest.get(..length)) else {
            return Err(format!("claims {count} elements, more than its {} bytes of data hold", view.len()));
        };
        let mut values = Vec::with_capacity(count * width);
        for element in bytes.chunks(stride) {
            let components = element[..element_size].chunks_exact(component.size());
            values.extend(components.map(|bytes| convert(read_component(component, bytes))));
        }
        Ok(values)
    }
}

fn component_type(accessor: &Accessor) -> Result<ComponentType, String> {
    Ok(valid(&accessor.component_type, "an accessor's `componentType`")?.0)
}

#[inline]
fn read_component(component: ComponentType, bytes: &[u8]) -> f64 {
    match component {
        ComponentType::I8 => (bytes[0] as i8).into(),
        ComponentType::U8 => bytes[0].into(),
        ComponentType::I16 => i16::from_le_bytes([bytes[0], bytes[1]]).into(),
        ComponentType::U16 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
        ComponentType::U32 => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
        ComponentType::F32 => f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
    }
}
