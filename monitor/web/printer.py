"""The process that writes one report. It reads a pickled briefing from standard input, and prints the page."""

import pickle
import sys

from monitor.operating_system import lower_priority

if __name__ == "__main__":
    lower_priority(10)
    from monitor.report.page import page_for

    sys.stdout.buffer.write(page_for(pickle.load(sys.stdin.buffer)))
