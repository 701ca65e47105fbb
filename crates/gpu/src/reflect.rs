//! What a linked program takes.

use std::ffi::CString;

use gl::types::{GLenum, GLint, GLuint};

use super::TextureKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Float,
    Int,
    Unsigned,
    Bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Numbers {
        scalar: Scalar,
        columns: usize,
        rows: usize,
    },
    Sampler {
        /// `None` for the kinds that nothing here can fill.
        kind: Option<TextureKind>,
        compares: bool,
    },
    Image(Option<TextureKind>),
    Other,
}

impl Shape {
    pub fn count(self) -> usize {
        if let Self::Numbers { columns, rows, .. } = self { columns * rows } else { 0 }
    }

    fn of(kind: GLenum) -> Self {
        const VECTORS: [(Scalar, [GLenum; 4]); 4] = [
            (Scalar::Float, [gl::FLOAT, gl::FLOAT_VEC2, gl::FLOAT_VEC3, gl::FLOAT_VEC4]),
            (Scalar::Int, [gl::INT, gl::INT_VEC2, gl::INT_VEC3, gl::INT_VEC4]),
            (Scalar::Unsigned, [gl::UNSIGNED_INT, gl::UNSIGNED_INT_VEC2, gl::UNSIGNED_INT_VEC3, gl::UNSIGNED_INT_VEC4]),
            (Scalar::Bool, [gl::BOOL, gl::BOOL_VEC2, gl::BOOL_VEC3, gl::BOOL_VEC4]),
        ];
        const MATRICES: [GLenum; 9] = [
            gl::FLOAT_MAT2,
            gl::FLOAT_MAT2x3,
            gl::FLOAT_MAT2x4,
            gl::FLOAT_MAT3x2,
            gl::FLOAT_MAT3,
            gl::FLOAT_MAT3x4,
            gl::FLOAT_MAT4x2,
            gl::FLOAT_MAT4x3,
            gl::FLOAT_MAT4,
        ];
        let position = |list: &[GLenum]| list.iter().position(|&other| other == kind);
        let vector = VECTORS
            .iter()
            .find_map(|(scalar, list)| Some(Self::Numbers { scalar: *scalar, columns: 1, rows: position(list)? + 1 }));
        let matrix = position(&MATRICES).map(|at| Self::Numbers {
            scalar: Scalar::Float,
            columns: at / 3 + 2,
            rows: at % 3 + 2,
        });
        let compares = matches!(kind, gl::SAMPLER_2D_SHADOW | gl::SAMPLER_CUBE_SHADOW | gl::SAMPLER_2D_ARRAY_SHADOW);
        let sampler = |kind| Self::Sampler { kind, compares };
        vector.or(matrix).unwrap_or(match kind {
            gl::SAMPLER_2D | gl::SAMPLER_2D_SHADOW => sampler(Some(TextureKind::Flat)),
            gl::SAMPLER_CUBE | gl::SAMPLER_CUBE_SHADOW => sampler(Some(TextureKind::Cube)),
            gl::SAMPLER_2D_ARRAY | gl::SAMPLER_2D_ARRAY_SHADOW => sampler(Some(TextureKind::Array)),
            gl::SAMPLER_2D_MULTISAMPLE => sampler(Some(TextureKind::Multisample)),
            gl::IMAGE_2D => Self::Image(Some(TextureKind::Flat)),
            gl::IMAGE_CUBE => Self::Image(Some(TextureKind::Cube)),
            gl::IMAGE_2D_ARRAY => Self::Image(Some(TextureKind::Array)),
            gl::IMAGE_1D..=gl::UNSIGNED_INT_IMAGE_2D_MULTISAMPLE_ARRAY => Self::Image(None),
            gl::SAMPLER_CUBE_MAP_ARRAY..=gl::UNSIGNED_INT_SAMPLER_CUBE_MAP_ARRAY => sampler(None),
            gl::SAMPLER_1D..=gl::SAMPLER_2D_RECT_SHADOW
            | gl::SAMPLER_1D_ARRAY..=gl::UNSIGNED_INT_SAMPLER_BUFFER
            | gl::SAMPLER_2D_MULTISAMPLE..=gl::UNSIGNED_INT_SAMPLER_2D_MULTISAMPLE_ARRAY => sampler(None),
            _ => Self::Other,
        })
    }
}

