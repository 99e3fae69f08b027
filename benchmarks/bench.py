"""Runs each contestant in its own process. This one stays small: children inherit its peak."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).parent
REASSESS = (sys.executable, "-m", "reassess_flows")
RUST_PEER = "survival==2.0.0"
R_PACKAGES = ["r-base-core", "r-cran-survival", "r-cran-data.table"]


@dataclass(frozen=True)
class Measured:
    seconds: float
    gigabytes: float
    output: str


@dataclass
class Bench:
    cache: Path
    scratch: Path
    people: int
    runs: dict = field(default_factory=dict)

    @property
    def environ(self):
        """An installed program is compiled once, and not on every run."""
        kept = {name: v for name, v in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        return kept | {"REASSESS_HOME": str(self.scratch / "home")}

    def measure(self, *command, **environment):
        environment = self.environ | environment
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            began = time.perf_counter()
            child = subprocess.Popen([*map(str, command)], stdout=out, stderr=err, env=environment)
            _, status, usage = os.wait4(child.pid, 0)
            seconds, child.returncode = time.perf_counter() - began, status
            out.seek(0)
            err.seek(0)
            if status:
                sys.exit(f"{' '.join(map(str, command))} failed:\n{err.read()}")
            unit = 1 if sys.platform == "darwin" else 1024
            return Measured(seconds, usage.ru_maxrss * unit / 1e9, out.read())

    def cohort(self, people, shape="usual"):
        folder = self.cache / f"{shape}-{people}"
        if not (folder / "study.toml").exists():
            self.measure(sys.executable, "-m", "benchmarks.cohorts", folder, people, shape)
        return folder

    def reassess(self, cohort, *options, verb="run"):
        """A whole process, and its folder. Each is measured once."""
        key = (verb, cohort, options)
        if key not in self.runs:
            out = self.scratch / f"run-{len(self.runs)}"
            command = [verb, cohort / "study.toml", "--out", out, *options]
            self.runs[key] = self.measure(*REASSESS, *command), out
        return self.runs[key]

    def warm_up(self):
        """Only an installation's first flow makes the database and compiles, so it is not timed."""
        self.reassess(self.cohort(500), "--only", "models")

    def served(self, cohort):
        """From the queue that the front page's "Start a run" uses, until the run has ended."""
        study = shutil.copytree(cohort, self.scratch / "served") / "study.toml"
        with (
            (self.scratch / "serve.log").open("w+") as log,
            subprocess.Popen(
                [*REASSESS, "serve", study, "--port", "0"], stdout=log, stderr=log, env=self.environ
            ) as server,
        ):
            try:
                while not (said := re.search("Serving (.+?),", Path(log.name).read_text())):
                    if server.poll() is not None:
                        sys.exit(f"serve failed:\n{Path(log.name).read_text()}")
                    time.sleep(0.5)
                return self.measure(*REASSESS, "trigger", said[1]).seconds
            finally:
                server.terminate()

    def r(self, script, *arguments):
        check = ["Rscript", "-e", "library(survival); library(data.table)"]
        if not shutil.which("Rscript") or subprocess.run(check, capture_output=True).returncode:
            if not (shutil.which("apt-get") and os.geteuid() == 0):
                sys.exit(
                    f"Install R with survival and data.table. On Debian: {' '.join(R_PACKAGES)}"
                )
            self.measure("apt-get", "update")
            self.measure("apt-get", "install", "-y", "--no-install-recommends", *R_PACKAGES)
        return self.measure("Rscript", HERE / script, *arguments)

    def rust_peer(self):
        """Installed beside the cohorts, so that it never enters the project's environment."""
        folder = self.cache / "peers"
        if not folder.exists():
            self.measure(
                sys.executable, "-m", "pip", "install", "--no-deps", "--target", folder, RUST_PEER
            )
        return folder
