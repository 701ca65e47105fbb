//! Buffer views, and the typed arrays in them.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};

use gltf::json::accessor::{Accessor, ComponentType};
use gltf::json::{Index, Root, buffer};

use super::{compression, get, valid};

/// The most elements in an accessor that has no data to be checked against.
const MOST_ZEROS: usize = 1 << 24;

pub struct Data<'a> {
    pub root: &'a Root,
    /// A view that is faulty is an error only once it is read.
    views: Vec<Result<View<'a>, String>>,
    /// For each buffer, whether one of its views has been read.
    buffers_read: Vec<AtomicBool>,
}

struct View<'a> {
    bytes: Cow<'a, [u8]>,
    /// The index of the buffer that the bytes come from.
    buffer: usize,
}

pub fn slice(buffer: Option<&[u8]>, offset: u64, length: u64) -> Result<&[u8], String> {
    let buffer = buffer.ok_or("a buffer index is out of range")?;
    let end = offset.saturating_add(length);
    let bytes = buffer.get(offset as usize..end as usize);
    bytes.ok_or_else(|| format!("a buffer is cut short: it has {} bytes, and {end} are needed", buffer.len()))
}

impl<'a> Data<'a> {
    pub fn new(root: &'a Root, buffers: Vec<&'a [u8]>) -> Self {
        let view = |view: &buffer::View| {
            if let Some((decoded, buffer)) = compression::meshopt(view, &buffers)? {
                return Ok(View { bytes: Cow::Owned(decoded), buffer });
            }
            let buffer = view.buffer.value();
            let offset = view.byte_offset.map_or(0, |offset| offset.0);
            Ok(View { bytes: Cow::Borrowed(slice(buffers.get(buffer).copied(), offset, view.byte_length.0)?), buffer })
        };
        Self {
            root,
            views: root.buffer_views.iter().map(view).collect(),
            buffers_read: buffers.iter().map(|_| AtomicBool::new(false)).collect(),
        }
    }

    pub fn view(&self, index: usize) -> Result<&[u8], String> {
        let view = self.views.get(index).ok_or_else(|| format!("buffer view {index} is out of range"))?;
        let view = view.as_ref().map_err(String::clone)?;
        self.buffers_read[view.buffer].store(true, Ordering::Relaxed);
        Ok(&view.bytes)
    }

    pub fn has_read_from(&self, buffer: usize) -> bool {
        self.buffers_read[buffer].load(Ordering::Relaxed)
    }

    /// Numbers in one element.
    pub fn width(&self, index: Index<Accessor>) -> Result<usize, String> {
        Ok(valid(&get(self.root, index, "accessor")?.type_, "an accessor's type")?.multiplicity())
    }

    /// All components in a row, normalised if the accessor says so.
    pub fn floats(&self, index: Index<Accessor>) -> Result<Vec<f32>, String> {
        let mut values = self.read(index, |value| value as f32)?;
        self.normalise(index, &mut values)?;
        Ok(values)
    }

    pub fn normalise(&self, index: Index<Accessor>, values: &mut [f32]) -> Result<(), String> {
        let accessor = get(self.root, index, "accessor")?;
        let most = match valid(&accessor.component_type, "a component type")?.0 {
            ComponentType::I8 => 127.0,
            ComponentType::U8 => 255.0,
            ComponentType::I16 => 32767.0,
            ComponentType::U16 => 65535.0,
            ComponentType::U32 | ComponentType::F32 => return Ok(()),
        };
        if accessor.normalized {
            values.iter_mut().for_each(|value| *value = (*value / most).max(-1.0));
        }
        Ok(())
    }

    /// Elements of exactly `N` finite components.
    pub fn vectors<const N: usize>(&self, index: Index<Accessor>) -> Result<Vec<[f32; N]>, String> {
        let (values, width) = (self.floats(index)?, self.width(index)?);
        if width != N {
            return Err(format!("accessor {index} has {width} components where {N} are needed"));
        } else if values.iter().any(|value| !value.is_finite()) {
            return Err(format!("accessor {index} holds NaN or infinity"));
        }
        Ok(values.as_chunks().0.to_vec())
    }

    pub fn integers(&self, index: Index<Accessor>) -> Result<Vec<u32>, String> {
        self.read(index, |value| value as u32)
    }

    fn read<T: Copy + Default>(
        &self,
        index: Index<Accessor>,
        convert: impl Fn(f64) -> T + Copy,
    ) -> Result<Vec<T>, String> {
        let accessor = get(self.root, index, "accessor")?;
        let shape = Shape {
            component: valid(&accessor.component_type, "a component type")?.0,
            width: self.width(index)?,
            count: accessor.count.0 as usize,
        };
        let context = |message| format!("accessor {index} {message}");
        let mut values = match accessor.buffer_view {
            Some(view) => {
                self.elements(view, accessor.byte_offset.map_or(0, |at| at.0), shape, convert).map_err(context)?
            }
            None if shape.count > MOST_ZEROS => {
                return Err(context(format!("claims {} elements and has no data", shape.count)));
            }
            None => vec![T::default(); shape.count * shape.width],
        };
        if let Some(sparse) = &accessor.sparse {
            let (count, indices) = (sparse.count.0 as usize, &sparse.indices);
            let component = valid(&indices.component_type, "a component type")?.0;
            let at =
                self.elements(indices.buffer_view, indices.byte_offset.0, Shape { component, width: 1, count }, |at| {
                    at as usize
                });
            let new = self.elements(
                sparse.values.buffer_view,
                sparse.values.byte_offset.0,
                Shape { count, ..shape },
                convert,
            );
            for (at, new) in at.map_err(context)?.into_iter().zip(new.map_err(context)?.chunks(shape.width)) {
                let element = values.chunks_mut(shape.width).nth(at);
                element
                    .ok_or_else(|| context(format!("has the sparse index {at}, which is out of range")))?
                    .copy_from_slice(new);
            }
        }
        Ok(values)
    }

    fn elements<T>(
        &self,
        view: Index<buffer::View>,
        offset: u64,
        shape: Shape,
        convert: impl Fn(f64) -> T,
    ) -> Result<Vec<T>, String> {
        let bytes = self.view(view.value()).map_err(|message| format!("is unusable: {message}"))?;
        let size = shape.component.size() * shape.width;
        let stride = self.root.buffer_views[view.value()].byte_stride.map_or(size, |stride| stride.0.max(size));
        let length = shape.count.checked_sub(1).map_or(0, |steps| steps.saturating_mul(stride).saturating_add(size));
        let bytes = slice(Some(bytes), offset, length as u64).map_err(|_| {
            format!("claims {} elements, more than its {} bytes of data hold", shape.count, bytes.len())
        })?;
        let mut values = Vec::with_capacity(shape.count * shape.width);
        for element in bytes.chunks(stride) {
            values.extend(element[..size].chunks_exact(shape.component.size()).map(|b| {
                convert(match shape.component {
                    ComponentType::I8 => (b[0] as i8).into(),
                    ComponentType::U8 => b[0].into(),
                    ComponentType::I16 => i16::from_le_bytes([b[0], b[1]]).into(),
                    ComponentType::U16 => u16::from_le_bytes([b[0], b[1]]).into(),
                    ComponentType::U32 => u32::from_le_bytes([b[0], b[1], b[2], b[3]]).into(),
                    ComponentType::F32 => f32::from_le_bytes([b[0], b[1], b[2], b[3]]).into(),
                })
            }));
        }
        Ok(values)
    }
}

#[derive(Clone, Copy)]
struct Shape {
    component: ComponentType,
    width: usize,
    count: usize,
}
