"""Measure this process's memory."""

import mmap
from pathlib import Path


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 1e6
