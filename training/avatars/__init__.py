"""Read, pose and draw the VALID avatars (Do et al., 2023)."""
