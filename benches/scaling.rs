//! Measures how time and memory grow with the scene, and how hotset does beside F3D. It runs only on Linux.
//!
//! The comparison with F3D runs when `F3D_PYTHON` names a Python that has the `f3d` package.

mod common;

use std::f32::consts::TAU;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use glam::{Quat, Vec3};
use serde_json::{Value, json};

use common::median;

/// A torus with `2 * segments * sides` triangles, which is `2.8 * radius` wide.
struct Torus {
    /// The number of steps around the hole.
    segments: usize,
    /// The number of steps around the tube.
    sides: usize,
    radius: f32,
}

struct Vertex {
    position: Vec3,
    normal: Vec3,
    uv: [f32; 2],
}

/// The small mesh that is placed many times.
const RING: Torus = Torus { segments: 8, sides: 6, radius: 0.3 };

impl Torus {
    fn vertices(&self) -> impl Iterator<Item = Vertex> {
        (0..self.segments * self.sides).map(|index| {
            let u = (index / self.sides) as f32 / self.segments as f32;
            let v = (index % self.sides) as f32 / self.sides as f32;
            let around_hole = Quat::from_rotation_z(u * TAU);
            let normal = around_hole * Quat::from_rotation_y(-v * TAU) * Vec3::X;
            Vertex { position: (around_hole * Vec3::X + normal * 0.4) * self.radius, normal, uv: [u, v] }
        })
    }

    fn triangles(&self) -> impl Iterator<Item = [u32; 3]> {
        (0..self.segments * self.sides).flat_map(|index| {
            let corner = |segment_step: usize, side_step: usize| {
                let segment = (index / self.sides + segment_step) % self.segments;
                let side = (index + side_step) % self.sides;
                (segment * self.sides + side) as u32
            };
            [[corner(0, 0), corner(1, 0), corner(1, 1)], [corner(0, 0), corner(1, 1), corner(0, 1)]]
        })
    }

    fn write_obj(&self, path: &Path) -> io::Result<()> {
        let mut file = BufWriter::new(File::create(path)?);
        for Vertex { position, normal, uv: [u, v] } in self.vertices() {
            writeln!(file, "v {:.6} {:.6} {:.6}", position.x, position.y, position.z)?;
            writeln!(file, "vt {u:.6} {v:.6}")?;
            writeln!(file, "vn {:.6} {:.6} {:.6}", normal.x, normal.y, normal.z)?;
        }
        for [a, b, c] in self.triangles().map(|corners| corners.map(|index| index + 1)) {
            writeln!(file, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}")?;
        }
        // Without this, the disk would still be busy with the file during the measurement.
        file.into_inner()?.sync_all()
    }

    /// Writes a splat at each vertex, in the `.splat` format.
    fn write_splats(&self, path: &Path) -> io::Result<()> {
        const OPACITY: u8 = 200;
        const NO_ROTATION: [u8; 4] = [255, 128, 128, 128];
        let mut bytes = Vec::new();
        for vertex in self.vertices() {
            bytes.extend(bytemuck::bytes_of(&[vertex.position, Vec3::splat(0.003)]));
            bytes.extend(vertex.normal.to_array().map(|component| (component * 127.0 + 128.0) as u8));
            bytes.push(OPACITY);
            bytes.extend(NO_ROTATION);
        }
        std::fs::write(path, bytes)
    }
}

/// Returns X and Y for each ring. The first `in_view` lie in a square around the origin, and the rest far to the side.
fn ring_positions(count: usize, in_view: usize) -> impl Iterator<Item = [f32; 2]> {
    let side = (in_view as f64).sqrt().ceil() as usize;
    let half_side = side as f32 / 2.0;
    (0..count).map(move |index| {
        let shift = if index < in_view { 0.0 } else { 1000.0 };
        [(index % side) as f32 + shift - half_side, (index / side) as f32 - half_side]
    })
}

fn write_rings_as_scene(path: &Path, count: usize, in_view: usize) -> io::Result<()> {
    let placement = |[x, y]: [f32; 2]| format!("(model: \"ring.obj\", position: ({x}, {y}, 0)),\n");
    let placements: String = ring_positions(count, in_view).map(placement).collect();
    std::fs::write(path, format!("(models: [\n{placements}])"))
}

