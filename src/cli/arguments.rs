//! The command line.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use glam::Vec3;

use hotset_assets::Options;
use hotset_format::mesh::faults::Fault;
use hotset_format::{glsl, text};
use hotset_render::DebugView;
use hotset_scene::camera::Viewpoint;

const MOST_FRAMES: i64 = 1_000_000;

const EXAMPLES: &str = "\
Examples:
  hotset                                  the project in this folder, or else the demo
  hotset new sketch && hotset sketch      start a project and open it
  hotset thing.glb                        look at a mesh
  hotset kit/                             or at a folder of them
  hotset effect.frag --texture iChannel0=noise.png
  hotset toy.json                         a Shadertoy export, or an ISF shader
  hotset paint.frag thing.ply             that shader on that mesh
  hotset render scene.ron -o out.png --size 800x600 --eye 0,1,4
  hotset render thing.obj -o spin.gif --turntable --frames 48
  hotset export scene.ron -o street.glb   or -o DIR, to gather its files
  hotset check scenes/*.ron --deny-warnings
  hotset check kit/ --deny-faults --max-triangles 5000 --max-texture-size 1024

Press F1 in the window for the controls.";

/// A 3D scene viewer that shows every save at once.
#[derive(Parser)]
#[command(name = "hotset", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub view: View,
}

#[derive(Subcommand)]
pub enum Command {
    /// Draw a picture, a sequence or a GIF, with no display
    Render(Box<Render>),
    /// Load and compile everything, and print the diagnostics
    Check(Check),
    /// Say what is in a file
    Info(Info),
    /// Time loading and drawing, with no display
    Bench(Bench),
    /// Write the scene as one GLB, or gather it and the files that it uses in a folder
    Export(Export),
    /// Write a small commented project to start from
    New(New),
    /// Be a language server, on standard input and output
    Lsp {
        /// Load and compile for a server
        #[arg(long, hide = true)]
        checker: bool,
        /// Some editors say this, and it is the only way anyhow
        #[arg(long, hide = true)]
        stdio: bool,
    },
    #[command(name = hotset_assets::usd::COMMAND, hide = true)]
    ComposeUsd,
    /// Print shell completions
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct View {
    /// A scene, .scene, .model, mesh, shader, Shadertoy export or folder; or a .frag with a .vert, a mesh and images
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Play this clip in every mesh that has it
    #[arg(long, value_name = "CLIP")]
    pub animation: Option<String>,
    /// Fill the screen
    #[arg(long)]
    pub fullscreen: bool,
    /// Do not wait for the monitor before showing a frame
    #[arg(long)]
    pub no_vsync: bool,
    /// Draw nothing over the scene, not even errors
    #[arg(long)]
    pub no_ui: bool,
    /// Look for changes ten times a second, where file events do not arrive (WSL, network mounts)
    #[arg(long)]
    pub poll: bool,
    /// Never write to the scene's files
    #[arg(long)]
    pub read_only: bool,
    /// Take commands and report events as JSON lines on standard input and output
    #[arg(long)]
    pub control: bool,
    #[command(flatten)]
    pub picture: Picture,
}

#[derive(Args)]
pub struct Render {
    /// What the viewer takes
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// A .png, .jpg, .gif, or .exr for floats. Several frames go into one GIF, or else into OUT_0001.png and on
    #[arg(short, long, value_name = "OUT", required_unless_present_any = ["probe", "compare"])]
    pub output: Option<PathBuf>,
    /// The time of the first frame, in seconds
    #[arg(long, value_name = "S", default_value = "0", value_parser = text::number, allow_hyphen_values = true)]
    pub time: f64,
    /// How many further frames improve each picture [default: the scene's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=i64::from(hotset_format::limits::REFINEMENTS)))]
    pub refine: Option<u32>,
    /// Play this clip in every mesh that has it
    #[arg(long, value_name = "CLIP")]
    pub animation: Option<String>,
    /// Leave the background transparent
    #[arg(long)]
    pub transparent: bool,
    /// Print what the shaders wrote at this pixel, counted from the top left, as JSON
    #[arg(long, value_name = "X,Y", value_parser = pixel)]
    pub probe: Option<[usize; 2]>,
    /// How many frames to draw [default: 1, or 60 for a turntable]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MOST_FRAMES))]
    pub frames: Option<u32>,
    /// Frames a second
    #[arg(long, value_name = "N", default_value = "30", value_parser = rate)]
    pub fps: f64,
    /// Take the camera once around the scene over the frames
    #[arg(long)]
    pub turntable: bool,
    /// Print how much the last frame differs from this picture, and fail past the threshold
    #[arg(long, value_name = "REF.png")]
    pub compare: Option<PathBuf>,
    /// The difference, from 0 to 1, that still passes
    #[arg(long, value_name = "T", default_value = "0.01", value_parser = text::number, requires = "compare")]
    pub threshold: f64,
    #[command(flatten)]
    pub shown: Shown,
    #[command(flatten)]
    pub picture: Picture,
}

#[derive(Args)]
#[command(next_help_heading = "Targets")]
pub struct Shown {
    /// Write this target, or its mip as in NAME.2, at its own size and in place of the picture
    #[arg(long, value_name = "NAME")]
    pub target: Option<String>,
    /// Only this face or layer of it [default: all, side by side]
    #[arg(long, value_name = "N", requires = "target")]
    pub layer: Option<usize>,
    /// Only this channel of it, as a grey
    #[arg(long, requires = "target", value_parser = PossibleValuesParser::new(["r", "g", "b", "a"]).map(|name| "rgba".find(&name).unwrap_or(0)))]
    pub channel: Option<usize>,
    /// The values that become 0 and 1
    #[arg(long, value_name = "LOW,HIGH", requires = "target", value_parser = range, allow_hyphen_values = true)]
    pub range: Option<[f32; 2]>,
}

#[derive(Args)]
pub struct Export {
    /// What the viewer takes
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// A .glb, or else a folder that is new or empty
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    #[command(flatten)]
    pub loading: Loading,
}

#[derive(Args)]
pub struct New {
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// Make it draw what this draws: a Shadertoy export, an ISF or glslViewer shader, or anything else that opens
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub from: Vec<PathBuf>,
    #[command(flatten)]
    pub loading: Loading,
}

#[derive(Args)]
pub struct Check {
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Print the diagnostics on standard output, as one JSON object a line
    #[arg(long)]
    pub json: bool,
    /// Fail on warnings too
    #[arg(long)]
    pub deny_warnings: bool,
    /// Fail on meshes with these faults
    #[arg(long, value_name = "KINDS", value_parser = fault(), value_delimiter = ',', num_args = 0.., require_equals = true)]
    #[arg(default_missing_value = "degenerate,flipped,duplicate,non-manifold")]
    pub deny_faults: Vec<Fault>,
    /// Fail on a mesh with more triangles
    #[arg(long, value_name = "N")]
    pub max_triangles: Option<usize>,
    /// Fail on a texture that is wider or higher
    #[arg(long, value_name = "PIXELS")]
    pub max_texture_size: Option<usize>,
    #[command(flatten)]
    pub loading: Loading,
}

#[derive(Args)]
pub struct Info {
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub loading: Loading,
}

#[derive(Args)]
pub struct Bench {
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// How many frames to time
    #[arg(long, value_name = "N", default_value = "60", value_parser = clap::value_parser!(u32).range(1..=MOST_FRAMES))]
    pub frames: u32,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub picture: Picture,
}

#[derive(Args)]
#[command(next_help_heading = "Picture")]
pub struct Picture {
    /// Width and height in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    pub size: [usize; 2],
    /// Samples a pixel; 0 is off
    #[arg(long, value_name = "N", default_value = "4")]
    pub msaa: usize,
    /// Where the camera is
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    eye: Option<Vec3>,
    /// What the camera looks at
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    look_at: Option<Vec3>,
    /// The vertical field of view
    #[arg(long, value_name = "DEG", value_parser = angle, allow_hyphen_values = true)]
    fov: Option<f32>,
    /// One of the scene's named views, or a glTF camera
    #[arg(long, value_name = "NAME")]
    view: Option<String>,
    /// A debug view
    #[arg(long, value_name = "MODE", value_parser = debug_view())]
    pub show: Option<DebugView>,
    /// Draw each placement by itself, with no culling or instancing
    #[arg(long)]
    pub no_batching: bool,
    #[command(flatten)]
    pub loading: Loading,
}

#[derive(Args)]
#[command(next_help_heading = "Loading")]
pub struct Loading {
    /// Bind an image to a sampler, in every shader
    #[arg(long = "texture", value_name = "NAME=IMAGE", value_parser = texture)]
    textures: Vec<(String, PathBuf)>,
    /// Look for includes here too
    #[arg(short = 'I', value_name = "DIR", value_parser = absolute)]
    include_folders: Vec<PathBuf>,
    /// Define a macro in every shader
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = define)]
    defines: Vec<(String, String)>,
    /// Look for files here, in place of the opened file's project folder
    #[arg(long, value_name = "DIR", value_parser = absolute)]
    root: Option<PathBuf>,
}

impl Picture {
    pub fn viewpoint(&self) -> Viewpoint {
        Viewpoint { view: self.view.clone(), eye: self.eye, look_at: self.look_at, fov: self.fov }
    }
}

impl Loading {
    pub fn options(&self) -> Options {
        let Self { textures, include_folders, defines, root } = self;
        Options {
            root: root.clone(),
            include_folders: include_folders.clone(),
            defines: defines.clone(),
            textures: textures.clone(),
        }
    }
}

fn debug_view() -> impl TypedValueParser<Value = DebugView> {
    let named = |wanted: String| DebugView::named().find(|(name, _)| *name == wanted).map(|(_, view)| view);
    PossibleValuesParser::new(DebugView::named().map(|(name, _)| name))
        .try_map(move |name| named(name).ok_or("unknown"))
}

fn fault() -> impl TypedValueParser<Value = Fault> {
    let named = |wanted: String| Fault::ALL.into_iter().find(|fault| fault.name() == wanted).ok_or("unknown");
    PossibleValuesParser::new(Fault::ALL.map(Fault::name)).try_map(named)
}

fn pair(value: &str, separators: &[char]) -> Option<[usize; 2]> {
    let (first, second) = value.split_once(separators)?;
    Some([first.trim().parse().ok()?, second.trim().parse().ok()?])
}

fn size(value: &str) -> Result<[usize; 2], String> {
    pair(value, &['x', 'X'])
        .filter(|size| !size.contains(&0))
        .ok_or_else(|| "expected a width and height above 0, such as 800x600".to_owned())
}

fn pixel(value: &str) -> Result<[usize; 2], String> {
    pair(value, &[',']).ok_or_else(|| "expected two whole numbers, such as 320,240".to_owned())
}

fn point(value: &str) -> Result<Vec3, String> {
    match value.split(',').map(|word| text::number(word.trim())).collect::<Result<Vec<_>, _>>()?[..] {
        [x, y, z] => Ok(glam::DVec3::new(x, y, z).as_vec3()),
        _ => Err("expected three numbers with decimal points, such as 0,1.5,-4".to_owned()),
    }
}

fn range(value: &str) -> Result<[f32; 2], String> {
    match value.split(',').map(|word| text::number(word.trim())).collect::<Result<Vec<_>, _>>()?[..] {
        [low, high] if low as f32 != high as f32 => Ok([low as f32, high as f32]),
        _ => Err("expected two numbers that differ, such as -1,1".to_owned()),
    }
}

fn angle(value: &str) -> Result<f32, String> {
    Some(text::number(value)? as f32)
        .filter(|angle| *angle > 0.0 && *angle < 180.0)
        .ok_or_else(|| "expected an angle between 0 and 180".to_owned())
}

fn rate(value: &str) -> Result<f64, String> {
    Some(text::number(value)?).filter(|rate| *rate >= 0.01).ok_or_else(|| "expected at least 0.01".to_owned())
}

fn absolute(value: &str) -> std::io::Result<PathBuf> {
    hotset_assets::paths::absolute(value)
}

fn texture(value: &str) -> Result<(String, PathBuf), String> {
    let (name, image) = value.split_once('=').ok_or("expected a sampler's name, `=` and an image")?;
    Ok((name.to_owned(), absolute(image).map_err(|error| error.to_string())?))
}

fn define(value: &str) -> Result<(String, String), String> {
    let (name, value) = value.split_once('=').unwrap_or((value, "1"));
    if glsl::is_identifier(name) {
        Ok((name.to_owned(), value.to_owned()))
    } else {
        Err(format!("`{name}` is not a GLSL name"))
    }
}
