"""The example orchestrator, run as its reader would."""

import re
import subprocess
import sys

from support.paths import SUITE
from support.processes import spawn
from support.weir import Weir

EXAMPLE = SUITE.parents[1] / "examples" / "orchestrator.py"


def test_the_orchestrator_goes_from_a_refused_plan_to_verification(weir: Weir) -> None:
    command = [sys.executable, str(EXAMPLE)]
    with spawn(command, {"WEIR": weir.binary}, stdout=subprocess.PIPE) as process:
        output, _ = process.communicate()
    assert process.returncode == 0, output

    assert "with a timeout of 5 s" in output
    assert re.findall(r"(.+): refused, (\w+)", output) == [
        ("plan one task", "not_admissible"),
        ("start summary", "not_ready"),
        ("survey asks the model", "timed_out"),
        ("start retry", "embargo"),
        ("start summary", "not_ready"),
    ]
    _, before, after = output.split("$ weir agents audit\n")
    assert re.search(r"survey +timed_out +5/5 s +0/4000 tokens +embargo", before)
    assert "sub-agents used 1000/20000 tokens" in after
    assert "embargo" not in after
    assert dict(re.findall(r"─ (\w+) +(\w+)", after)) == {
        **dict.fromkeys(["scout", "unit", "system", "summary"], "verified"),
        "survey": "timed_out",
        "retry": "planned",
    }