/// Writes the same rings in a format that F3D reads.
fn write_rings_as_gltf(path: &Path, count: usize) -> io::Result<()> {
    const FLOAT: u32 = 5126;
    const UNSIGNED_INT: u32 = 5125;
    let vertices: Vec<[Vec3; 2]> = RING.vertices().map(|vertex| [vertex.position, vertex.normal]).collect();
    let triangles: Vec<[u32; 3]> = RING.triangles().collect();
    let vertex_bytes: &[u8] = bytemuck::cast_slice(&vertices);
    let index_bytes: &[u8] = bytemuck::cast_slice(&triangles);
    std::fs::write(path.with_file_name("ring.bin"), [vertex_bytes, index_bytes].concat())?;

    let nodes: Vec<Value> =
        ring_positions(count, count).map(|[x, y]| json!({"mesh": 0, "translation": [x, y, 0]})).collect();
    let document = json!({
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "ring.bin", "byteLength": vertex_bytes.len() + index_bytes.len()}],
        "bufferViews": [
            {"buffer": 0, "byteLength": vertex_bytes.len(), "byteStride": 24},
            {"buffer": 0, "byteOffset": vertex_bytes.len(), "byteLength": index_bytes.len()},
        ],
        "accessors": [
            {"bufferView": 0, "byteOffset": 0, "componentType": FLOAT, "type": "VEC3", "count": vertices.len()},
            {"bufferView": 0, "byteOffset": 12, "componentType": FLOAT, "type": "VEC3", "count": vertices.len()},
            {"bufferView": 1, "componentType": UNSIGNED_INT, "type": "SCALAR", "count": 3 * triangles.len()},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1}, "indices": 2}]}],
        "nodes": nodes,
        "scenes": [{"nodes": (0..count).collect::<Vec<_>>()}],
        "scene": 0,
    });
    std::fs::write(path, document.to_string())
}

#[derive(Clone, Copy)]
struct Cost {
    first_picture_ms: f64,
    frame_ms: f64,
    peak_mib: f64,
}

/// Runs a program that prints what `hotset bench --json` does. Each figure is the median of three runs.
fn measure(command: &mut Command) -> Cost {
    let runs: Vec<Cost> = (0..3).map(|_| measure_once(command)).collect();
    Cost {
        first_picture_ms: median(runs.iter().map(|run| run.first_picture_ms).collect()),
        frame_ms: median(runs.iter().map(|run| run.frame_ms).collect()),
        peak_mib: median(runs.iter().map(|run| run.peak_mib).collect()),
    }
}

fn measure_once(command: &mut Command) -> Cost {
    let mut child = command.stdout(Stdio::piped()).spawn().expect("the program starts");
    let mut peak_mib = 0.0;
    while child.try_wait().unwrap().is_none() {
        peak_mib = peak_mib_of(child.id()).unwrap_or(peak_mib);
        std::thread::sleep(Duration::from_millis(5));
    }
    let result: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).expect("it prints JSON");
    Cost {
        first_picture_ms: result["load_ms"].as_f64().unwrap(),
        frame_ms: result["frame_ms"]["median"].as_f64().unwrap(),
        peak_mib,
    }
}

/// Returns the most memory that a process has had resident, or `None` if the process has ended.
fn peak_mib_of(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    let kibibytes: f64 = line.trim().strip_suffix(" kB")?.parse().ok()?;
    Some(kibibytes / 1024.0)
}

fn bench_command(file: &Path, frames: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hotset"));
    command.arg("bench").arg(file).args(["--frames", frames, "--json", "--msaa", "0"]);
    command
}

/// Measures hotset with the camera at a distance from the origin.
fn hotset(file: &Path, distance: f32) -> Cost {
    measure(bench_command(file, "7").args(["--look-at", "0,0,0", "--eye", &format!("0,0,{distance}")]))
}

fn compare(title: &str, first: Cost, second: Cost) {
    println!("{title}");
    for (label, first, second) in [
        ("first picture, ms", first.first_picture_ms, second.first_picture_ms),
        ("frame, ms", first.frame_ms, second.frame_ms),
        ("peak memory, MiB", first.peak_mib, second.peak_mib),
    ] {
        println!("  {label:20}{first:9.0}{second:9.0}{:8.2} times", second / first);
    }
}

