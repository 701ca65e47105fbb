//! How time and memory grow with the scene, and how hotset does beside F3D. Linux only.
//!
//! The comparison runs when `F3D_PYTHON` names a Python that has the `f3d` package.

use std::f32::consts::TAU;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use glam::{Quat, Vec3};
use serde_json::json;

/// With `2 * around * across` triangles, and `2.8 * radius` wide.
struct Torus {
    around: usize,
    across: usize,
    radius: f32,
}

const RING: Torus = Torus { around: 8, across: 6, radius: 0.3 };

impl Torus {
    /// Position, normal and UV.
    fn vertices(&self) -> impl Iterator<Item = (Vec3, Vec3, [f32; 2])> {
        (0..self.around * self.across).map(|index| {
            let (u, v) =
                ((index / self.across) as f32 / self.around as f32, (index % self.across) as f32 / self.across as f32);
            let turn = Quat::from_rotation_z(u * TAU);
            let normal = turn * Quat::from_rotation_y(-v * TAU) * Vec3::X;
            ((turn * Vec3::X + normal * 0.4) * self.radius, normal, [u, v])
        })
    }

    fn triangles(&self) -> impl Iterator<Item = [u32; 3]> {
        (0..self.around * self.across).flat_map(|index| {
            let at = |step: usize, turn: usize| {
                ((index / self.across + step) % self.around * self.across + (index + turn) % self.across) as u32
            };
            [[at(0, 0), at(1, 0), at(1, 1)], [at(0, 0), at(1, 1), at(0, 1)]]
        })
    }

    fn write_obj(&self, path: &Path) -> std::io::Result<()> {
        let mut file = BufWriter::new(File::create(path)?);
        for (Vec3 { x, y, z }, normal, [u, v]) in self.vertices() {
            writeln!(
                file,
                "v {x:.6} {y:.6} {z:.6}\nvt {u:.6} {v:.6}\nvn {:.6} {:.6} {:.6}",
                normal.x, normal.y, normal.z
            )?;
        }
        for [a, b, c] in self.triangles().map(|corners| corners.map(|index| index + 1)) {
            writeln!(file, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}")?;
        }
        // Or the disk would still be busy with it during the measurement.
        file.into_inner()?.sync_all()
    }
}

/// The first `near` lie in a square around the origin, and the rest far to the side.
fn crowd(count: usize, near: usize) -> impl Iterator<Item = [f32; 2]> {
    let side = (near as f64).sqrt().ceil() as usize;
    (0..count).map(move |at| {
        [(at % side) as f32 + if at < near { 0.0 } else { 1e3 }, (at / side) as f32]
            .map(|value| value - side as f32 / 2.0)
    })
}

fn write_crowd(path: &Path, count: usize, near: usize) -> std::io::Result<()> {
    let placements: String =
        crowd(count, near).map(|[x, y]| format!("(model: \"ring.obj\", position: ({x}, {y}, 0)),\n")).collect();
    std::fs::write(path, format!("(models: [\n{placements}])"))
}

/// The same crowd in a format that F3D reads.
fn write_crowd_as_gltf(path: &Path, count: usize) -> std::io::Result<()> {
    let vertices: Vec<[Vec3; 2]> = RING.vertices().map(|(position, normal, _)| [position, normal]).collect();
    let triangles: Vec<[u32; 3]> = RING.triangles().collect();
    let (first, second): (&[u8], &[u8]) = (bytemuck::cast_slice(&vertices), bytemuck::cast_slice(&triangles));
    std::fs::write(path.with_file_name("ring.bin"), [first, second].concat())?;
    let vectors = |offset: usize| json!({"bufferView": 0, "byteOffset": offset, "componentType": 5126, "type": "VEC3", "count": vertices.len()});
    let document = json!({
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "ring.bin", "byteLength": first.len() + second.len()}],
        "bufferViews": [{"buffer": 0, "byteLength": first.len(), "byteStride": 24}, {"buffer": 0, "byteOffset": first.len(), "byteLength": second.len()}],
        "accessors": [vectors(0), vectors(12), {"bufferView": 1, "componentType": 5125, "type": "SCALAR", "count": 3 * triangles.len()}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1}, "indices": 2}]}],
        "nodes": crowd(count, count).map(|[x, y]| json!({"mesh": 0, "translation": [x, y, 0]})).collect::<Vec<_>>(),
        "scenes": [{"nodes": (0..count).collect::<Vec<_>>()}],
        "scene": 0,
    });
    std::fs::write(path, document.to_string())
}

/// Milliseconds to the first picture and for a frame, and peak MiB: each the median of three runs.
fn measure(command: &mut Command) -> [f64; 3] {
    let runs = [(); 3].map(|()| measure_once(command));
    std::array::from_fn(|figure| {
        let mut values = runs.map(|run| run[figure]);
        values.sort_by(f64::total_cmp);
        values[1]
    })
}

fn measure_once(command: &mut Command) -> [f64; 3] {
    let mut child = command.stdout(Stdio::piped()).spawn().expect("the program starts");
    let mut peak = 0.0;
    while child.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kibibytes = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<f64>().ok());
        peak = kibibytes.map_or(peak, |kibibytes| kibibytes / 1024.0);
        std::thread::sleep(Duration::from_millis(5));
    }
    let result: serde_json::Value =
        serde_json::from_slice(&child.wait_with_output().unwrap().stdout).expect("it prints JSON");
    [result["load_ms"].as_f64().unwrap(), result["frame_ms"]["median"].as_f64().unwrap(), peak]
}

