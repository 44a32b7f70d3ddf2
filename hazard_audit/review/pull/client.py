"""The GitHub requests that a pull request needs. Nothing is retried and nothing waits for a rate limit."""

import base64
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, cast
from urllib.parse import urlsplit

import requests
import urllib3
from github import Auth, BadAttributeException, Github, GithubException
from github.GithubException import IncompletableObject
from github.PullRequest import ReviewComment
from msgspec import Struct

from hazard_audit import __version__
from hazard_audit.common.errors import UserError
from hazard_audit.common.github import rate_limit_message, repository_server
from hazard_audit.compiler.store import COMMIT
from hazard_audit.review.git import TreeEntry
from hazard_audit.review.pull.reference import PullReference, parse_reference, repository_of

SILENCE_SECONDS = 60
# PyGithub asserts, or trips over an attribute, when an answer is not what GitHub would send.
_ODD_ANSWERS = (
    AssertionError,
    AttributeError,
    BadAttributeException,
    IncompletableObject,
    KeyError,
    RuntimeError,
    TypeError,
    ValueError,
)


class RefusedError(UserError):
    """GitHub answered with an error that is not a rate limit."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Pull(Struct, frozen=True):
    head: str
    base: str  # the base branch's commit, which may be ahead of the merge base
    base_branch: str
    changed_files: int


class ChangedFile(Struct, frozen=True):
    path: str
    patch: str | None  # None for a binary file or a large diff


class PullClient:
    def __init__(self, reference: str) -> None:
        self._server = repository_server()
        self._api, self._token = self._server.url, self._server.token
        try:
            self._github = Github(
                auth=Auth.Token(self._token) if self._token else None,
                base_url=self._api,
                user_agent=f"hazard-audit/{__version__}",
                timeout=SILENCE_SECONDS,
                retry=None,  # by default it sleeps through rate limits, and repeats a POST that may have worked
                per_page=100,
                lazy=True,
                seconds_between_requests=None,
            )
        except (AssertionError, ValueError) as error:
            raise UserError("GITHUB_API_URL is not an http or https URL") from error
        self.reference: PullReference = parse_reference(reference, self._api)
        self._repository = self._github.get_repo(self.reference.repository)
        self._pull = self._repository.get_pull(self.reference.number)

    @property
    def has_token(self) -> bool:
        return bool(self._token)

    def pull(self) -> Pull:
        with self._asking(f"read {self.reference}"):
            pull = self._repository.get_pull(self.reference.number)
            found = Pull(_object_id(pull.head.sha), _object_id(pull.base.sha), pull.base.ref, int(pull.changed_files))
            self._pull = pull  # it now has today's address of a renamed repository, which a POST needs
            return found

    def merge_base(self, pull: Pull) -> str:
        with self._asking(f"find the merge base of {self.reference}"):
            return _object_id(self._repository.compare(pull.base, pull.head).merge_base_commit.sha)

    def changed_files(self) -> list[ChangedFile]:
        """GitHub lists 3,000 at most."""
        with self._asking(f"list the files of {self.reference}"):
            return [ChangedFile(str(file.filename), file.patch) for file in self._pull.get_files()]

    def tree(self, repository: str, tree_id: str, prefix: str = "") -> list[TreeEntry]:
        """Every file of a commit or tree. Where GitHub cuts the list short, each folder is asked for by itself."""
        with self._asking(f"list {repository} at {tree_id[:10]}"):
            source = self._github.get_repo(repository)
            listing = source.get_git_tree(tree_id, recursive=True)
            items = listing.tree
            if is_cut := listing.raw_data.get("truncated"):
                listing = source.get_git_tree(tree_id)
                items = listing.tree
                if listing.raw_data.get("truncated"):
                    raise UserError(f"GitHub cannot list all of {prefix or repository}; run in a clone")
            entries = [TreeEntry(str(item.mode), _object_id(item.sha), prefix + item.path) for item in items]
        folders = [entry for entry in entries if entry.is_folder and is_cut]
        inner = (each for folder in folders for each in self.tree(repository, folder.object_id, f"{folder.path}/"))
        return [*(entry for entry in entries if not entry.is_folder), *inner]

    def blob(self, repository: str, object_id: str, path: str) -> bytes:
        with self._asking(f"read {path}"):
            blob = self._github.get_repo(repository).get_git_blob(object_id)
            data = base64.b64decode(blob.content)
            if len(data) != blob.size:
                raise UserError(f"{path} was cut off in transfer")
            return data

    def submodule(self, commit: str, path: str) -> tuple[str, str] | None:
        """Its repository and commit, or None if the path is not a submodule."""
        try:
            with self._asking(f"read the submodule {path}"):
                entry = self._repository.get_contents(path, commit)
                if isinstance(entry, list) or entry.type != "submodule":
                    return None
                url = entry.submodule_git_url or ""
                owner = self.reference.repository.partition("/")[0]
                if repository := repository_of(f"/{owner}/{url[3:]}" if url.startswith("../") else url):
                    return repository, _object_id(entry.sha)
                raise UserError(f"the submodule {path} is not on GitHub; run in a clone that has it")
        except RefusedError as error:
            if error.status == 404:
                return None
            raise

    @contextmanager
    def archive(self, repository: str, commit: str) -> Iterator[IO[bytes]]:
        """The commit as a stream of tar.gz."""
        action = f"download {repository} at {commit[:10]}"
        with self._asking(action):
            link = self._github.get_repo(repository).get_archive_link("tarball", commit)
            if urlsplit(link).scheme not in ("https", urlsplit(self._api).scheme):
                raise UserError(f"cannot {action}: GitHub's link is not https")
            # The link is on another host and carries its own permission, so it gets no token and is never shown.
            response = requests.get(link, stream=True, timeout=SILENCE_SECONDS)
        with response:
            if response.status_code != 200:
                raise UserError(f"cannot {action}: HTTP {response.status_code}")
            response.raw.decode_content = True
            try:
                yield cast(IO[bytes], response.raw)
            except urllib3.exceptions.HTTPError as error:
                raise UserError(f"cannot {action}: the transfer was cut off") from error

    def posted_texts(self) -> list[str]:
        """Every review and line comment on the pull request."""
        with self._asking(f"read the reviews of {self.reference}"):
            reviews = [review.body or "" for review in self._pull.get_reviews()]
            return reviews + [comment.body or "" for comment in self._pull.get_review_comments()]

    def post_review(self, commit: str, body: str, comments: Sequence[ReviewComment]) -> None:
        action = f"post a review on {self.reference}"
        with self._asking(action):
            review = self._pull.create_review(self._repository.get_commit(commit), body, "COMMENT", list(comments))
            # PyGithub takes a redirect, which stores nothing, for success.
            if not review.id:
                raise UserError(f"cannot {action}: GitHub did not store it; if the repository moved, use its new name")

    @contextmanager
    def _asking(self, action: str) -> Iterator[None]:
        """Turns every failure into a message. The causes' own texts can hold URLs and headers, and are left out."""
        try:
            yield
        except requests.RequestException as error:
            raise UserError(f"cannot {action}: GitHub cannot be reached ({type(error).__name__})") from None
        except _ODD_ANSWERS as error:
            raise UserError(f"cannot {action}: GitHub gave an unusable answer ({type(error).__name__})") from None
        except GithubException as error:
            raise self._refusal(action, error) from None

    def _refusal(self, action: str, error: GithubException) -> UserError:
        # PyGithub's exception classes miss a 429.
        if message := rate_limit_message(error.status, error.headers or {}, str(error.data), self._server):
            return UserError(f"cannot {action}: {message}")
        causes = {
            401: "GitHub rejected GITHUB_TOKEN" if self._token else "GitHub wants a GITHUB_TOKEN",
            403: "permission denied",
            404: "not found, or " + ("hidden from GITHUB_TOKEN" if self._token else "private: set GITHUB_TOKEN"),
            422: "GitHub rejected the request",
        }
        cause = causes.get(error.status, "GitHub failed")
        return RefusedError(f"cannot {action}: {cause} (HTTP {error.status})", error.status)


def _object_id(text: str) -> str:
    if not COMMIT.fullmatch(text):
        raise ValueError("not an object id")
    return text
