"""Install the committed source into new environments, and use it there as a new user would.

Tests in the checkout can't see a module that the wheel leaves out, a requirement that was never
declared, or a file that is read from the repository. This can.

The wheel is installed beside Colab's older libraries. There it must diagnose a real model, show an
inspector, and analyse results as this environment does. --all does the same for the source
distribution and a git URL, with the versions of constraints.txt.
"""

import argparse
import csv
import json
import math
import os
import re
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import time
import venv
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
BUDGET = 48  # requests: the fewest that a diagnosis takes

# Loaded by every Python process of a check, so that no quiet download can hide a missing file.
NO_NETWORK = """
import os, sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise OSError("this check has no network")

if os.environ.get("CHECK_OFFLINE"):
    sys.addaudithook(refuse)
"""

IMPORT = """
import sys
from pathlib import Path
import tokcounts as tc

heavy = {"jax", "torch", "transformers", "openai", "matplotlib", "scipy", "ipywidgets"}
assert not heavy & set(sys.modules), f"import tokcounts loads {heavy & set(sys.modules)}"
package = Path(tc.__file__).parent
assert package.is_relative_to(sys.prefix), f"tokcounts was imported from {package}"
assert (package / "py.typed").is_file(), "py.typed is missing"
assert "read_results" in tc.__all__
broken = {}
for name in tc.__all__:
    try:
        getattr(tc, name)
    except Exception as error:
        broken[name] = error
assert not broken, f"public names that don't resolve: {broken}"
"""

INSPECTOR = """
import sys
import tokcounts as tc

try:
    tc.inspector(tc.read_results("sums.csv"))
except tc.MissingExtraError as error:
    print(error, file=sys.stderr)
    sys.exit(2)
"""

# A model's folder but for its weights, so that the missing extra is the first thing in the way.
TOY_MODEL = """
from pathlib import Path
from tokenizers import ByteLevelBPETokenizer

tokenizer = ByteLevelBPETokenizer()
tokenizer.train_from_iterator(["def key(): return 1"], show_progress=False)
Path("toy").mkdir(exist_ok=True)
tokenizer.save("toy/tokenizer.json")
Path("toy/tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')
Path("toy/config.json").write_text('{"model_type": "llama", "max_position_embeddings": 8192}')
Path("toy/model.safetensors").touch()
"""

# An inspector in a real kernel. All that it sends to the browser is in its widgets' messages.
IN_KERNEL = """
from jupyter_client.manager import start_new_kernel

manager, client = start_new_kernel(startup_timeout=300)

def sent(code):
    messages = []
    reply = client.execute_interactive(code, output_hook=messages.append, timeout=300)["content"]
    assert reply["status"] == "ok", "\\n".join(reply["traceback"])
    return str([message["content"] for message in messages])

try:
    shown = sent("import tokcounts as tc; view = tc.inspector(tc.read_results('sums.csv')); view")
    assert "application/vnd.jupyter.widget-view+json" in shown, "no widget was displayed"
    assert "8364772" in shown, "the first reply isn't shown"
    assert "21794867" in sent("view.step();"), "a step doesn't show the second reply"
finally:
    manager.shutdown_kernel(now=True)
"""

# Prints every cell and figure of the analysis of some results files, as JSON.
ANALYSIS = """
import json, sys, warnings
import tokcounts as tc

def cells(df):
    return df.astype(object).where(df.notna(), None).to_dict("list")

warnings.simplefilter("error", FutureWarning)  # pandas 2 warns where pandas 3 does otherwise
diagnosed, study, retrieval = sys.argv[1:]
found = {"diagnosis": tc.diagnose(results=[diagnosed, study]).findings}
for path in diagnosed, study:
    df = tc.add_error_analysis(tc.read_results(path))
    found[path] = {"rows": cells(df), "report": json.loads(tc.analyze(df).to_json())}
df = tc.read_results(retrieval)
found[retrieval] = {"rows": cells(df), "accuracy": cells(tc.accuracy_at_k(df))}
print(json.dumps(found))
"""

SUMS = """num1,num2,response,problem_number_format,answer_number_format
2307350,6058422,8364772,nosep,nosep
7778640,14016227,21794867,nosep,nosep
2307350,6058422,"8,365,772",comma_r2l,comma_r2l
7778640,14016227,"21,794,867",comma_r2l,comma_r2l
"""


def expect(condition: object, failure: str) -> None:
    if not condition:
        sys.exit(f"FAILED: {failure}")


def call(
    *command: str | Path, cwd: Path, env: dict[str, str] | None = None, status: int = 0
) -> subprocess.CompletedProcess[str]:
    """Run a command, and stop unless it ends with `status`."""
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=1800)
    shown = " ".join(map(str, command))
    failure = f"{shown}\nexited {done.returncode}, not {status}\n{done.stdout}{done.stderr}"
    expect(done.returncode == status, failure)
    return done


