"""Whether ten times the objects cost ten times as much, in heaps of the most awkward shapes."""

import subprocess
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

from measure import alternate, print_heading, print_row, run_warm

ROUNDS = 3
SIZES = [1_000_000, 10_000_000]
SHAPES = ["chain", "ladder", "fan", "comb", "dense"]
WRITER = Path(__file__).parent.parent / "workloads" / "shapes.py"


def main() -> None:
    print_heading("Shape", "Format", "1 million", "10 million", "Time ratio", "Memory ratio")
    for shape, extension in product(SHAPES, ["heapsnapshot", "hprof"]):
        with tempfile.TemporaryDirectory() as folder:
            dumps = [Path(folder) / f"{size}.{extension}" for size in SIZES]
            for size, dump in zip(SIZES, dumps, strict=True):
                subprocess.check_output([sys.executable, WRITER, shape, str(size), dump])
            reports = (partial(run_warm, dump, [sys.argv[1], "report", dump]) for dump in dumps)
            small, large = alternate(ROUNDS, *reports)
        print_row(
            shape,
            extension,
            *(f"{costs.seconds():.2f} s" for costs in (small, large)),
            f"{large.ratio(small):.1f}",
            f"{large[0].peak_bytes / small[0].peak_bytes:.1f}",
        )


if __name__ == "__main__":
    main()
