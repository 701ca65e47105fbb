"""Measures F3D, with its default look, as `hotset bench --json` measures hotset.

Usage: f3d_frames.py FILE DISTANCE
"""

import importlib
import json
import statistics
import sys
import time
from typing import Any


def milliseconds_to_draw(window: Any) -> float:
    started = time.perf_counter()
    window.render_to_image()
    return (time.perf_counter() - started) * 1000


def main(path: str, distance: float) -> None:
    # Imported by name, so that the type checker does not need the package.
    f3d = importlib.import_module("f3d")
    f3d.Log.set_verbose_level(f3d.Log.ERROR)
    started = time.perf_counter()
    engine = f3d.Engine.create_egl()
    engine.scene.add(path)
    window = engine.window
    window.size = (1280, 720)
    window.camera.view_angle = 45
    window.camera.position = (0, 0, distance)
    window.camera.focal_point = (0, 0, 0)
    load = (time.perf_counter() - started) * 1000 + milliseconds_to_draw(window)
    frames: list[float] = []
    while len(frames) < 7:
        window.camera.azimuth(0.11)
        frames.append(milliseconds_to_draw(window))
    print(json.dumps({"load_ms": load, "frame_ms": {"median": statistics.median(frames)}}))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
