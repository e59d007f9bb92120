"""Time every public function and command beside its peer or baseline, and print one table.

Run: python benchmarks/run.py [AREA ...] [--match TEXT] [--threads N] [--scale X]

Each area runs in a process of its own, with the same number of threads for both sides. Each call is
made once to compile and fill caches; its time is then the best of up to nine runs. Memory is how
far one call raises the process's peak, which only Linux can tell.
"""

import argparse
import importlib
import os
import re
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent
THREAD_SETTINGS = ("EDGEWISE_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
SECONDS_A_CALL = 1.0


def megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


def once(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def best(call, first=()):
    times = list(first) or [once(call)]
    while len(times) < 9 and sum(times) < SECONDS_A_CALL:
        times.append(once(call))
    return min(times)


def measure(ours, baseline):
    ours()
    baseline()
    peak = float("nan")
    if sys.platform == "linux":
        Path("/proc/self/clear_refs").write_text("5")
        before = megabytes("VmRSS")
    first = once(ours)
    if sys.platform == "linux":
        peak = megabytes("VmHWM") - before
    return best(ours, [first]), best(baseline), peak


def run_area(area, options):
    table = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # some peers print as they go
    for name, ours, peer, baseline in importlib.import_module(area).cases(options.scale):
        if re.search(options.match, name):
            own, theirs, peak = measure(ours, baseline)
            ratio = theirs / own
            shown = f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.2g}"
            print(
                f"| {name} | {own:.3g} | {peak:.0f} | {peer} | {theirs:.3g} | {shown} |",
                file=table,
                flush=True,
            )


def main():
    areas = sorted(path.stem for path in HERE.glob("*.py") if path.stem not in ("run", "scaling"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", default=areas, help=", ".join(areas))
    parser.add_argument("--match", default="", help="only the cases whose names match")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--scale", type=float, default=1.0, help="shrink or grow the inputs")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return run_area(options.areas[0], options)
    settings = os.environ | dict.fromkeys(THREAD_SETTINGS, str(options.threads))
    for area in options.areas:
        print(f"\n### {area.capitalize()}\n")
        print("| Case | Seconds | MB | Beside | Its seconds | Times faster |")
        print("|---|--:|--:|---|--:|--:|", flush=True)
        passed = [f"--match={options.match}", f"--scale={options.scale}"]
        subprocess.run(
            [sys.executable, __file__, area, "--child", *passed], env=settings, check=True
        )


if __name__ == "__main__":
    main()
