"""Runs pyflakes over the first files of the standard library, as many as its argument says."""

import io
import sys
import sysconfig
from pathlib import Path

from pyflakes import api, reporter

messages = io.StringIO()
for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))[: int(sys.argv[1])]:
    api.checkPath(str(path), reporter.Reporter(messages, messages))
print(messages.getvalue().count("\n"))
