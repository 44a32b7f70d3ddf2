"""Decides what is audited when: the document that is being typed in first, and nothing that is out of date."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from hazard_audit.editor.documents import Document
from hazard_audit.editor.messages import Job, Position, Reply, Setup, Span, Task
from hazard_audit.editor.patience import Patience
from hazard_audit.editor.process import WorkerProcess

Publish = Callable[[Document, Reply], None]

_PAUSE_SECONDS = 0.3  # in the typing, before anything else gets a turn
_POLL_SECONDS = 2.0
_DOCUMENTS_PER_POLL = 10  # with more, the looks at the disk grow rarer
_IDLE_SECONDS = 120.0  # for which a checkout with no open document stays in memory


class _Question(NamedTuple):
    task: Task
    document: Document
    position: Position
    answer: "asyncio.Future[Reply]"  # cancelled if the editor withdraws its request


class Session:
    def __init__(self, setup: Setup, publish: Publish) -> None:
        self.setup, self.publish = setup, publish
        self.documents: dict[str, Document] = {}
        self.edits = 0  # counts the changes to any buffer
        self.edited_at = 0.0
        self._lanes: dict[tuple[Path | None, Task], Lane] = {}
        self._fixes: dict[tuple[Document, frozenset[Span]], asyncio.Task[Reply]] = {}
        self._fixing = asyncio.Lock()

    def changed(self, document: Document) -> None:
        """It was opened, edited or closed. Any other document may depend on it."""
        self.edits, self.edited_at, document.diagnosis = self.edits + 1, time.monotonic(), None
        self._drop_fixes()
        if self.documents.pop(document.uri, None):
            self.documents[document.uri] = document  # the latest comes last
        self._lane(document, "diagnose")
        self.look_again()

    def _lane(self, document: Document, task: Task) -> "Lane":
        """Editors ask for the lenses after every edit, and counting must not hold up the next one's diagnostics."""
        key: tuple[Path | None, Task] = document.root, "lenses" if task == "lenses" else "diagnose"
        if key not in self._lanes:
            self._lanes[key] = Lane(self, *key)
        return self._lanes[key]

    def look_again(self) -> None:
        for lane in self._lanes.values():
            lane.start_round()

    def close(self) -> None:
        self._drop_fixes()
        for lane in self._lanes.values():
            lane.close()

    def job(self, task: Task, document: Document, position: Position = (0, 0)) -> Job:
        buffers = {each.path: each.text for each in (*self.documents.values(), document)}
        return Job(task, document.path, document.root, buffers, self._lane(document, "diagnose").round, position)

    async def ask(self, task: Task, document: Document, position: Position = (0, 0)) -> Reply:
        """About the text as it is when the question's turn comes."""
        answer: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._lane(document, task).ask(_Question(task, document, position, answer))
        return await answer

    def fix(self, document: Document, spans: frozenset[Span]) -> "asyncio.Future[Reply]":
        """In a process of its own, since a proof can take long. The next edit cancels it."""
        job = replace(self.job("fix", document), spans=spans)

        async def run() -> Reply:
            async with self._fixing:
                with contextlib.closing(WorkerProcess(self.setup)) as worker:
                    return await worker.ask(job)

        if (document, spans) not in self._fixes:
            self._fixes[document, spans] = asyncio.create_task(run())
        return self._fixes[document, spans]

    def _drop_fixes(self) -> None:
        for task in self._fixes.values():
            task.cancel()
        self._fixes.clear()

    def answered(self, document: Document, reply: Reply) -> None:
        if document.revision not in (None, reply.revision):
            self._drop_fixes()
        self.publish(document, reply)
        document.revision, document.breaks_worker = reply.revision, reply.is_defect