fn hotset(file: &Path, distance: f32) -> [f64; 3] {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hotset"));
    command.arg("bench").arg(file).args([
        "--frames",
        "7",
        "--json",
        "--msaa",
        "0",
        "--look-at",
        "0,0,0",
        "--eye",
        &format!("0,0,{distance}"),
    ]);
    measure(&mut command)
}

/// hotset's own share of a frame, apart from the driver's.
fn own_cpu(title: &str, file: &Path) {
    let arguments = ["--frames", "9", "--json", "--msaa", "0"];
    let output = Command::new(env!("CARGO_BIN_EXE_hotset")).arg("bench").arg(file).args(arguments).output().unwrap();
    let result: serde_json::Value = serde_json::from_slice(&output.stdout).expect("it prints JSON");
    let [own, frame, load] =
        [&result["cpu_ms"], &result["frame_ms"]["median"], &result["load_ms"]].map(|ms| ms.as_f64().unwrap());
    println!("{title:42}{own:6.1} ms of {frame:5.0}, {} draws; first picture in {load:.0} ms", result["draw_calls"]);
}

/// On the surface of a torus, in the `.splat` format.
fn write_splats(path: &Path) -> std::io::Result<()> {
    let splat = |(position, normal, _): (Vec3, Vec3, _)| {
        let [red, green, blue] = normal.to_array().map(|along| (along * 127.0 + 128.0) as u8);
        [bytemuck::bytes_of(&[position, Vec3::splat(0.003)]), &[red, green, blue, 200, 255, 128, 128, 128]].concat()
    };
    std::fs::write(path, Vec::from_iter(Torus { around: 2000, across: 500, radius: 1.0 }.vertices().flat_map(splat)))
}

fn crowds(folder: &Path) -> std::io::Result<()> {
    let cube = "model: \"builtin:cube\"";
    let grid = |[x, z]: [usize; 2]| format!("{cube}, grid: (count: ({x}, 1, {z}), spacing: (2, 2, 2))");
    let coloured = |at: usize| {
        let (x, z) = ((at % 200) as f32, (at / 200) as f32);
        format!("({cube}, position: ({x}, 0, {z}), uniforms: {{\"BaseColor\": ({}, {}, 0.5)}}),", x / 200.0, z / 100.0)
    };
    let spinning =
        |at: usize| format!("({cube}, position: ({}, 0, {}), spin: (0, {}, 0)),", at % 250, at / 250, 10 + at % 97);
    let far_camera = "camera: (position: (1000, 300, 1900), look_at: (1000, 0, 1200))";
    let camera = "camera: (position: (1000, 20, 1000), look_at: (1000, 0, 980))";
    for (title, text) in [
        ("a grid of 1,000,000, seen from close above", format!("({camera}, models: [({})])", grid([1000, 1000]))),
        ("the same, half in view", format!("({far_camera}, models: [({})])", grid([1000, 1000]))),
        ("the same, all in view", format!("(models: [({})])", grid([1000, 1000]))),
        ("50,000 that spin", format!("(models: [(spin: (0, 40, 0), {})])", grid([250, 200]))),
        (
            "50,000 that spin at their own speeds",
            format!("(models: [{}])", String::from_iter((0..50_000).map(spinning))),
        ),
        ("20,000 with a colour each", format!("(models: [{}])", String::from_iter((0..20_000).map(coloured)))),
    ] {
        std::fs::write(folder.join("crowd.ron"), text)?;
        own_cpu(title, &folder.join("crowd.ron"));
    }
    write_splats(&folder.join("1m.splat"))?;
    own_cpu("1,000,000 splats, sorted for each frame", &folder.join("1m.splat"));
    Ok(())
}

fn compare(title: &str, first: [f64; 3], second: [f64; 3]) {
    println!("{title}");
    for (at, label) in ["first picture, ms", "frame, ms", "peak memory, MiB"].into_iter().enumerate() {
        println!("  {label:20}{:9.0}{:9.0}{:8.2} times", first[at], second[at], second[at] / first[at]);
    }
}

fn main() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name);
    RING.write_obj(&path("ring.obj"))?;
    write_crowd_as_gltf(&path("10k.gltf"), 10_000)?;
    Torus { around: 1000, across: 500, radius: 1.0 }.write_obj(&path("1m.obj"))?;
    Torus { around: 3125, across: 1600, radius: 1.0 }.write_obj(&path("10m.obj"))?;
    for (name, count, near) in
        [("10k", 10_000, 10_000), ("100k", 100_000, 100_000), ("1k", 1000, 1000), ("1k_of_100k", 100_000, 1000)]
    {
        write_crowd(&path(&format!("{name}.ron")), count, near)?;
    }

    let (torus, crowd) = (hotset(&path("1m.obj"), 4.0), hotset(&path("10k.ron"), 125.0));
    compare("1 and 10 million triangles", torus, hotset(&path("10m.obj"), 4.0));
    compare("10,000 and 100,000 placements", crowd, hotset(&path("100k.ron"), 390.0));
    compare(
        "1,000 placements alone, and as the 1% in view",
        hotset(&path("1k.ron"), 40.0),
        hotset(&path("1k_of_100k.ron"), 40.0),
    );

    crowds(folder.path())?;

    let Some(python) = std::env::var_os("F3D_PYTHON") else {
        return writeln!(std::io::stdout(), "F3D_PYTHON is not set, so F3D is left out");
    };
    let f3d = |file: &str, distance: &str| {
        measure(
            Command::new(&python)
                .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/f3d_frames.py"))
                .arg(path(file))
                .arg(distance),
        )
    };
    compare("1 million triangles: hotset and F3D", torus, f3d("1m.obj", "4"));
    compare("10,000 placements: hotset and F3D", crowd, f3d("10k.gltf", "125"));
    Ok(())
}
