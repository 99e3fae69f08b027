"""Made format-3.zip, a synthetic export with one run, and model-2.json with its risks there."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from reassess.simulate import simulate_export

if __name__ == "__main__":
    here = Path(__file__).parent.absolute()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
        study = simulate_export(400).save(Path(folder, "agency"))
        # The tests run this study again, and the bootstrap would be half of their time.
        study.write_text(study.read_text().replace("[analysis]", "[analysis]\nbootstrap = 20"))
        subprocess.run(
            [sys.executable, "-m", "reassess_flows", "run", "agency/study.toml", "--no-prefect"],
            cwd=folder,
            env=os.environ | {"REASSESS_HOME": home},
            check=True,
        )
        shutil.make_archive(str(here / "format-3"), "zip", folder)
        (run,) = Path(folder).glob("agency/runs/*/restricted")
        shutil.copyfile(run / "model.json", here / "model-2.json")
        caseload = pd.read_csv(run / "caseload.csv").dropna(subset="risk")
    columns = ["person_id", "outcome", "risk", "level"]
    caseload[columns].to_csv(here / "model-2-risks.csv", index=False)
