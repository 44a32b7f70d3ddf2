"""The process that audits. It has one thread, so an audit may fork, and switch off the garbage collector."""

import gc
import os
import pickle
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from hazard_audit.analysis import limits
from hazard_audit.audit.cache import Store
from hazard_audit.common.errors import UserError
from hazard_audit.common.memory import peak_bytes
from hazard_audit.editor.diagnostics import diagnose
from hazard_audit.editor.fixes import fix
from hazard_audit.editor.hover import hover
from hazard_audit.editor.lenses import lenses
from hazard_audit.editor.messages import Diagnosis, Job, Reply, Setup
from hazard_audit.editor.process import private_stdio
from hazard_audit.editor.project import Project
from hazard_audit.editor.scope import LeftOutError, Scope, scope_of

_TASKS: dict[str, Callable[[Project, Job], object]] = {
    "diagnose": diagnose,
    "hover": hover,
    "lenses": lenses,
    "fix": fix,
}
_MOST_WASTE, _MOST_STORED = 100 << 20, 20 << 20
_MOST_REVISIONS = 5000  # where memory cannot be measured
_MOST_NEW_BLOCKS = 300_000


class Worker:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._projects: dict[Scope, Project] = {}
        self._needs: dict[tuple[str, Path], int] = {}
        self._peak = self._waste = self._blocks = 0
        self._revisions: set[int] = set()

    def answer(self, job: Job) -> Reply:
        job = replace(job, buffers={path: text for path, text in job.buffers.items() if len(text) <= limits.FILE_BYTES})
        try:
            project = self._project(job)
            project.follow(job)
            reply = Reply(_TASKS[job.task](project, job), revision=project.revision)
        except LeftOutError as reason:
            reply = Reply(Diagnosis(notes=(f"{job.path}: not audited: {reason}",)) if job.task == "diagnose" else None)
        except (UserError, OSError) as error:
            reply = Reply(error=str(error))
        except Exception as error:
            traceback.print_exc()
            return Reply(error=f"internal error: {type(error).__name__}: {str(error)[:200]}", is_defect=True)
        return replace(reply, is_worn=self._is_worn(job, reply))

    def _project(self, job: Job) -> Project:
        """Also lets go of those that no longer have a document."""
        if job.path not in job.buffers:
            raise UserError(f"larger than the limit of {limits.FILE_BYTES:,} bytes")
        scope = scope_of(job.path, job.root, self._setup)
        for other, project in list(self._projects.items()):
            project.documents &= job.buffers.keys() - ({job.path} if other != scope else set())
            if not project.documents and other != scope:
                del self._projects[other]
        if scope not in self._projects:
            # Most versions of a buffer last for one keystroke, but a fix audits its version again.
            store = Store(self._setup.options.use_cache) if job.task == "fix" else Store(False, _MOST_STORED)
            self._projects[scope] = Project(self._setup, scope, store)
        return self._projects[scope]

    def _is_worn(self, job: Job, reply: Reply) -> bool:
        """The audit's caches keep something of every version. A new worker would need only what each first job took."""
        self._revisions.add(reply.revision)
        earlier, self._peak = self._peak, peak_bytes()
        growth = self._peak - earlier if earlier else 0
        if (job.task, job.path) in self._needs:
            self._waste += growth
        else:
            self._needs[job.task, job.path] = growth
        self._waste += sum(self._needs.pop(key) for key in list(self._needs) if key[1] not in job.buffers)
        return self._waste > _MOST_WASTE or len(self._revisions) > _MOST_REVISIONS

    def collect_garbage(self) -> None:
        """An audit marks all that it leaves as old, so the collector would never come to it unasked."""
        if sys.getallocatedblocks() > self._blocks + _MOST_NEW_BLOCKS:
            gc.collect()
            self._blocks = sys.getallocatedblocks()


def main() -> None:
    jobs, replies = private_stdio()
    try:
        worker = Worker(pickle.load(jobs))
        while True:
            pickle.dump(worker.answer(pickle.load(jobs)), replies)
            replies.flush()
            worker.collect_garbage()
    except (EOFError, OSError, pickle.UnpicklingError, KeyboardInterrupt):
        os._exit(0)  # the server is gone
