"""All reading and writing of files: Pillow for pictures, and PyAV for videos.

PyAV is slow to import, so the modules that use it are imported when a video is met.
"""
