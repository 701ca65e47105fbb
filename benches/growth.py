"""How CPU time and memory grow with each count that a user controls. Linux and macOS only.

Usage: growth.py HOTSET [NAME..]

Each project is made at two sizes, ten times apart, and drawn once at 64x64. It fails if either factor is over 12.
"""

import base64
import json
import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

MAX_GROWTH = 12
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
MAIN = "out vec4 colour;\nvoid main() { colour = vec4(1); }\n"
CUBE = 'model: "builtin:cube"'

# The contents of a project's files, keyed by name. The first file is the one that is opened.
Files = dict[str, str | bytes]


def numbered(count: int, pattern: str) -> str:
    """Repeats a pattern, with `$` replaced by 0, 1, 2 and so on."""
    return "".join(pattern.replace("$", str(number)) for number in range(count))


def scene(placements: str, more: str = "") -> Files:
    return {"scene.ron": f"(models: [\n{placements}], {more})"}


def placed(count: int, fields: str) -> Files:
    """Makes a scene with a row of placements that have these fields."""
    return scene(numbered(count, f"(position: ($, 0, 0), {fields}),\n"))


def numbered_files(count: int, name: str, content: str) -> Files:
    """Makes files in whose names and contents `$` is replaced by 0, 1, 2 and so on."""
    return {name.replace("$", str(number)): content.replace("$", str(number)) for number in range(count)}


def gltf(nodes: int, clips: int = 0) -> str:
    data = struct.pack("<12f", 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 2)
    floats = {"bufferView": 0, "componentType": 5126, "count": 3}
    clip = {"samplers": [{"input": 1, "output": 0}], "channels": [{"sampler": 0, "target": {"node": 0, "path": "scale"}}]}
    return json.dumps({
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": 48, "uri": "data:;base64," + base64.b64encode(data).decode()}],
        "bufferViews": [{"buffer": 0, "byteLength": 48}],
        "accessors": [{**floats, "type": "VEC3"}, {**floats, "type": "SCALAR", "byteOffset": 36}],
        "materials": [{"name": f"m{index}"} for index in range(nodes)],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": index}]} for index in range(nodes)],
        "nodes": [{"mesh": index, "name": f"n{index}"} for index in range(nodes)],
        "scenes": [{"nodes": list(range(nodes))}],
        "animations": [{**clip, "name": f"c{index}"} for index in range(clips)],
    })


def textures(count: int) -> Files:
    # The smallest TGA: one pixel.
    header = struct.pack("<BBB9xHHBB", 0, 0, 2, 1, 1, 24, 0)
    images: Files = {f"{index}.tga": header + index.to_bytes(3, "little") for index in range(count)}
    return objects(count) | {"a.mtl": numbered(count, "newmtl m$\nmap_Kd $.tga\n")} | images


def objects(count: int) -> Files:
    faces = numbered(count, "o o$\nusemtl m$\nf 1/1 2/1 3/1\n")
    return {"a.obj": f"mtllib a.mtl\nvt 0 0\n{TRIANGLE}{faces}", "a.mtl": numbered(count, "newmtl m$\nKd 0.$ 0 0\n")}