def build(folder: Path) -> tuple[Path, Path]:
    """The sdist of a clean export of HEAD, and the wheel that is built from that sdist."""
    call("git", "archive", "--output", folder / "head.tar", "HEAD", cwd=ROOT)
    with tarfile.open(folder / "head.tar") as archive:
        archive.extractall(folder / "source", filter="data")
    call(sys.executable, "-m", "build", "--outdir", folder / "dist", "source", cwd=folder)
    (sdist,), (wheel,) = (folder / "dist").glob("*.tar.gz"), (folder / "dist").glob("*.whl")

    source = folder / "source"
    files = [path.relative_to(source) for path in source.glob("tokcounts/**/*") if path.is_file()]
    wanted = {path.as_posix() for path in files if not {"_testing", "__pycache__"} & {*path.parts}}
    with zipfile.ZipFile(wheel) as contents:
        shipped = {name for name in contents.namelist() if ".dist-info/" not in name}
    expect(shipped == wanted, f"the wheel and tokcounts/ differ in {sorted(shipped ^ wanted)}")
    return sdist, wheel


def package_key(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def read_pins(path: Path) -> dict[str, str]:
    """The version of each package in a file of pins."""
    pins = re.findall(r"^([\w.-]+)==(\S+)", path.read_text(), re.MULTILINE)
    return {package_key(name): version for name, version in pins}


PINNED = read_pins(ROOT / "constraints.txt")
COLAB = read_pins(ROOT / ".ci/colab-versions.txt")


@dataclass(frozen=True)
class Installation:
    """A new environment, with an empty folder to work in."""

    folder: Path

    @classmethod
    def of(cls, requirement: str, folder: Path, pins: dict[str, str]) -> "Installation":
        venv.create(folder / "env")
        (folder / "hooks").mkdir()
        (folder / "hooks/sitecustomize.py").write_text(NO_NETWORK)
        (folder / "sums.csv").write_text(SUMS)
        installation = cls(folder)
        installation.install(requirement, pins=pins)
        return installation

    def pip(self, *arguments: str) -> str:
        pip = [sys.executable, "-m", "pip", "--python", str(self.folder / "env")]
        return call(*pip, *arguments, cwd=self.folder).stdout

    def install(self, *requirements: str, pins: dict[str, str]) -> None:
        lines = [f"{name}=={version}\n" for name, version in pins.items()]
        (self.folder / "pins.txt").write_text("".join(lines))
        self.pip("install", "--quiet", "--no-compile", "--constraint", "pins.txt", *requirements)

    def versions(self) -> dict[str, str]:
        packages = json.loads(self.pip("list", "--format", "json"))
        return {package_key(package["name"]): package["version"] for package in packages}

    def run(
        self, program: str, *arguments: str, status: int = 0, offline: bool = True
    ) -> subprocess.CompletedProcess[str]:
        ours = ("TOKCOUNTS_", "TIKTOKEN_", "OPENAI_", "PYTHON", "VIRTUAL_ENV")
        env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        env |= {
            "PYTHONPATH": str(self.folder / "hooks"),
            "CHECK_OFFLINE": "1" if offline else "",
            "TOKCOUNTS_CACHE": str(self.folder / "cache"),
            "TIKTOKEN_CACHE_DIR": str(self.folder / "tiktoken"),
        }
        if offline:
            env |= {"HF_HOME": str(self.folder / "hub"), "HF_HUB_OFFLINE": "1"}
        executable = self.folder / "env/bin" / program
        return call(executable, *arguments, cwd=self.folder, env=env, status=status)

    def tokcounts(self, line: str, *, offline: bool = True) -> str:
        return self.run("tokcounts", *line.split(), offline=offline).stdout


def check_use(installed: Installation) -> None:
    """Import, run, analyse and draw, with no extra, no network and no data."""
    installed.run("python", "-c", IMPORT)
    trial = installed.tokcounts("run io --model dummy --problems 2").strip()
    manifest = json.loads((installed.folder / trial).with_suffix(".manifest.json").read_text())
    expect(manifest["rows"] == 24, f"the dummy run has {manifest['rows']} rows, not 24")
    expect("dummy" in installed.tokcounts(f"analyze {trial}"), "analyze hides the model's name")

    report = installed.tokcounts("analyze sums.csv --out analysed.csv")
    expect("50.0%" in report and "100.0%" in report, f"wrong accuracies in\n{report}")
    columns = (installed.folder / "analysed.csv").read_text()
    expect("token_2_error_more_frequent" in columns, "the table of token ranks wasn't used")
    installed.tokcounts("figures sums.csv --out figures")
    kinds = {path.suffix for path in (installed.folder / "figures").iterdir()}
    expect({".pdf", ".png"} <= kinds, f"figures wrote only {kinds}")


def check_missing_extras(installed: Installation) -> None:
    """Each extra that is needed and absent is named in one line."""
    installed.run("python", "-c", TOY_MODEL)
    line = "generate krc --model_name toy/tokenizer.json --variant one-step -o one.json.gz"
    generate = line.split()
    for extra, command in {
        "local": ["tokcounts", "run", "io", "--model", "hf:toy", "--problems", "1"],
        "notebook": ["python", "-c", INSPECTOR],
        "cluster": ["tokcounts", *generate, "--filler", "hooks", "--cluster", "inproc://none"],
        "datasets": ["tokcounts", *generate],
        "dev": ["nbdev_test"],
    }.items():
        message = installed.run(*command, status=2).stderr
        named = f"[{extra}]" in message and len(message.splitlines()) == 1
        expect(named, f"without the {extra} extra, the message is:\n{message}")


def add_extras(installed: Installation, url: str, present: dict[str, str]) -> None:
    """Install the extras beside some packages that are `present`, which pip must leave alone."""
    if present:
        # Colab has torch too. This environment lends its own, last on the path, to save a minute.
        (packages,) = installed.folder.glob("env/lib/*/site-packages")
        (packages / "lent.pth").write_text(sysconfig.get_path("purelib"))
        installed.install(*present, pins=PINNED | present)
    others = {name: version for name, version in PINNED.items() if name not in present}
    installed.install(f"tokcounts[local,notebook] @ {url}", pins=others)
    now = installed.versions()
    replaced = {name: now.get(name) for name in present if now.get(name) != present[name]}
    expect(not replaced, f"pip replaced what was there with {replaced}")


def check_main_job(installed: Installation) -> Path:
    """Diagnose a small real model. Returns the file of its replies."""
    line = f"diagnose --model {MODEL} --budget {BUDGET} --out diagnosis"
    expect("Addition" in installed.tokcounts(line, offline=False), "diagnose printed no finding")
    folder = installed.folder / "diagnosis"
    expect("SmolLM2" in (folder / "report.html").read_text("utf-8"), "the report names no model")
    (results,) = folder.glob("*.csv")
    with results.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    answered = [row for row in rows if row["status"] == "ok" and row["response"]]
    expect(len(answered) > BUDGET / 2, f"only {len(answered)} of {len(rows)} rows have a reply")
    return results


def differences(ours: object, theirs: object, place: str = "") -> Iterator[str]:
    """Where two JSON values differ, by more than the last digits of a float."""
    if isinstance(ours, dict) and isinstance(theirs, dict) and list(ours) == list(theirs):
        for key in ours:
            yield from differences(ours[key], theirs[key], f"{place}/{key}")
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for position, pair in enumerate(zip(ours, theirs, strict=True)):
            yield from differences(*pair, f"{place}/{position}")
    elif repr(ours) != repr(theirs):
        are_floats = isinstance(ours, float) and isinstance(theirs, float)
        if not (are_floats and math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-12)):
            yield f"{place}: {ours!r:.200} here, {theirs!r:.200} there"


