"""Run notebooks through `nbdev_test`, each in its own process, and count the outcomes.

nbdev reuses its workers, so one notebook's imports and settings reach the next, and it reports
success when a mistyped path matches nothing. This gives each a fresh start, and a closing count.

usage: run_tests.py [NOTEBOOK_OR_FOLDER ...]
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

NBS = Path(__file__).resolve().parent.parent / "nbs"
NBDEV_TEST = Path(sys.executable).with_name("nbdev_test")


def find_notebooks(places: list[Path]) -> list[Path]:
    found = [
        notebook.resolve()
        for place in places
        for notebook in (place.rglob("*.ipynb") if place.is_dir() else [place])
        if notebook.is_file() and ".ipynb_checkpoints" not in notebook.parts
    ]
    # The long ones go first, so that no core sits idle at the end.
    return sorted(found, key=lambda notebook: (notebook.parent.name != "tests", notebook))


def run_notebook(notebook: Path) -> tuple[bool, list[str]]:
    """Whether the notebook passed, and the checks that it skipped."""
    with tempfile.TemporaryDirectory() as folder:
        skips = Path(folder, "skips")
        skips.touch()
        settings = {
            "TOKCOUNTS_SKIP_LOG": str(skips),
            "TOKCOUNTS_CACHE": str(Path(folder, "cache")),
            "OMP_NUM_THREADS": "1",  # each core already has a notebook
        }
        start = time.monotonic()
        result = subprocess.run(
            [NBDEV_TEST, notebook],
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        passed = result.returncode == 0 and "Success." in result.stdout
        name = os.path.relpath(notebook, NBS.parent)
        line = f"{'ok' if passed else 'FAILED':6} {time.monotonic() - start:4.0f} s  {name}"
        print(line if passed else f"{line}\n{result.stdout}", flush=True)
        return passed, [f"{name}: {check}" for check in skips.read_text().splitlines()]


def main() -> int:
    notebooks = find_notebooks([Path(argument) for argument in sys.argv[1:]] or [NBS])
    if not notebooks:
        sys.exit("No notebooks found.")
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        outcomes = list(pool.map(run_notebook, notebooks))
    skipped = [check for _, checks in outcomes for check in checks]
    for check in skipped:
        print("skipped", check)
    failed = sum(not passed for passed, _ in outcomes)
    forbidden = bool(skipped and os.environ.get("TOKCOUNTS_NO_SKIPS"))
    if forbidden:
        print("TOKCOUNTS_NO_SKIPS is set, so a skipped check is a failure.")
    print(f"{len(outcomes) - failed} passed, {failed} failed, {len(skipped)} skipped")
    return int(failed > 0 or forbidden)


if __name__ == "__main__":
    sys.exit(main())
