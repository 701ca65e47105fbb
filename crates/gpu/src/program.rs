//! Compiling and linking shaders, and setting their uniforms.

use std::cell::{Cell, RefCell};

use gl::types::{GLenum, GLint};

use super::reflect::{self, Input, Scalar, Shape, Storage, Uniform};
use super::{Buffer, Gpu, Object};
use hotset_format::glsl::ShaderStage;
use hotset_format::mesh::Topology;

const COMPLETION_STATUS: GLenum = 0x91b1;
/// The one uniform block that programs do not get a buffer of their own for. It is at binding 0.
const SHARED_BLOCK: &str = "HotsetLighting";

/// A program that the driver may still be working on.
pub struct Linking {
    program: Object,
    shaders: Vec<Object>,
    stages: Vec<ShaderStage>,
}

pub struct Linked {
    /// For each stage, whether it failed, and its log.
    pub logs: Vec<(bool, String)>,
    /// Or the linker's log.
    pub program: Result<Program, String>,
}

impl Linking {
    /// One that `is_urgent` does not queue behind other work in the background.
    pub fn start<'a>(gpu: &Gpu, stages: impl Iterator<Item = (ShaderStage, &'a str)>, is_urgent: bool) -> Self {
        // SAFETY: no pointers.
        let program = Object::new(unsafe { gl::CreateProgram() }, |id| unsafe { gl::DeleteProgram(id) });
        let mut linking = Self { program, shaders: Vec::new(), stages: Vec::new() };
        for (stage, text) in stages {
            let kind = match stage {
                ShaderStage::Vertex => gl::VERTEX_SHADER,
                ShaderStage::TessControl => gl::TESS_CONTROL_SHADER,
                ShaderStage::TessEvaluation => gl::TESS_EVALUATION_SHADER,
                ShaderStage::Geometry => gl::GEOMETRY_SHADER,
                ShaderStage::Compute => gl::COMPUTE_SHADER,
                ShaderStage::Fragment => gl::FRAGMENT_SHADER,
            };
            // SAFETY: no pointers.
            let shader = Object::new(unsafe { gl::CreateShader(kind) }, |id| unsafe { gl::DeleteShader(id) });
            // SAFETY: one string is passed with its length.
            unsafe {
                gl::ShaderSource(shader.id, 1, &text.as_ptr().cast(), &(text.len() as GLint));
                gl::AttachShader(linking.program.id, shader.id);
            }
            linking.shaders.push(shader);
            linking.stages.push(stage);
        }
        let (id, shaders) = (linking.program.id, Vec::from_iter(linking.shaders.iter().map(|shader| shader.id)));
        // SAFETY: no pointers. The program is not deleted before this has run, and keeps its shaders alive.
        let link = move || unsafe {
            shaders.into_iter().for_each(|shader| gl::CompileShader(shader));
            gl::LinkProgram(id);
        };
        match &gpu.background {
            Some(background) if !is_urgent => linking.program.set_up_in(background, link),
            _ => link(),
        }
        linking
    }

    /// Whether `finish` would return without waiting, as far as the driver tells.
    pub fn is_done(&self, gpu: &Gpu) -> bool {
        self.program.is_set_up()
            && (!gpu.has_parallel_compile || reflect::property(self.program.id, COMPLETION_STATUS) != 0)
    }

    pub fn finish(self, gpu: &Gpu) -> Linked {
        self.program.wait_until_set_up();
        let id = self.program.id;
        let log = |shader: &Object| {
            let [compiled, length] = [gl::COMPILE_STATUS, gl::INFO_LOG_LENGTH].map(|what| {
                let mut value = 0;
                // SAFETY: both properties are one number.
                unsafe { gl::GetShaderiv(shader.id, what, &mut value) };
                value
            });
            // SAFETY: `text` gives a buffer with its capacity.
            (
                compiled == 0,
                reflect::text(length, |room, length, log| unsafe {
                    gl::GetShaderInfoLog(shader.id, room, length, log)
                }),
            )
        };
        let logs = self.shaders.iter().map(log).collect();
        if reflect::property(id, gl::LINK_STATUS) == 0 {
            let length = reflect::property(id, gl::INFO_LOG_LENGTH);
            // SAFETY: `text` gives a buffer with its capacity.
            let log =
                reflect::text(length, |room, length, log| unsafe { gl::GetProgramInfoLog(id, room, length, log) });
            return Linked { logs, program: Err(log) };
        }
        // SAFETY: no pointers. A shader is freed only once it is detached.
        self.shaders.iter().for_each(|shader| unsafe { gl::DetachShader(id, shader.id) });
        Linked { logs, program: Ok(Program::new(gpu, self.program, &self.stages)) }
    }
}

