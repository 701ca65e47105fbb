//! Compiling shaders and linking them into a program.

use std::ffi::CString;

use gl::types::{GLenum, GLint, GLuint};
use hotset_format::glsl::ShaderStage;

use crate::{Gpu, Object, Program, reflect};

/// This is from `KHR_parallel_shader_compile`.
const COMPLETION_STATUS: GLenum = 0x91b1;

/// When a program is needed.
#[derive(Clone, Copy, PartialEq)]
pub enum Urgency {
    /// The caller will wait for it, so it must not queue behind other work in the background.
    Now,
    Later,
}

/// What the linker must be told about a program's outputs.
#[derive(Clone, Copy, Default)]
pub struct Outputs<'a> {
    /// The fragment outputs that name no location, each after the one that it is to get. A linker may choose any order.
    pub locations: &'a [(u32, String)],
    /// The vertex outputs that `Gpu::capture_vertices` writes, side by side in this order.
    pub captured: &'a [&'a str],
}

impl Outputs<'_> {
    fn declare(self, program: GLuint) {
        let c_string = |name: &str| CString::new(name).unwrap_or_default();
        for (location, name) in self.locations {
            // SAFETY: the name is a C string that lives through the call.
            unsafe { gl::BindFragDataLocation(program, *location, c_string(name).as_ptr()) };
        }
        if !self.captured.is_empty() {
            let names: Vec<CString> = self.captured.iter().map(|name| c_string(name)).collect();
            let pointers: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
            // SAFETY: the pointer and count are one vector's, whose C strings live through the call.
            unsafe {
                gl::TransformFeedbackVaryings(
                    program,
                    pointers.len() as GLint,
                    pointers.as_ptr(),
                    gl::INTERLEAVED_ATTRIBS,
                );
            }
        }
    }
}

/// A program that the driver may still be working on.
pub struct Linking {
    program: Object,
    shaders: Vec<Object>,
    stages: Vec<ShaderStage>,
    reads_draw_ids: bool,
}

/// What the compiler said about one stage.
pub struct StageLog {
    pub has_failed: bool,
    pub text: String,
}

pub struct Linked {
    /// One log for each stage, in the order that they were given.
    pub logs: Vec<StageLog>,
    /// The program, or else the linker's log.
    pub program: Result<Program, String>,
}

impl Linking {
    /// Starts to compile and link. `sources` gives each stage with its text.
    pub fn start<'a>(
        gpu: &Gpu,
        sources: impl Iterator<Item = (ShaderStage, &'a str)>,
        outputs: Outputs,
        urgency: Urgency,
    ) -> Self {
        // SAFETY: no pointers.
        let program = Object::new(unsafe { gl::CreateProgram() }, |id| unsafe { gl::DeleteProgram(id) });
        let mut shaders = Vec::new();
        let mut stages = Vec::new();
        let mut reads_draw_ids = false;
        outputs.declare(program.id);
        for (stage, text) in sources {
            reads_draw_ids |= text.contains("gl_PrimitiveID") || text.contains("gl_InstanceID");
            shaders.push(attached_shader(program.id, stage, text));
            stages.push(stage);
        }
        let program_id = program.id;
        let shader_ids: Vec<GLuint> = shaders.iter().map(|shader| shader.id).collect();
        // SAFETY: no pointers. The program is not deleted before this has run, and keeps its shaders alive.
        let link = move || unsafe {
            for shader in shader_ids {
                gl::CompileShader(shader);
            }
            gl::LinkProgram(program_id);
        };
        match &gpu.background {
            Some(background) if urgency == Urgency::Later => program.set_up_in(background, link),
            _ => link(),
        }
        Self { program, shaders, stages, reads_draw_ids }
    }

    /// Returns whether `finish` would return without waiting, as far as the driver tells.
    pub fn is_done(&self, gpu: &Gpu) -> bool {
        self.program.is_set_up()
            && (!gpu.has_parallel_compile || reflect::property(self.program.id, COMPLETION_STATUS) != 0)
    }

    pub fn finish(self, gpu: &Gpu) -> Linked {
        self.program.wait_until_set_up();
        let id = self.program.id;
        let logs = self.shaders.iter().map(|shader| stage_log(shader.id)).collect();
        if reflect::property(id, gl::LINK_STATUS) == 0 {
            return Linked { logs, program: Err(link_log(id)) };
        }
        for shader in &self.shaders {
            // SAFETY: no pointers. A shader is freed only once it is detached.
            unsafe { gl::DetachShader(id, shader.id) };
        }
        Linked { logs, program: Ok(Program::new(gpu, self.program, &self.stages, self.reads_draw_ids)) }
    }
}

fn attached_shader(program: GLuint, stage: ShaderStage, text: &str) -> Object {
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
        gl::AttachShader(program, shader.id);
    }
    shader
}

fn stage_log(shader: GLuint) -> StageLog {
    let property = |name| {
        let mut value = 0;
        // SAFETY: both properties that are asked for are one number.
        unsafe { gl::GetShaderiv(shader, name, &mut value) };
        value
    };
    // SAFETY: `read_text` gives a buffer with its capacity.
    let text = reflect::read_text(property(gl::INFO_LOG_LENGTH), |capacity, length, log| unsafe {
        gl::GetShaderInfoLog(shader, capacity, length, log)
    });
    StageLog { has_failed: property(gl::COMPILE_STATUS) == 0, text }
}

fn link_log(program: GLuint) -> String {
    // SAFETY: `read_text` gives a buffer with its capacity.
    reflect::read_text(reflect::property(program, gl::INFO_LOG_LENGTH), |capacity, length, log| unsafe {
        gl::GetProgramInfoLog(program, capacity, length, log)
    })
}
