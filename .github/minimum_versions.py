"""Print pip constraints that pin each dependency at its declared minimum."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["plot"]:
    print("==".join(re.split(">=|,", requirement)[:2]))