/// Reports hotset's own share of a frame, without the driver's.
fn report_cpu_time(title: &str, file: &Path) {
    let output = bench_command(file, "9").output().unwrap();
    let result: Value = serde_json::from_slice(&output.stdout).expect("it prints JSON");
    let cpu = result["cpu_ms"].as_f64().unwrap();
    let frame = result["frame_ms"]["median"].as_f64().unwrap();
    let load = result["load_ms"].as_f64().unwrap();
    println!("{title:42}{cpu:6.1} ms of {frame:5.0}, {} draws; first picture in {load:.0} ms", result["draw_calls"]);
}

fn measure_instances_and_splats(folder: &Path) -> io::Result<()> {
    let cube = "model: \"builtin:cube\"";
    let grid = |x: usize, z: usize| format!("{cube}, grid: (count: ({x}, 1, {z}), spacing: (2, 2, 2))");
    let million = grid(1000, 1000);
    let coloured_cube = |index: usize| {
        let [x, z] = [(index % 200) as f32, (index / 200) as f32];
        format!("({cube}, position: ({x}, 0, {z}), uniforms: {{\"BaseColor\": ({}, {}, 0.5)}}),", x / 200.0, z / 100.0)
    };
    let spinning_cube = |index: usize| {
        format!("({cube}, position: ({}, 0, {}), spin: (0, {}, 0)),", index % 250, index / 250, 10 + index % 97)
    };
    let coloured: String = (0..20_000).map(coloured_cube).collect();
    let spinning: String = (0..50_000).map(spinning_cube).collect();
    let near_camera = "camera: (position: (1000, 20, 1000), look_at: (1000, 0, 980))";
    let far_camera = "camera: (position: (1000, 300, 1900), look_at: (1000, 0, 1200))";

    let scene = folder.join("instances.ron");
    for (title, text) in [
        ("a grid of 1,000,000, seen from close above", format!("({near_camera}, models: [({million})])")),
        ("the same, half in view", format!("({far_camera}, models: [({million})])")),
        ("the same, all in view", format!("(models: [({million})])")),
        ("50,000 that spin", format!("(models: [(spin: (0, 40, 0), {})])", grid(250, 200))),
        ("50,000 that spin at their own speeds", format!("(models: [{spinning}])")),
        ("20,000 with a colour each", format!("(models: [{coloured}])")),
    ] {
        std::fs::write(&scene, text)?;
        report_cpu_time(title, &scene);
    }
    let splats = folder.join("1m.splat");
    Torus { segments: 2000, sides: 500, radius: 1.0 }.write_splats(&splats)?;
    report_cpu_time("1,000,000 splats, sorted for each frame", &splats);
    Ok(())
}

fn main() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name);
    RING.write_obj(&path("ring.obj"))?;
    Torus { segments: 1000, sides: 500, radius: 1.0 }.write_obj(&path("1m.obj"))?;
    Torus { segments: 3125, sides: 1600, radius: 1.0 }.write_obj(&path("10m.obj"))?;
    write_rings_as_gltf(&path("10k.gltf"), 10_000)?;
    write_rings_as_scene(&path("10k.ron"), 10_000, 10_000)?;
    write_rings_as_scene(&path("100k.ron"), 100_000, 100_000)?;
    write_rings_as_scene(&path("1k.ron"), 1000, 1000)?;
    write_rings_as_scene(&path("1k_of_100k.ron"), 100_000, 1000)?;

    let torus = hotset(&path("1m.obj"), 4.0);
    let rings = hotset(&path("10k.ron"), 125.0);
    compare("1 and 10 million triangles", torus, hotset(&path("10m.obj"), 4.0));
    compare("10,000 and 100,000 placements", rings, hotset(&path("100k.ron"), 390.0));
    compare(
        "1,000 placements alone, and as the 1% in view",
        hotset(&path("1k.ron"), 40.0),
        hotset(&path("1k_of_100k.ron"), 40.0),
    );
    measure_instances_and_splats(folder.path())?;

    let Some(python) = std::env::var_os("F3D_PYTHON") else {
        println!("F3D_PYTHON is not set, so F3D is left out");
        return Ok(());
    };
    let f3d = |file: &str, distance: &str| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/f3d_frames.py");
        measure(Command::new(&python).arg(script).arg(path(file)).arg(distance))
    };
    compare("1 million triangles: hotset and F3D", torus, f3d("1m.obj", "4"));
    compare("10,000 placements: hotset and F3D", rings, f3d("10k.gltf", "125"));
    Ok(())
}
