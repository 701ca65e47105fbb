//! Runs the real program on files in a folder of its own. Shared by the tests and the benchmarks.

mod editor;
mod screen;
mod viewer;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

pub use editor::Editor;
pub use screen::Screen;
pub use viewer::Viewer;

pub type Rgb = [u8; 3];

pub const PATIENCE: Duration = Duration::from_secs(60);

/// Waits for a condition, and fails with `describe` if it never comes.
#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool, describe: impl FnOnce() -> String) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting: {}", describe());
        std::thread::sleep(Duration::from_micros(500));
    }
}

pub fn is_near(found: Rgb, expected: Rgb) -> bool {
    found.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= 2)
}

pub fn png(width: u32, height: u32, texel: impl Fn(u32, u32) -> Rgb) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_fn(width, height, |x, y| texel(x, y).into())
        .write_to(&mut bytes, image::ImageFormat::Png)
        .unwrap();
    bytes.into_inner()
}

pub struct Project(tempfile::TempDir);

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    /// A square that fills the view with its texture's colour times the colours in its shader and include.
    pub fn swatch() -> Self {
        let project = Self::new(&[
            ("scenes/scene.ron", &swatch::scene(0)),
            ("models/swatch.model", &swatch::model("white.png")),
            ("meshes/square.obj", &swatch::mesh(0)),
            ("shaders/swatch.frag", &swatch::shader([255; 3])),
            ("shaders/tint.glsl", &swatch::include([255; 3])),
        ]);
        project.write("textures/white.png", png(2, 2, |_, _| [255; 3]));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().map_or(Path::new(""), |folder| folder)).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// The program, in this folder, on OpenGL 3.3 and with no display.
    pub fn command(&self) -> Command {
        self.command_for(env!("CARGO_BIN_EXE_hotset"))
    }

    pub fn command_for(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        // Mesa's Vulkan, under Zink, complains if there is none.
        command.env("XDG_RUNTIME_DIR", self.0.path());
        command.env("XDG_CONFIG_HOME", self.path(".config"));
        command.env("MESA_GL_VERSION_OVERRIDE", "3.3").env("MESA_GLSL_VERSION_OVERRIDE", "330");
        command
    }
}

pub mod swatch {
    use super::Rgb;

    fn vec3(colour: Rgb) -> String {
        format!("vec3({:3}, {:3}, {:3}) / 255.0", colour[0], colour[1], colour[2])
    }

    pub fn scene(x: i32) -> String {
        format!(
            "(camera: (position: (0, 0, 1)), background: (0, 0, 0), models: [(model: \"models/swatch.model\", position: ({x}, 0, 0))])"
        )
    }

    pub fn model(texture: &str) -> String {
        format!("m meshes/square.obj\ns shaders/swatch.frag\nt Picture textures/{texture}\n")
    }

    pub fn mesh(x: i32) -> String {
        let (left, right) = (x - 1, x + 1);
        format!("v {left} -1 0\nv {right} -1 0\nv {right} 1 0\nv {left} 1 0\nvt 0 0\nf 1/1 2/1 3/1\nf 1/1 3/1 4/1\n")
    }

    pub fn shader(colour: Rgb) -> String {
        let head =
            "#version 330 core\n#include \"tint.glsl\"\nin vec2 UV;\nout vec4 color;\nuniform sampler2D Picture;";
        format!("{head}\nvoid main() {{ color = vec4(texture(Picture, UV).rgb * TINT * {}, 1); }}\n", vec3(colour))
    }

    pub fn include(colour: Rgb) -> String {
        format!("const vec3 TINT = {};\n", vec3(colour))
    }
}