impl Gpu {
    /// Without its blocks, so the next `Program::bind` starts over.
    pub(super) fn use_program(&self, id: u32) {
        self.state.borrow_mut().program = 0;
        // SAFETY: no pointers.
        unsafe { gl::UseProgram(id) };
    }
}

struct Block {
    buffer: Buffer,
    bytes: Vec<u8>,
    changed: bool,
}

/// What the stage after the vertex shader takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StageInput {
    Anything,
    /// A geometry shader's; `None` for the kinds with adjacency.
    Only(Option<Topology>),
    Patches {
        are_quads: bool,
    },
}

impl StageInput {
    fn of(program: u32, stages: &[ShaderStage]) -> Self {
        let property = |what| reflect::property(program, what) as GLenum;
        if stages.contains(&ShaderStage::TessControl) {
            Self::Patches { are_quads: property(gl::TESS_CONTROL_OUTPUT_VERTICES) == 4 }
        } else if stages.contains(&ShaderStage::TessEvaluation) {
            Self::Patches { are_quads: property(gl::TESS_GEN_MODE) == gl::QUADS }
        } else if stages.contains(&ShaderStage::Geometry) {
            Self::Only(match property(gl::GEOMETRY_INPUT_TYPE) {
                gl::TRIANGLES => Some(Topology::Triangles),
                gl::LINES => Some(Topology::Lines),
                gl::POINTS => Some(Topology::Points),
                _ => None,
            })
        } else {
            Self::Anything
        }
    }
}

pub struct Program {
    name: Object,
    pub inputs: Vec<Input>,
    pub uniforms: Vec<Uniform>,
    /// The uniforms that are samplers. Each reads the texture unit of its position here.
    pub samplers: Vec<usize>,
    /// The same for images, and image units.
    pub images: Vec<usize>,
    /// By binding.
    pub storage_blocks: Vec<(String, usize)>,
    pub takes: StageInput,
    /// Of a compute shader.
    pub work_group_size: [usize; 3],
    /// It has been neither drawn with nor considered for a rehearsal.
    pub is_new: Cell<bool>,
    /// The bits that each uniform holds now.
    held: RefCell<Vec<Option<[u32; 16]>>>,
    blocks: RefCell<Vec<Option<Block>>>,
}

impl Program {
    fn new(gpu: &Gpu, name: Object, stages: &[ShaderStage]) -> Self {
        let id = name.id;
        let block = |(index, (name, bytes)): (u32, (String, usize))| {
            // SAFETY: no pointers.
            unsafe { gl::UniformBlockBinding(id, index, if name == SHARED_BLOCK { 0 } else { index + 1 }) };
            (name != SHARED_BLOCK).then(|| Block {
                buffer: Buffer::new(gpu, bytes),
                bytes: vec![0; bytes],
                changed: true,
            })
        };
        let blocks: Vec<_> = (0..).zip(reflect::blocks(id)).map(block).collect();
        let mut uniforms = reflect::uniforms(id);
        uniforms.retain(|uniform| !matches!(uniform.storage, Storage::Block { block, .. } if blocks[block].is_none()));
        let samplers: Vec<_> =
            (0..uniforms.len()).filter(|&index| matches!(uniforms[index].shape, Shape::Sampler { .. })).collect();
        let images: Vec<_> =
            (0..uniforms.len()).filter(|&index| matches!(uniforms[index].shape, Shape::Image(_))).collect();
        gpu.use_program(id);
        for (unit, &index) in (0..).zip(&samplers).chain((0..).zip(&images)) {
            if let Storage::Location(location) = uniforms[index].storage {
                // SAFETY: no pointers.
                unsafe { gl::Uniform1i(location, unit) };
            }
        }
        let held = RefCell::new(vec![None; uniforms.len()]);
        Self {
            name,
            inputs: reflect::inputs(id),
            uniforms,
            samplers,
            images,
            storage_blocks: if gpu.version >= 430 { reflect::storage_blocks(id) } else { Vec::new() },
            takes: StageInput::of(id, stages),
            work_group_size: if stages == [ShaderStage::Compute] { reflect::work_group_size(id) } else { [1; 3] },
            is_new: Cell::new(true),
            held,
            blocks: RefCell::new(blocks),
        }
    }

