"""Runs `reassess run STUDY` once for each mishap named, and prints how each run ended.

Each mishap strikes from inside the run's own process, so its moment does not depend on timing.
"""

import os
import signal
import sys
from pathlib import Path

from reassess import stages
from reassess_flows.cli import exit_code
from reassess_flows.runs.running import Steps


def _die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def _before(event, name, act):
    """Acts once, just before a file of that name is opened or renamed in the hidden folder."""
    waiting = [True]

    def hook(happening, arguments):
        if happening == event and waiting:
            path = str(arguments[0])
            if "unfinished" in path and path.endswith(name):
                waiting.clear()
                act(Path(path))

    sys.addaudithook(hook)


def kill_at_stage(stage):
    Steps.say = lambda _, text, **__: text.startswith(stage) and _die()


def kill_at_file(name):
    _before("open", name, _die)


def kill_at_rename(name):
    _before("os.rename", name, _die)


def fill_disk_at_file(name):
    _before("open", name, lambda path: path.symlink_to("/dev/full"))


def quote_a_record(_):
    def work(job):
        raise KeyError(job.cohort.person_id.iloc[0])

    object.__setattr__(stages.STAGES[0], "work", work)


if __name__ == "__main__":
    for mishap in sys.argv[2:]:
        if (child := os.fork()) == 0:  # the slow imports are done once
            kind, _, detail = mishap.partition(":")
            globals()[kind](detail)
            os._exit(exit_code(["run", sys.argv[1]]))
        print(
            f"{mishap} ended with {os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])}", flush=True
        )
