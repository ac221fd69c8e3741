"""Draw a figure in colour, with OpenGL and no display."""

from functools import cache
from typing import Any

import cv2
import moderngl
import numpy as np

from skpose._utils._typing import Array, Size
from training.avatars import wig
from training.avatars.figure import Figure, Posture

_SUPERSAMPLING = 2
_NEAR, _FAR = 0.1, 10.0
# The blue, green and red of a brown wig, over its grey.
_HAIR_COLOR = (0.8, 0.97, 1.23)
_VERTEX_SHADER = """
#version 330
uniform mat4 to_camera, to_screen;
in vec3 point, normal;
in vec2 uv;
in vec2 scalp_and_head;
out vec3 facing;
out vec4 place;
void main() {
    facing = mat3(to_camera) * normal;
    place = vec4(uv, scalp_and_head);
    gl_Position = to_screen * to_camera * vec4(point, 1);
}
"""
_FRAGMENT_SHADER = """
#version 330
uniform sampler2D colors;
uniform vec3 lamp, sky;
uniform float ambient, shine, bleach, gain;
in vec3 facing;
in vec4 place;
out vec4 color_and_part;
void main() {
    vec3 n = normalize(facing);
    vec3 albedo = gain * texture(colors, place.xy).rgb;
    float is_dark = smoothstep(0.35, 0.1, dot(albedo, vec3(1.0 / 3)));
    albedo += place.z * bleach * (0.15 + 2 * albedo) * is_dark;
    float light = ambient * (1 + dot(n, sky)) + (1 - ambient) * max(dot(n, lamp), 0);
    float gloss = pow(max(dot(n, normalize(lamp + vec3(0, 0, -1))), 0), 24);
    vec3 color = 0.85 * albedo * pow(light, 0.7) + shine * gloss;
    color_and_part = vec4(color, 0.5 + 0.5 * place.w);
}
"""


class Studio:
    """Holds one figure in one posture, to be drawn from any number of sides."""

    def __init__(self) -> None:
        self._gl = moderngl.create_context(standalone=True, backend="egl")
        self._gl.gc_mode = "auto"
        self._gl.enable(moderngl.DEPTH_TEST)
        self._program = self._gl.program(_VERTEX_SHADER, _FRAGMENT_SHADER)
        self._canvas = cache(lambda size: self._gl.simple_framebuffer(size))
        noise = np.random.default_rng(0).uniform(0, 255, (8, 256))
        strands = cv2.GaussianBlur(noise, (3, 1), 0)[..., None] * _HAIR_COLOR
        self._strands = self._texture(strands.clip(0, 255))

    def dress(self, figure: Figure) -> None:
        """Take another figure."""
        self._figure, self._skin = figure, self._texture(figure.colors)
        _, down, back = (figure.points - figure.eyes).T
        is_scalp = figure.is_head & ((down < -0.04) | (back > 0.075))
        self._regions = np.column_stack([is_scalp, figure.is_head])

    def pose(
        self, posture: Posture, wig_rng: np.random.Generator | None = None
    ) -> None:
        """Take another posture, with a random wig if there is a generator."""
        figure = self._figure
        columns = posture.points, posture.normals, figure.uv, self._regions
        self._meshes = [(self._mesh(columns, figure.triangles), self._skin, 1.0)]
        if wig_rng:
            columns = wig.random_wig(figure.eyes, posture.head, wig_rng)
            regions = np.tile([0, 1], (len(columns[0]), 1))
            mesh = self._mesh((*columns, regions), wig.TRIANGLES)
            gain = np.exp(wig_rng.uniform(-2.3, 0.4))
            self._meshes.append((mesh, self._strands, gain))

    def draw(
        self, to_camera: Array, focal: float, size: Size, rng: np.random.Generator
    ) -> tuple[Array, Array, Array]:
        """Return the figure in BGR under random light, its cover, and its head's."""
        height, width = size
        to_screen = np.diag([2 * focal / width, 2 * focal / height, 0, 0])
        to_screen[2, 2:] = np.array([_FAR + _NEAR, -2 * _FAR * _NEAR]) / (_FAR - _NEAR)
        to_screen[3, 2] = 1
        lamp = rng.normal((0, -0.4, -0.7), 0.6)
        uniforms = {
            "to_camera": to_camera.T.ravel(),
            "to_screen": to_screen.T.ravel(),
            "lamp": lamp / np.linalg.norm(lamp),
            "sky": rng.normal((0, -0.3, -0.15), 0.2).clip(-0.55, 0.55),
            "ambient": rng.uniform(0.15, 0.9),
            "shine": rng.uniform(0, 0.45) ** 2,
            "bleach": rng.uniform(0, 1.2) * (rng.uniform() < 0.3),
        }
        for name, value in uniforms.items():
            self._program[name].write(np.float32(value).tobytes())
        canvas = self._canvas((_SUPERSAMPLING * width, _SUPERSAMPLING * height))
        canvas.use()
        canvas.clear()
        for mesh, texture, gain in self._meshes:
            self._program["gain"].value = gain
            texture.use()
            mesh.render()
        pixels = np.frombuffer(canvas.read(components=4), np.uint8)
        pixels = pixels.reshape(*canvas.size[::-1], 4)
        part = cv2.extractChannel(pixels, 3)
        bgr, cover, head = (
            cv2.resize(layer, (width, height))
            for layer in (
                cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR),
                cv2.compare(part, 0, cv2.CMP_GT),
                cv2.compare(part, 191, cv2.CMP_GT),
            )
        )
        return cv2.divide(bgr, cv2.merge([cover] * 3), scale=255), cover, head

    def _texture(self, bgr: Array) -> Any:
        texture = self._gl.texture(bgr.shape[1::-1], 3, bgr.astype(np.uint8).tobytes())
        texture.build_mipmaps()
        return texture

    def _mesh(self, columns: tuple[Array, ...], triangles: Array) -> Any:
        vertices = self._gl.buffer(np.column_stack(columns).astype(np.float32))
        layout = vertices, "3f 3f 2f 2f", "point", "normal", "uv", "scalp_and_head"
        return self._gl.vertex_array(
            self._program, [layout], index_buffer=self._gl.buffer(triangles)
        )


@cache
def shared_studio() -> Studio:
    """Return the one studio. A second one's buffers would be freed with the first's."""
    return Studio()
