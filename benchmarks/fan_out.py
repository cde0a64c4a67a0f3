"""From an agency, through a hub and a broker, to many subscribers over TLS.

    python -m benchmarks.fan_out [SUBSCRIBERS]

The subscribers are lasting QoS 1 sessions, as consoles are, but they store nothing and all share this one process. So
the delays are an upper bound, and the broker's CPU time is the figure to scale.
"""

import asyncio
import json
import logging
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import trustme

from feeds.formats.native import encode
from feeds.transports.broker import connect
from feeds.transports.endpoint import Access, Endpoint, read_endpoint
from tests.support.mosquitto import Mosquitto
from tests.support.network import HubProcess
from tests.support.stores import T0, quake
from tests.support.watching import until

STEADY, EACH_S, BURST = 200, 0.1, 2000


def cpu_s(pid: int) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def memory_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


async def subscribe(endpoint: Endpoint, name: str, ready: set[str], arrivals: list[tuple[float, bytes]]) -> None:
    async with connect(endpoint, name) as broker:
        broker.listen("out/#")
        while True:
            taken = await broker.take()
            arrivals += [(time.time(), one.payload) for one in taken if "/reports/" in one.topic]
            broker.acknowledge(one.packet_id for one in taken)
            ready.add(name)


async def measure(agency: Mosquitto, endpoint: Endpoint, count: int, pids: dict[str, int]) -> None:
    ready, arrivals, tasks = set[str](), list[tuple[float, bytes]](), []

    async def join(prefix: str) -> None:
        for number in range(count):
            tasks.append(asyncio.create_task(subscribe(endpoint, f"{prefix}{number}", ready, arrivals)))
            await until(lambda: len(ready) == len(tasks))

    async def send(first: int, reports: int, each_s: float) -> None:
        async with connect(read_endpoint(agency.url(""), Access())) as broker:
            for number in range(first, first + reports):
                origin = time.time() - T0 - 20 * number
                report = quake(f"net:{number}", origin, magnitude=2.0, updated_time=time.time(), place="x" * 30)
                await broker.send("quakes", [encode(report)])
                await asyncio.sleep(each_s)

    await join("console")
    for name, reports, work in (
        ("steady", STEADY, send(0, STEADY, EACH_S)),
        ("burst", BURST, send(STEADY, BURST, 0)),
        ("catching up", STEADY + BURST, join("late")),
    ):
        arrivals.clear()
        began, before = time.time(), {who: cpu_s(pid) for who, pid in pids.items()}
        await work
        await until(lambda wanted=reports * count: len(arrivals) >= wanted, 600)
        seconds, spent = time.time() - began, {who: cpu_s(pid) - before[who] for who, pid in pids.items()}
        assert len(arrivals) == reports * count
        print(f"{name}: {reports} reports of {len(arrivals[0][1])} bytes to each of {count} in {seconds:.1f} s")
        print(f"  broker's CPU {1e6 * spent['broker'] / len(arrivals):.0f} µs a delivery")
        if name != "catching up":
            delays = [1000 * (at - json.loads(payload)["updated_time"]) for at, payload in arrivals]
            print(f"  hub's CPU {1e3 * spent['hub'] / reports:.2f} ms a report")
            print("  delay: median {:.0f} ms, 99th percentile {:.0f} ms".format(*np.percentile(delays, [50, 99])))
    print(f"the broker's memory peaked at {memory_mb(pids['broker']):.0f} MB")
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)


def main() -> None:
    logging.getLogger("paho").setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        authority, ca_file, pem = trustme.CA(), folder / "ca.pem", folder / "broker.pem"
        authority.cert_pem.write_to_path(ca_file)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
        agency, broker = (Mosquitto(Path(tempfile.mkdtemp(dir=folder))) for _ in range(2))
        broker.settings |= {"certfile": pem, "keyfile": pem}
        for server in agency, broker:
            server.settings["set_tcp_nodelay"] = "true"
            server.start()
            stack.callback(server.stop)
        url, config = broker.url("out", "mqtts"), folder / "hub.toml"
        config.write_text('store.path = "hub.sqlite"\nhub.ca_file = "ca.pem"\nalarms.sound = false\n')
        hub = HubProcess(folder, "hub", "--config", config, "--feed", agency.url("quakes"), "--publish", url)
        stack.callback(hub.stop)
        hub.says("publishing as")
        count, pids = int(sys.argv[1]) if sys.argv[1:] else 50, {"hub": hub.pid, "broker": broker.pid}
        asyncio.run(measure(agency, read_endpoint(url, Access(ca_file=ca_file)), count, pids))


if __name__ == "__main__":
    main()