    pub(super) fn id(&self) -> u32 {
        self.name.id
    }

    /// Comes before `set`.
    pub fn bind(&self, gpu: &Gpu) {
        let is_new = self.is_new.replace(false);
        gpu.records(|recording| recording.use_program(self.name.id, is_new));
        if std::mem::replace(&mut gpu.state.borrow_mut().program, self.name.id) != self.name.id {
            // SAFETY: no pointers.
            unsafe { gl::UseProgram(self.name.id) };
            for (binding, block) in (1..).zip(self.blocks.borrow().iter()) {
                block.iter().for_each(|block| block.buffer.bind_as_block(binding));
            }
        }
    }

    /// Converts the values to the uniform's type. Matrices go column by column.
    pub fn set(&self, index: usize, values: impl IntoIterator<Item = f64>) {
        let uniform = &self.uniforms[index];
        let Shape::Numbers { scalar, columns, rows } = uniform.shape else { return };
        let mut words = [0u32; 16];
        for (word, value) in words[..columns * rows].iter_mut().zip(values) {
            *word = match scalar {
                Scalar::Float => (value as f32).to_bits(),
                Scalar::Int => value as i32 as u32,
                Scalar::Unsigned => value as u32,
                Scalar::Bool => (value != 0.0).into(),
            };
        }
        if self.held.borrow_mut()[index].replace(words) == Some(words) {
            return;
        }
        match uniform.storage {
            Storage::Location(location) => upload(location, scalar, columns, rows, &words),
            Storage::Block { block, offset, steps } => {
                let Some(block) = &mut self.blocks.borrow_mut()[block] else { return };
                block.changed = true;
                for (at, word) in words[..columns * rows].iter().enumerate() {
                    let start = offset + at / rows * steps[0] + at % rows * steps[1];
                    block
                        .bytes
                        .get_mut(start..start + 4)
                        .into_iter()
                        .for_each(|bytes| bytes.copy_from_slice(&word.to_ne_bytes()));
                }
            }
        }
    }

    /// Comes between the last `set` and a draw.
    pub fn flush(&self) {
        for block in self.blocks.borrow_mut().iter_mut().flatten() {
            if std::mem::take(&mut block.changed) {
                block.buffer.replace(&block.bytes);
            }
        }
    }
}

fn upload(location: GLint, scalar: Scalar, columns: usize, rows: usize, words: &[u32; 16]) {
    let matrices = [
        [gl::UniformMatrix2fv, gl::UniformMatrix2x3fv, gl::UniformMatrix2x4fv],
        [gl::UniformMatrix3x2fv, gl::UniformMatrix3fv, gl::UniformMatrix3x4fv],
        [gl::UniformMatrix4x2fv, gl::UniformMatrix4x3fv, gl::UniformMatrix4fv],
    ];
    let words = words.as_ptr();
    // SAFETY: each call reads one value, which is at most the 16 words that there are.
    unsafe {
        match scalar {
            Scalar::Float if columns > 1 => matrices[columns - 2][rows - 2](location, 1, gl::FALSE, words.cast()),
            Scalar::Float => {
                [gl::Uniform1fv, gl::Uniform2fv, gl::Uniform3fv, gl::Uniform4fv][rows - 1](location, 1, words.cast())
            }
            Scalar::Unsigned => {
                [gl::Uniform1uiv, gl::Uniform2uiv, gl::Uniform3uiv, gl::Uniform4uiv][rows - 1](location, 1, words)
            }
            Scalar::Int | Scalar::Bool => {
                [gl::Uniform1iv, gl::Uniform2iv, gl::Uniform3iv, gl::Uniform4iv][rows - 1](location, 1, words.cast())
            }
        }
    }
}
