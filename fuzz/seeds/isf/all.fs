/*{
  "ISFVSN": "2",
  "INPUTS": [
    {"NAME": "inputImage", "TYPE": "image"}, {"NAME": "level", "TYPE": "float", "MIN": 0, "MAX": 2, "DEFAULT": 1},
    {"NAME": "mode", "TYPE": "long", "VALUES": [0, 2], "LABELS": ["a", "b"]}, {"NAME": "on", "TYPE": "event"},
    {"NAME": "at", "TYPE": "point2D", "DEFAULT": [1, 2]}, {"NAME": "tint", "TYPE": "color"}, {"NAME": "s", "TYPE": "audio"}
  ],
  "IMPORTED": {"grain": {"PATH": "grain.png"}},
  "PASSES": [{"TARGET": "small", "WIDTH": "max(1, $WIDTH * $level)", "HEIGHT": 4, "FLOAT": true, "PERSISTENT": true}, {}]
}*/
void main() { gl_FragColor = IMG_THIS_PIXEL(small); }
