"""Angles and rotations, and the conventions of other tools.

Angles are degrees, in columns ``(yaw, pitch)`` or ``(yaw, pitch, roll)``. A table, or a
row of one, goes by those names instead. A rotation takes a frontal head to the posed
one, with x to the image's right, y down and z away from the camera. NaN, which stands
for a missing face or an angle that a model does not give, passes through.
"""

from skpose.angles._rotations import convert, from_rotation, relative_to, to_rotation

__all__ = ["convert", "from_rotation", "relative_to", "to_rotation"]
