//! The files of the swatch, a project in which a change to any one file changes the colour of the picture.
//!
//! A square fills the view. Its colour is the product of its texture, a colour in its shader and a colour in that
//! shader's include. Moved 5 units along X, by its scene or in its mesh, it leaves the view and uncovers black.

use super::Rgb;

/// The numbers are padded, so that the text has the same length for every colour.
fn vec3([red, green, blue]: Rgb) -> String {
    format!("vec3({red:3}, {green:3}, {blue:3}) / 255.0")
}

pub fn scene(x: i32) -> String {
    let placement = format!("(model: \"models/swatch.model\", position: ({x}, 0, 0))");
    format!("(camera: (position: (0, 0, 1)), background: (0, 0, 0), models: [{placement}])")
}

pub fn model(texture: &str) -> String {
    format!("m meshes/square.obj\ns shaders/swatch.frag\nt Picture textures/{texture}\n")
}

pub fn mesh(x: i32) -> String {
    let left = x - 1;
    let right = x + 1;
    format!("v {left} -1 0\nv {right} -1 0\nv {right} 1 0\nv {left} 1 0\nvt 0 0\nf 1/1 2/1 3/1\nf 1/1 3/1 4/1\n")
}

pub fn shader(colour: Rgb) -> String {
    let head = "#version 330 core\n#include \"tint.glsl\"\nin vec2 UV;\nout vec4 color;\nuniform sampler2D Picture;";
    format!("{head}\nvoid main() {{ color = vec4(texture(Picture, UV).rgb * TINT * {}, 1); }}\n", vec3(colour))
}

pub fn include(colour: Rgb) -> String {
    format!("const vec3 TINT = {};\n", vec3(colour))
}
