import subprocess
import sys

SCRIPT = """
import logging, sys, warnings
from pipelines.logs import engine_log

logging.basicConfig(level="INFO")
with engine_log("test") as path:
    engine = logging.getLogger("engine")
    engine.addHandler(logging.StreamHandler(sys.stdout))
    engine.error("chatter")
    warnings.warn("deprecated")
    logging.getLogger("pipelines.job").info("ours")
logging.getLogger("other").info("afterwards")
print(path.read_text(), end="")
path.unlink()
"""


def test_only_our_own_messages_reach_the_terminal():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True)
    assert done.stderr.splitlines() == ["INFO:pipelines.job:ours", "INFO:other:afterwards"]
    chatter, warning = done.stdout.splitlines()
    assert chatter.endswith("ERROR engine: chatter")
    assert warning.endswith("UserWarning: deprecated")
