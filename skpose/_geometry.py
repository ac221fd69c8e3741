"""The sign convention of the angles, as a rotation."""

import numpy as np

from skpose._typing import Array


def head_rotation(yaw: float, pitch: float) -> Array:
    """Return the 3 x 3 rotation from a frontal head to one at these angles, in degrees.

    x points to the image's right, y up, and z at the camera. Positive yaw takes the
    nose, which is z, to the left; positive pitch takes it up.
    """
    cos_yaw, cos_pitch = np.cos(np.radians([yaw, pitch]))
    sin_yaw, sin_pitch = np.sin(np.radians([yaw, pitch]))
    turn = np.array([[cos_yaw, 0, -sin_yaw], [0, 1, 0], [sin_yaw, 0, cos_yaw]])
    nod = np.array([[1, 0, 0], [0, cos_pitch, sin_pitch], [0, -sin_pitch, cos_pitch]])
    return turn @ nod
