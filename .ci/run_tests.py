"""Run notebooks through `nbdev_test`, each in its own process, and count the outcomes.

nbdev reuses its workers, so one notebook's imports and settings reach the next, and it reports
success when a mistyped path matches nothing. This gives each a fresh start, and a closing count.

usage: run_tests.py [NOTEBOOK_OR_FOLDER ...]
"""

import gc
import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

NBS = Path(__file__).resolve().parent.parent / "nbs"
# Importing these takes longer than most notebooks do, so each process is forked with them loaded.
PRELOAD = """
    nbdev.test hypothesis ipywidgets jax matplotlib.pyplot openai pandas scipy.stats
    transformers.models.auto.tokenization_auto transformers.models.llama.modeling_llama
"""
PROCESSES = multiprocessing.get_context("forkserver")


def runner_of(notebook: Path) -> Path:
    """A tutorial is run by the test of the same name, which keeps it from the user's own files."""
    is_tutorial = notebook.parent == NBS / "tutorials"
    return NBS / "tests/tutorials" / notebook.name if is_tutorial else notebook


def find_notebooks(places: list[Path]) -> list[Path]:
    found = {
        runner_of(notebook.resolve())
        for place in places
        for notebook in (place.rglob("*.ipynb") if place.is_dir() else [place])
        if notebook.is_file() and ".ipynb_checkpoints" not in notebook.parts
    }
    # The long ones go first, so that no core sits idle at the end.
    notebooks = filter(Path.is_file, found)  # a reader's own copy of a tutorial has no test
    return sorted(notebooks, key=lambda notebook: (NBS / "tests" not in notebook.parents, notebook))


def call_nbdev_test(notebook: Path, folder: Path) -> None:
    """Run in a notebook's own process: its output, skips and reply cache go in `folder`."""
    from nbdev.test import nbdev_test

    gc.freeze()  # or each full collection would walk through, and copy, all that was preloaded
    gc.set_threshold(50_000)
    multiprocessing.set_start_method(None, force=True)  # a notebook gets the usual one, not ours
    os.environ["TOKCOUNTS_SKIP_LOG"] = str(folder / "skips")
    os.environ["TOKCOUNTS_CACHE"] = str(folder / "cache")
    with open(os.devnull) as nothing, open(folder / "output", "w") as output:
        for descriptor, file in enumerate([nothing, output, output]):
            os.dup2(file.fileno(), descriptor)
    nbdev_test(str(notebook))


def run_notebook(notebook: Path) -> tuple[bool, list[str]]:
    """Whether the notebook passed, and the checks that it skipped."""
    with tempfile.TemporaryDirectory() as folder:
        skips, log = Path(folder, "skips"), Path(folder, "output")
        skips.touch()
        log.touch()
        start = time.monotonic()
        process = PROCESSES.Process(target=call_nbdev_test, args=(notebook, Path(folder)))
        process.start()
        process.join()
        output = log.read_text(errors="replace")
        passed = process.exitcode == 0 and "Success." in output
        name = os.path.relpath(notebook, NBS.parent)
        line = f"{'ok' if passed else 'FAILED':6} {time.monotonic() - start:4.0f} s  {name}"
        print(line if passed else f"{line}\n{output}", flush=True)
        return passed, [f"{name}: {check}" for check in skips.read_text().splitlines()]


def share_compiled(folder: str) -> None:
    """Let the notebooks of one run share what JAX and Hypothesis take seconds to prepare."""
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = f"{folder}/hypothesis"
    os.environ["JAX_COMPILATION_CACHE_DIR"] = f"{folder}/jax"
    os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
    os.environ["JAX_COMPILATION_CACHE_MAX_SIZE"] = str(2**30)  # JAX locks only a limited cache


def main() -> int:
    notebooks = find_notebooks([Path(argument) for argument in sys.argv[1:]] or [NBS])
    if not notebooks:
        sys.exit("No notebooks found.")
    os.environ["OMP_NUM_THREADS"] = "1"  # each core already has a notebook
    # Forked processes skip their exit handlers. Python frees their semaphores, and needn't say so.
    os.environ["PYTHONWARNINGS"] = "ignore:resource_tracker"
    PROCESSES.set_forkserver_preload(PRELOAD.split())
    # One more than the cores, since notebooks also wait for servers, browsers and downloads.
    workers = min((os.cpu_count() or 1) + 1, 8)
    with tempfile.TemporaryDirectory() as shared, ThreadPoolExecutor(workers) as pool:
        share_compiled(shared)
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