#[derive(Clone, Copy)]
pub(super) enum Storage {
    Location(GLint),
    /// The steps are bytes from one column to the next, and from one row to the next.
    Block {
        block: usize,
        offset: usize,
        steps: [usize; 2],
    },
}

/// Each element of an array is a uniform of its own, named with its index.
pub struct Uniform {
    pub name: String,
    pub shape: Shape,
    /// What the shader's initialiser gives it.
    pub initial: Vec<f64>,
    pub(super) storage: Storage,
}

impl Uniform {
    pub fn is_in_block(&self) -> bool {
        matches!(self.storage, Storage::Block { .. })
    }
}

pub struct Input {
    pub name: String,
    pub location: u32,
    pub shape: Shape,
}

pub(super) fn property(program: GLuint, what: GLenum) -> GLint {
    let mut value = 0;
    // SAFETY: only properties that are one number are asked for.
    unsafe { gl::GetProgramiv(program, what, &mut value) };
    value
}

/// Collects the text from a call that takes a capacity, a place for the length and a buffer.
pub(super) fn text(capacity: GLint, call: impl FnOnce(GLint, &mut GLint, *mut gl::types::GLchar)) -> String {
    let (mut bytes, mut length) = (vec![0u8; capacity.max(1) as usize], 0);
    call(bytes.len() as GLint, &mut length, bytes.as_mut_ptr().cast());
    bytes.truncate(length.max(0) as usize);
    String::from_utf8_lossy(&bytes).into()
}

fn c_string(name: &str) -> CString {
    CString::new(name).unwrap_or_default()
}

/// In order of location.
pub(super) fn inputs(program: GLuint) -> Vec<Input> {
    let one = |index| {
        let (mut count, mut kind) = (0, 0);
        // SAFETY: `text` gives a buffer with its capacity.
        let name = text(1024, |room, length, name| unsafe {
            gl::GetActiveAttrib(program, index, room, length, &mut count, &mut kind, name)
        });
        // SAFETY: the name is a C string that lives through the call.
        let location = unsafe { gl::GetAttribLocation(program, c_string(&name).as_ptr()) };
        Some(Input { name, location: location.try_into().ok()?, shape: Shape::of(kind) })
    };
    let mut inputs: Vec<_> = (0..property(program, gl::ACTIVE_ATTRIBUTES) as u32).filter_map(one).collect();
    inputs.sort_by_key(|input| input.location);
    inputs
}

/// Each block's name and size.
pub(super) fn blocks(program: GLuint) -> Vec<(String, usize)> {
    let one = |index| {
        let mut bytes = 0;
        // SAFETY: the size is one number.
        unsafe { gl::GetActiveUniformBlockiv(program, index, gl::UNIFORM_BLOCK_DATA_SIZE, &mut bytes) };
        // SAFETY: `text` gives a buffer with its capacity.
        (
            text(1024, |room, length, name| unsafe {
                gl::GetActiveUniformBlockName(program, index, room, length, name)
            }),
            bytes as usize,
        )
    };
    (0..property(program, gl::ACTIVE_UNIFORM_BLOCKS) as u32).map(one).collect()
}

/// Their names and least sizes in bytes. Each is given the binding of its position here.
pub(super) fn storage_blocks(program: GLuint) -> Vec<(String, usize)> {
    let mut count = 0;
    // SAFETY: the count is one number.
    unsafe { gl::GetProgramInterfaceiv(program, gl::SHADER_STORAGE_BLOCK, gl::ACTIVE_RESOURCES, &mut count) };
    // SAFETY: `text` gives a buffer with its capacity, and one property is one number.
    let one = |index| unsafe {
        let (mut bytes, block) = (0, gl::SHADER_STORAGE_BLOCK);
        gl::ShaderStorageBlockBinding(program, index, index);
        gl::GetProgramResourceiv(program, block, index, 1, &gl::BUFFER_DATA_SIZE, 1, std::ptr::null_mut(), &mut bytes);
        let name =
            text(1024, |room, length, name| gl::GetProgramResourceName(program, block, index, room, length, name));
        (name, bytes as usize)
    };
    (0..count as u32).map(one).collect()
}

