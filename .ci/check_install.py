"""Install the committed source into new environments, and use it there as a new user would.

Tests in the checkout can't see a module that the wheel leaves out, a requirement that was never
declared, or a file that is read from the repository. This can. It checks the wheel, and with
--all also the source distribution, a git URL, and the main job on a real model.
"""

import argparse
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
import venv
import zipfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"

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


@dataclass(frozen=True)
class Installation:
    """A new environment, with an empty folder to work in."""

    folder: Path

    @classmethod
    def of(cls, requirement: str, folder: Path) -> "Installation":
        venv.create(folder / "env")
        (folder / "hooks").mkdir()
        (folder / "hooks/sitecustomize.py").write_text(NO_NETWORK)
        (folder / "sums.csv").write_text(SUMS)
        installation = cls(folder)
        installation.install(requirement)
        return installation

    def install(self, *requirements: str) -> None:
        pins = ROOT / "constraints.txt"
        pip = [sys.executable, "-m", "pip", "--python", str(self.folder / "env"), "install"]
        pinned = ["--constraint", str(pins)] if pins.exists() else []
        call(*pip, "--quiet", "--no-compile", *pinned, *requirements, cwd=self.folder)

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


def check_main_job(installed: Installation) -> None:
    """The demo on a small real model, and the analysis of what it wrote."""
    installed.tokcounts(f"demo --model {MODEL} --out demo.csv", offline=False)
    details = json.loads((installed.folder / "demo.manifest.json").read_text())["details"]
    expect(details["new"] > 50 and not details["unanswered"], f"the demo ended with {details}")
    report = installed.tokcounts("analyze demo.csv")
    expect("nosep" in report and "comma_r2l" in report, f"a format is missing from\n{report}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="every source, and a real model")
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
            with tempfile.TemporaryDirectory() as folder:
                installed = Installation.of(f"tokcounts @ {url}", Path(folder))
                check_use(installed)
                check_missing_extras(installed)
                if everything:
                    installed.install(f"tokcounts[local] @ {url}", "torch==2.13.0")
                    check_main_job(installed)
            print(f"The {name} installs and works ({time.monotonic() - start:.0f} s).", flush=True)
            start = time.monotonic()


if __name__ == "__main__":
    main()
