"""The window, camera control and panels."""