pub(super) fn work_group_size(program: GLuint) -> [usize; 3] {
    let mut size = [1; 3];
    // SAFETY: this property is three numbers.
    unsafe { gl::GetProgramiv(program, gl::COMPUTE_WORK_GROUP_SIZE, size.as_mut_ptr()) };
    size.map(|side| side.max(1) as usize)
}

/// Asked for in its own type, since a float holds only 24 bits of an integer.
fn value(program: GLuint, location: GLint, scalar: Scalar) -> [f64; 16] {
    fn read<T: Copy + Default + Into<f64>>(call: impl FnOnce(*mut T)) -> [f64; 16] {
        let mut numbers = [T::default(); 16];
        call(numbers.as_mut_ptr());
        numbers.map(T::into)
    }
    // SAFETY: no shape has more than 16 numbers.
    unsafe {
        match scalar {
            Scalar::Int => read(|numbers| gl::GetUniformiv(program, location, numbers)),
            Scalar::Unsigned => read(|numbers| gl::GetUniformuiv(program, location, numbers)),
            Scalar::Float | Scalar::Bool => read(|numbers| gl::GetUniformfv(program, location, numbers)),
        }
    }
}

pub(super) fn uniforms(program: GLuint) -> Vec<Uniform> {
    let mut uniforms = Vec::new();
    for index in 0..property(program, gl::ACTIVE_UNIFORMS) as u32 {
        let (mut count, mut kind) = (0, 0);
        // SAFETY: `text` gives a buffer with its capacity.
        let name = text(1024, |room, length, name| unsafe {
            gl::GetActiveUniform(program, index, room, length, &mut count, &mut kind, name)
        });
        let [block, offset, array_step, matrix_step, row_major] = [
            gl::UNIFORM_BLOCK_INDEX,
            gl::UNIFORM_OFFSET,
            gl::UNIFORM_ARRAY_STRIDE,
            gl::UNIFORM_MATRIX_STRIDE,
            gl::UNIFORM_IS_ROW_MAJOR,
        ]
        .map(|what| {
            let mut value = 0;
            // SAFETY: one index is asked about, which gives one number.
            unsafe { gl::GetActiveUniformsiv(program, 1, &index, what, &mut value) };
            value
        });
        let (shape, stem) = (Shape::of(kind), name.strip_suffix("[0]"));
        for element in 0..if name.starts_with("gl_") { 0 } else { count } {
            let name = if stem.is_some() || count > 1 {
                format!("{}[{element}]", stem.unwrap_or(&name))
            } else {
                name.clone()
            };
            let mut initial = [0.0; 16];
            let storage = if block >= 0 {
                let steps = if row_major == 0 { [matrix_step, 4] } else { [4, matrix_step] }.map(|step| step as usize);
                Storage::Block { block: block as usize, offset: (offset + element * array_step) as usize, steps }
            } else {
                // SAFETY: the name is a C string that lives through the call.
                let location = unsafe { gl::GetUniformLocation(program, c_string(&name).as_ptr()) };
                if let (0.., Shape::Numbers { scalar, .. }) = (location, shape) {
                    initial = value(program, location, scalar);
                }
                Storage::Location(location)
            };
            // The GLSL layer renames an old shader's variables whose names were reserved later.
            let renamed = name.strip_prefix("hotset_").filter(|own| own.starts_with(char::is_lowercase));
            let name = renamed.unwrap_or(&name).to_owned();
            uniforms.push(Uniform { name, shape, initial: initial[..shape.count()].into(), storage });
        }
    }
    uniforms
}
