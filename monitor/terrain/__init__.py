"""The ellipsoid, height sources and the quadtree. No OpenGL."""
