"""The examples of docs/python.md, run as one script."""

import re
import shutil


def test_the_examples_run_and_find_the_dead_time(tutorial):
    shutil.copytree(tutorial, ".", dirs_exist_ok=True)
    page = (tutorial.parent / "python.md").read_text()
    names = {"__name__": "__main__"}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert abs(names["fit"].fitted["actuator.latency"] - 0.02) < 0.001
    assert names["rewards"].shape == (64,)