class Lane:
    """The documents of one checkout, or those of none, and a worker that holds them."""

    def __init__(self, session: Session, root: Path | None, purpose: Task) -> None:
        self._session, self._root, self._purpose = session, root, purpose
        self._worker = WorkerProcess(session.setup)
        self._successor: tuple[WorkerProcess, asyncio.Task[None]] | None = None
        self._patience = Patience()
        self._woken = asyncio.Event()
        self._questions: list[_Question] = []
        self.round = 0
        self._seen: set[Document] = set()  # diagnosed in this round
        self._task = asyncio.create_task(self._run())

    def start_round(self) -> None:
        self.round, self._seen = self.round + 1, set()
        self._woken.set()

    def ask(self, question: _Question) -> None:
        self._questions.append(question)
        self._woken.set()

    def close(self) -> None:
        self._task.cancel()

    def _documents(self) -> list[Document]:
        return [each for each in self._session.documents.values() if each.root == self._root]

    async def _run(self) -> None:
        try:
            while True:
                self._woken.clear()
                if (seconds := await self._step()) > 0:
                    await self._rest(seconds)
        finally:
            self._end_workers()

    async def _rest(self, seconds: float) -> None:
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._woken.wait(), seconds)
        if seconds >= _POLL_SECONDS and not self._woken.is_set():
            self.round, self._seen = self.round + 1, {each for each in self._seen if each.breaks_worker}
            if not self._documents():
                self._end_workers()

    def _end_workers(self) -> None:
        self._worker.close()
        if self._successor:
            self._successor[1].cancel()
            self._successor[0].close()
            self._successor = None

    def _train_successor(self) -> None:
        """The worn worker goes on until the new one has audited every document."""
        jobs = [self._session.job(self._purpose, each) for each in self._documents() if not each.breaks_worker]
        worker = WorkerProcess(self._session.setup)

        async def train() -> None:
            for job in jobs:
                await worker.ask(job)

        self._successor = worker, asyncio.create_task(train())

    def _hand_over(self) -> None:
        if self._successor and self._successor[1].done():
            self._worker.close()
            self._worker, self._successor = self._successor[0], None
            self._forget_revisions()

    def _forget_revisions(self) -> None:
        for document in self._documents() if self._purpose == "diagnose" else ():
            document.revision = None

    async def _step(self) -> float:
        """Does the most urgent job. With none to do, gives the time to wait."""
        session, own = self._session, self._documents()
        for _, document, _, answer in self._questions:
            if document not in own and not answer.done():
                answer.set_result(Reply())
        self._questions = [each for each in self._questions if not each.answer.done()]
        pause = session.edited_at + _PAUSE_SECONDS - time.monotonic()
        diagnosed = own if self._purpose == "diagnose" else []
        edited = [each for each in diagnosed if each.diagnosis is None]
        urgent = [each for each in self._questions if each.task != "lenses"]
        others = [each for each in diagnosed if each not in self._seen]
        if edited:
            await self._diagnose(edited[-1])
        elif urgent:
            await self._answer(urgent[0])
        elif pause > 0:
            return pause
        elif others:
            await self._diagnose(others[-1])
        elif self._questions:
            await self._answer(self._questions[0])
        else:
            return _POLL_SECONDS * (1 + len(own) // _DOCUMENTS_PER_POLL) if own else _IDLE_SECONDS
        return 0

    async def _diagnose(self, document: Document) -> None:
        job = self._session.job("diagnose", document)
        if reply := await self._fresh_reply(job, document):
            self._seen |= {document} if job.round == self.round else set()
            self._session.answered(document, reply)

    async def _answer(self, question: _Question) -> None:
        task, document, position, answer = question
        job = self._session.job(task, document, position)
        reply = Reply() if document.breaks_worker else await self._fresh_reply(job, document)
        if reply and not answer.done():
            answer.set_result(reply)

    async def _fresh_reply(self, job: Job, document: Document) -> Reply | None:
        """None if a buffer has changed in the meantime."""
        self._hand_over()
        session, edits = self._session, self._session.edits
        asking = asyncio.create_task(self._worker.ask(job))
        stale_since, started, is_first = None, time.monotonic(), document.revision is None
        while not (await asyncio.wait([asking], timeout=_PAUSE_SECONDS))[0]:
            stale_since = stale_since or (time.monotonic() if session.edits != edits else None)
            if stale_since and time.monotonic() - stale_since > self._patience.seconds(is_first):
                asking.cancel()
        if is_first:
            self._patience.note_first(time.monotonic() - started, was_stopped=asking.cancelled())
        if asking.cancelled():
            self._forget_revisions()
            return None
        if asking.result().is_worn and not self._successor:
            self._train_successor()
        return asking.result() if session.edits == edits else None
