"""Usage: python -m benchmarks.stations [STATIONS]

The CPU and memory of 1,000 three-component accelerometers at 100 Hz, beside the same peaks through ObsPy.

Each side starts from the bytes of 512-byte Steim-2 records, in the order of their ends, and ours ends with its warnings
and summaries. The stations lie on a grid 10 km apart. ObsPy's side reads each record with `obspy.read` and appends it
to `RtTrace`s for PGA and PGV alone, with no filter, intensity, health or warning. It is timed on a twentieth of the
stations, since it could not keep up with all, and its cost is for each record.
"""

import io
import os
import sys
import time
from collections.abc import Iterator

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import obspy
from obspy.realtime import RtTrace

from feeds.report import Report
from feeds.waveforms import Decoder
from monitor.clock import ReplayClock
from monitor.heap import trim_heap
from monitor.stations.network import Network
from monitor.stations.playback import play
from tests.support.ground_motion import GAIN, START, at_rest, counts_of, inventory_of, shaken
from tests.support.memory import resident_mb
from tests.support.miniseed import records

MINUTE_S, KINDS = 60, 40
CASES = {
    "at rest, full records": (False, False, 8),
    "all shaking, full records": (True, False, 8),
    "all shaking, a record a second": (True, True, 3),
}
"""Each says whether the stations shake, whether they send every second, and for how many minutes it runs."""


def minute_of_records(count: int, minute: int, shaking: bool, each_second: bool) -> list[bytes]:
    """Make one minute's records. A few stations' are encoded, and the others get copies under their own codes."""
    decoder, timed = Decoder(), []
    for kind in range(min(KINDS, count)):
        seed = KINDS * minute + kind
        motion = (
            shaken(40 + 10 * kind, 6 + kind / 10, 60, seed=seed, lasting_s=48) if shaking else at_rest(60, seed=seed)
        )
        for letter, counts in zip("ZNE", counts_of(motion), strict=True):
            cuts = np.r_[0, np.arange(1 + 2 * kind, 6000, 100 if each_second else 6000), 6000]
            cuts = cuts if each_second else cuts[[0, -1]]
            for first, last in zip(cuts, cuts[1:], strict=False):  # noqa: RUF007
                start = START + MINUTE_S * minute + first / 100
                for record in records("XX.S0000", f"HN{letter}", start, counts[first:last]):
                    end, copies = decoder.decode(record).end, range(kind, count, KINDS)
                    timed += [(end, record[:8] + b"S%04d" % number + record[13:]) for number in copies]
    return [record for _, record in sorted(timed, key=lambda pair: pair[0])]


def ours(count: int, shaking: bool, each_second: bool, minutes: int) -> tuple[float, float, list[float], int, dict]:
    """Return the CPU seconds for a second of data and for a record, the memory each minute, the warnings and peaks."""
    places = {f"XX.S{number:04}": (number % 32 * 0.09, number // 32 * 0.09) for number in range(count)}
    clock, decoder = ReplayClock(START, speed=0), Decoder()
    network = Network(inventory_of(places), clock)
    cpu_s, memory, total, first_peaks = 0.0, [], 0, {}

    def packets() -> Iterator:
        nonlocal cpu_s, total
        for minute in range(minutes):
            data = minute_of_records(count, minute, shaking, each_second)
            began = time.process_time()
            yield from map(decoder.decode, data)
            cpu_s, total = cpu_s + time.process_time() - began, total + len(data)
            del data
            trim_heap()  # The records of past minutes were the benchmark's, and must not count.
            memory.append(resident_mb())
            if not minute:
                network.advance()
                first_peaks.update(network.largest())

    warnings = sum(isinstance(result, Report) for result in play(packets(), network, clock))
    return cpu_s / (minutes * MINUTE_S), cpu_s / total, memory, warnings, first_peaks


def theirs(count: int, shaking: bool, each_second: bool) -> tuple[float, dict[str, float]]:
    """Return the CPU seconds for a record, and each station's PGA."""
    data, chains, pga, pgv = minute_of_records(count, 0, shaking, each_second), {}, {}, {}
    obspy.read(io.BytesIO(data[0]), format="MSEED")
    began = time.process_time()
    for record in data:
        (trace,) = obspy.read(io.BytesIO(record), format="MSEED")
        trace.data = trace.data.astype(float)
        if trace.id not in chains:
            chains[trace.id] = acceleration, velocity = RtTrace(max_length=10), RtTrace(max_length=10)
            acceleration.register_rt_process("offset", offset=-trace.data.mean())
            acceleration.register_rt_process("scale", factor=100 / GAIN)
            velocity.register_rt_process("integrate")
        scaled = chains[trace.id][0].append(trace, gap_overlap_check=False)
        integrated = chains[trace.id][1].append(scaled, gap_overlap_check=False)
        if not trace.id.endswith("Z"):
            for peaks, one in ((pga, scaled), (pgv, integrated)):
                peaks[name] = max(peaks.get(name := trace.id[:8], 0), np.abs(one.data).max())
    return (time.process_time() - began) / len(data), pga


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    for case, (shaking, each_second, minutes) in CASES.items():
        cores, record_s, memory, warnings, peaks = ours(count, shaking, each_second, minutes)
        their_record_s, pga = theirs(max(1, count // 20), shaking, each_second)
        worst = max(abs(peaks[name].pga_cms2 - value) for name, value in pga.items())
        print(f"{case}: {cores:.2f} of a core for {cores / record_s:,.0f} records a second; {warnings} warnings")
        print(f"  a record: {1e6 * record_s:.0f} µs, and ObsPy {1e6 * their_record_s:.0f} µs", end="")
        print(f", {their_record_s / record_s:.0f} times as much; PGA differs by at most {worst:.2f} cm/s²")
        print("  MB after each minute:", *(f"{one:.0f}" for one in memory), flush=True)


if __name__ == "__main__":
    main()
