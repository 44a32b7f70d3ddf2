"""The real command, with a fault at a known point: `python -m tests.audit.faulty FAULT FILE_NAME ARGUMENT...`.

FAULT is a built-in exception to raise, or the path of a marker. The first process to reach the file writes its id
to the marker and stalls there, so that a test can send a signal without racing the audit.
"""

import builtins
import contextlib
import os
import sys
import time

from hazard_audit.audit.auditor import Auditor
from hazard_audit.cli.main import main

if __name__ == "__main__":
    fault, name = sys.argv.pop(1), sys.argv.pop(1)
    original = Auditor.audit

    def audit(self, unit):
        if unit.path.endswith(name):
            if hasattr(builtins, fault):
                raise getattr(builtins, fault)("planted")
            with contextlib.suppress(FileExistsError):
                os.symlink(str(os.getpid()), fault)
                time.sleep(120)
        return original(self, unit)

    Auditor.audit = audit
    main()
