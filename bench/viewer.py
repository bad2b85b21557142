"""How long the viewer keeps its user waiting, on the big snapshot and under a million children."""

import subprocess
import sys
import tempfile
from pathlib import Path

from dumps import SNAPSHOT, TOOLS, WORKLOADS, make_snapshot, provide


def main() -> None:
    provide(SNAPSHOT, make_snapshot)
    with tempfile.TemporaryDirectory() as folder:
        fans = [Path(folder) / f"fan.{extension}" for extension in ["heapsnapshot", "hprof"]]
        for fan in fans:
            subprocess.check_output(
                [sys.executable, WORKLOADS / "shapes.py", "fan", "1000000", fan]
            )
        driver = Path(__file__).with_suffix(".mjs")
        subprocess.run(
            [TOOLS / "node24/bin/node", driver, sys.argv[1], SNAPSHOT, *fans], check=True
        )


if __name__ == "__main__":
    main()
