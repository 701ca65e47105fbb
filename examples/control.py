#!/usr/bin/env python3
"""Steers hotset through --control: adds a ring of balls to a scene and takes a picture.

Usage: control.py HOTSET SCENE OUT.png
"""

import colorsys
import json
import math
import subprocess
import sys
from typing import Any


class Viewer:
    def __init__(self, program: str, scene: str) -> None:
        command = [program, scene, "--control", "--size", "640x360"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(self, command: str, **fields: Any) -> dict[str, Any]:
        """Sends a command and returns its reply. Events that come in between are printed."""
        assert self.process.stdin and self.process.stdout
        print(json.dumps({"command": command, **fields}), file=self.process.stdin, flush=True)
        for line in self.process.stdout:
            message: dict[str, Any] = json.loads(line)
            if "event" in message:
                print(message)
            elif message["ok"]:
                return message
            else:
                raise RuntimeError(message["error"])
        raise RuntimeError("the viewer has closed")


def main(program: str, scene: str, picture: str) -> None:
    viewer = Viewer(program, scene)
    for step in range(12):
        angle = step / 12 * math.tau
        ball = viewer.ask("load", model="builtin:sphere", position=[3 * math.cos(angle), 0, 3 * math.sin(angle)])
        viewer.ask("update", id=ball["id"], uniforms={"BaseColor": colorsys.hsv_to_rgb(step / 12, 0.7, 0.9)})
    viewer.ask("set_camera", position=[0, 4, 8], look_at=[0, 0, 0])
    viewer.ask("screenshot", path=picture)
    viewer.ask("quit")
    viewer.process.wait()


if __name__ == "__main__":
    if len(sys.argv) != 4:
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
