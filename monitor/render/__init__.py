"""The only package that draws with OpenGL."""
