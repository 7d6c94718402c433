"""Opens a stack, says so, and holds it until its standard input ends."""

import sys

from dag_gate.config import load_config
from dag_gate.runners import open_runner

with open_runner(sys.argv[1], load_config()) as runner:
    print(runner.api.url, flush=True)
    assert sys.stdin.read() != "fail"
