"""The incremental occluder builder and its cache. No OpenGL."""
