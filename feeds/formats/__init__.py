"""Bytes to Reports, one file a format."""