def splats(count: int) -> Files:
    record = struct.Struct("<6f8B")
    places = ((index % 100, index // 100 % 100, index // 10_000) for index in range(count))
    return {"a.splat": b"".join(record.pack(*place, 0.1, 0.1, 0.1, 200, 99, 9, 255, 255, 128, 128, 128) for place in places)}


def passes(count: int) -> Files:
    targets = numbered(count, '"T$": (size: (4, 4)),')
    steps = numbered(count, '(shader: "a.frag", to: ["T$"]),\n')
    return scene("", f'targets: {{{targets}}}, passes: [{steps} (shader: "a.frag")]') | {"a.frag": MAIN}


def usd(prims: str) -> Files:
    return {"a.usda": f'#usda 1.0\ndef Xform "root" {{\n{prims}}}\n'}


CASES: dict[str, tuple[int, Callable[[int], Files]]] = {
    "placements": (20_000, lambda n: placed(n, CUBE)),
    "grid cells": (50_000, lambda n: scene(f"({CUBE}, grid: (count: ({n}, 1, 1), spacing: (2, 0, 0)))")),
    "colours": (10_000, lambda n: placed(n, CUBE + ', uniforms: {"BaseColor": (0.$, 0, 0)}')),
    "sets of uniforms": (2000, lambda n: placed(n, CUBE + ', uniforms: {"Roughness": 0.$}')),
    "wrong uniforms": (2000, lambda n: placed(n, CUBE + ', uniforms: {"Wrong$": 1}')),
    "wrong clips": (1000, lambda n: placed(n, 'model: "a.gltf", animation: "d$"') | {"a.gltf": gltf(1, n)}),
    "played clips": (1000, lambda n: placed(n, 'model: "a.gltf", animation: "c$"') | {"a.gltf": gltf(1, n)}),
    "lights": (2000, lambda n: scene(f"({CUBE})", f"lights: [{numbered(n, 'Point(position: ($, 1, 0)),')}]")),
    "views": (2000, lambda n: scene(f"({CUBE})", "views: {" + numbered(n, '"v$": (position: ($, 1, 2)),') + "}")),
    "passes": (100, passes),
    "scene files": (1000, lambda n: placed(n, 'model: "$.ron"') | numbered_files(n, "$.ron", f"(models: [({CUBE})])")),
    "model files": (1000, lambda n: placed(n, 'model: "$.model"') | numbered_files(n, "$.model", "m builtin:cube\n")),
    "meshes in folders": (1000, lambda n: placed(n, 'model: "$/a.obj"') | numbered_files(n, "$/a.obj", TRIANGLE)),
    "missing files": (1000, lambda n: placed(n, 'model: "gone$.model"') | numbered_files(n, "here$.model", "")),
    "models of one node": (
        1000,
        lambda n: placed(n, 'model: "$.model"') | numbered_files(n, "$.model", "m a.gltf n$\n") | {"a.gltf": gltf(n)},
    ),
    "includes": (1000, lambda n: {"a.frag": numbered(n, '#include "$.glsl"\n') + MAIN} | numbered_files(n, "$.glsl", "// $\n")),
    "declarations": (1000, lambda n: {"a.frag": numbered(n, "uniform float u$ = 1.0;\n") + MAIN}),
    "glTF nodes": (1000, lambda n: {"a.gltf": gltf(n)}),
    "OBJ materials": (1000, objects),
    "textures": (500, textures),
    "USD prims": (1000, lambda n: usd(numbered(n, 'def Cube "c$" {}\n'))),
    "USD layers": (
        100,
        lambda n: usd(numbered(n, 'def "c$" (references = @$.usda@</c>) {}\n'))
        | numbered_files(n, "$.usda", '#usda 1.0\ndef Cube "c" {}\n'),
    ),
    "splats": (100_000, splats),
}


def cost(program: str, files: Files) -> tuple[float, float]:
    """Returns the CPU seconds and the peak memory that hotset takes to draw a project once."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            path = Path(folder, name)
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        command = [program, "bench", str(Path(folder, next(iter(files)))), "--frames", "1", "--size", "64x64"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            assert process.stdout and b"drawn" in process.stdout.read(), "it drew nothing"
            usage = os.wait4(process.pid, 0)[2]
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def main(program: str, names: Iterable[str]) -> bool:
    is_linear = True
    for name in names:
        count, make = CASES[name]
        # The first run fills the driver's cache of programs.
        _, small, large = (cost(program, make(size)) for size in (count, count, 10 * count))
        time, memory = (after / before for before, after in zip(small, large, strict=True))
        is_linear &= max(time, memory) <= MAX_GROWTH
        print(f"{name:20}{10 * count:>10,}{large[0]:7.2f} s   time {time:5.1f}   memory {memory:4.1f}", flush=True)
    return is_linear


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1], sys.argv[2:] or CASES))