def check_same_analysis(installed: Installation, diagnosed: Path) -> None:
    """New and stored results give the same numbers there as in this environment."""
    stored = ["20261225_study_olmo.csv", "20261226_key_retrieval.csv"]
    arguments = ["-c", ANALYSIS, str(diagnosed), *(str(ROOT / "results" / name) for name in stored)]
    ours = call(sys.executable, *arguments, cwd=installed.folder).stdout
    theirs = installed.run("python", *arguments, offline=False).stdout
    found = list(differences(json.loads(ours), json.loads(theirs)))
    expect(not found, "\n".join([f"the analyses differ in {len(found)} places", *found[:20]]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="the sdist and a git URL too")
    everything = parser.parse_args().all
    with tempfile.TemporaryDirectory() as temporary:
        start = time.monotonic()
        sdist, wheel = build(Path(temporary))
        head = call("git", "rev-parse", "HEAD", cwd=ROOT).stdout.strip()
        sources = {"wheel": wheel.as_uri()}
        if everything:
            clone = ROOT.as_uri().replace("file://", "git+file://localhost")  # old pips want a host
            sources |= {"sdist": sdist.as_uri(), "git URL": f"{clone}@{head}"}
        for name, url in sources.items():
            present = COLAB if name == "wheel" else {}
            with tempfile.TemporaryDirectory() as folder:
                # At first it holds only what tokcounts asks for, so that an omission shows.
                installed = Installation.of(f"tokcounts @ {url}", Path(folder), PINNED | present)
                check_use(installed)
                check_missing_extras(installed)
                add_extras(installed, url, present)
                installed.run("python", "-c", IN_KERNEL, offline=False)
                check_same_analysis(installed, check_main_job(installed))
            print(f"The {name} installs and works ({time.monotonic() - start:.0f} s).", flush=True)
            start = time.monotonic()


if __name__ == "__main__":
    main()
