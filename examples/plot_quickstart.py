"""
Quick start
===========

Train on rendered heads and predict the pose of people the model has never seen. No
data and no network are needed.
"""

import matplotlib.pyplot as plt

from skpose import make_pose_pipeline
from skpose.datasets import make_heads
from skpose.metrics import mean_angle_error
from skpose.plot import plot_poses

heads = make_heads(24, poses=40, size=(96, 96), color=True, random_state=0)
test = heads.subjects >= 18

model = make_pose_pipeline().fit(heads.images[~test], heads.angles[~test])
angles, bounds = model.predict(heads.images[test], return_interval=True)

truth = heads.angles[test]
yaw_error, pitch_error = mean_angle_error(truth, angles)
covered = (bounds[..., 0] <= truth) & (truth <= bounds[..., 1])
print("Held-out error on rendered heads (synthetic):")
print(f"  yaw {yaw_error:.1f} degrees, pitch {pitch_error:.1f} degrees")
print(f"  the 90 % intervals hold {covered.mean():.0%} of the true angles")

artists = plot_poses(heads.images[test][::20], angles[::20], n_columns=6)
artists.ax.set_title("Predicted yaw and pitch of unseen people (synthetic)")
artists.figure.savefig("quickstart.png", dpi=100)
print("Saved quickstart.png")
plt.show()
