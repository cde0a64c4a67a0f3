"""Frames and edits, beside CesiumJS on the same scene and the same GL driver. `make bench` runs it.

    python -m benchmarks.drawing FOLDER

FOLDER holds the npm packages cesium and playwright-core, and receives the scene, the pictures and results.json.
"""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.drawing_scene import write_dem, write_shapes
from monitor.cli.table import print_table

COMPARED, MOST = (1000, 10_000), 100_000


def _json_from(*command: object) -> dict:
    return json.loads(subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True).stdout)


def quakeshade(folder: Path, count: int) -> dict:
    write_shapes(layer := folder / f"shapes-{count}.geojson", count)
    figures = _json_from(
        *(sys.executable, "-m", "monitor", "bench", "--dem", folder / "dem.tif", "--layer", layer),
        *("--camera", "103.4,31,283,0,-44", "--size", "1280x720", "--format", "json"),
        *("-o", folder / f"quakeshade-{count}.png"),
    )
    if figures["shapes_in_view"] != count or figures["terrain_error_px"] > 2:
        sys.exit(f"the comparison is unfair: {figures}")
    return figures


def cesium(folder: Path) -> dict[int, dict]:
    harness = Path(__file__).parent / "cesium" / "cesium.js"
    results = _json_from("xvfb-run", "-a", "-s", "-screen 0 1400x900x24", "node", harness, folder, *COMPARED)
    return {int(count): figures for count, figures in results.items()}


def main(folder: Path) -> None:
    write_dem(folder / "dem.tif")
    ours = {count: quakeshade(folder, count) for count in (MOST, *COMPARED)}
    theirs = cesium(folder)
    (folder / "results.json").write_text(json.dumps({"quakeshade": ours, "cesium": theirs}, indent=2))

    def against_cesium(label: str, count: int, measure: str, aim: int) -> tuple[str, ...]:
        own, other = ours[count][measure], theirs[count][measure]
        return label, f"{own:.1f} ms", f"{other} ms", f"{other / own:.1f} times as fast", f"{aim} or more"

    def against_few(label: str, measure: str, unit: str) -> tuple[str, ...]:
        many, few = ours[MOST][measure], ours[COMPARED[0]][measure]
        return label, f"{many:g} {unit}", f"{few:g} {unit}", f"{many / few:.2f} times as much", "2 or less"

    print(f"Quakeshade on {ours[MOST]['renderer']}\nCesiumJS {theirs[1000]['version']} on {theirs[1000]['renderer']}\n")
    print_table(
        ("measure", ">Quakeshade", ">beside it", "ratio", "aim"),
        [
            against_cesium("Frame, 1,000 shapes; CesiumJS", 1000, "frame_ms", 6),
            against_cesium("Frame, 10,000 shapes; CesiumJS", 10_000, "frame_ms", 20),
            against_cesium("Edit of one in 10,000; CesiumJS", 10_000, "update_ms", 150),
            against_few("CPU for an edit of one in 100,000; in 1,000", "update_cpu_ms", "ms"),
            against_few("Upload for the same", "update_bytes", "B"),
        ],
    )
    print(f"\nThe pictures and results.json are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
