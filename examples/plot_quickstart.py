"""
Quick start
===========

Read the pose in a real photo with no training. Then train a model on rendered heads,
and predict for people it has never seen. Nothing is downloaded.
"""

import matplotlib.pyplot as plt
from matplotlib.cbook import get_sample_data

from skpose import HeadPoseEstimator, make_pose_pipeline
from skpose.datasets import load_images, make_heads
from skpose.metrics import mean_angle_error
from skpose.plot import draw_poses, plot_poses

photo = load_images(get_sample_data("grace_hopper.jpg", asfileobj=False)).images[0]
faces = HeadPoseEstimator().predict_faces([photo])
yaw, pitch, roll = faces.angles[0]
print(f"A real photo: yaw {yaw:.0f}, pitch {pitch:.0f}, roll {roll:.0f} degrees")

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

figure, (left, right) = plt.subplots(
    1, 2, figsize=(10, 3.4), width_ratios=(1, 3), layout="constrained"
)
left.imshow(draw_poses(photo, faces))
left.set_title("No training")
left.set_axis_off()
plot_poses(heads.images[test][::20], angles[::20], n_columns=6, ax=right)
right.set_title("Trained on rendered heads, shown new people (synthetic)")
figure.savefig("quickstart.png", dpi=100)
print("Saved quickstart.png")
plt.show()
