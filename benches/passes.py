"""Times a chain of passes in hotset beside the same OpenGL calls made bare.

Usage: python benches/passes.py HOTSET, with the package `moderngl` installed.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import moderngl  # type: ignore[import-not-found]

WIDTH, HEIGHT, FRAMES, ROUNDS = 1280, 720, 10, 5
VERTEX = """#version 330 core
out vec2 UV;
void main() {
    UV = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
    gl_Position = vec4(UV * 2.0 - 1.0, 0, 1);
}"""
FRAGMENT = """#version 330 core
in vec2 UV;
out vec4 color;
uniform sampler2D Image;
uniform float Time;
void main() { color = 0.5 * texture(Image, UV) + vec4(UV, sin(Time), 1); }"""


def hotset_frame_ms(program: str, size: tuple[int, int], passes: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.frag").write_text(FRAGMENT)
        Path(folder, "scene.ron").write_text(
            f'(targets: {{"Image": (size: {size})}}, passes: ['
            f'(shader: "a.frag", to: "Image", repeat: {passes}), (shader: "a.frag")])'
        )
        call = [program, "bench", folder, "--json", "--frames", str(FRAMES)]
        output = subprocess.run(call, capture_output=True, check=True).stdout
        return float(json.loads(output)["frame_ms"]["median"])


def bare_frame_ms(size: tuple[int, int], passes: int) -> float:
    context = moderngl.create_standalone_context(backend="egl")
    shader = context.program(vertex_shader=VERTEX, fragment_shader=FRAGMENT)
    triangle = context.vertex_array(shader, [])
    images = [context.texture(size, 4, dtype="f2") for _ in range(2)]
    targets = [context.framebuffer(image) for image in images]
    for image, target in zip(images, targets):
        image.repeat_x = image.repeat_y = False
        target.clear()
    picture = context.framebuffer(context.texture((WIDTH, HEIGHT), 4))
    pixels = bytearray(4 * WIDTH * HEIGHT)
    times = []
    for frame in range(FRAMES + 1):
        started = time.perf_counter()
        shader["Time"].value = frame / 60
        for index in range(passes + 1):
            (picture if index == passes else targets[(index + 1) % 2]).use()
            images[index % 2].use()
            triangle.render(vertices=3)
        picture.read_into(pixels, components=4)
        times.append(1000 * (time.perf_counter() - started))
    context.release()
    return statistics.median(times[1:])


def main() -> None:
    for size, passes in [((WIDTH, HEIGHT), 16), ((64, 64), 1000)]:
        pairs = [
            (hotset_frame_ms(sys.argv[1], size, passes), bare_frame_ms(size, passes))
            for _ in range(ROUNDS)
        ]
        hotset, bare = (statistics.median(times) for times in zip(*pairs))
        print(f"{passes} of {size}: {hotset:.1f} ms, {bare:.1f} bare, {hotset / bare:.2f}")


if __name__ == "__main__":
    main()
