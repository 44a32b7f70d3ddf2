"""A small synthetic tt-metal checkout in a real git repository."""

import os
import subprocess

WH = "tt_metal/tt-llk/tt_llk_wormhole_b0/common/inc/sfpu"
BH = "tt_metal/tt-llk/tt_llk_blackhole/common/inc/sfpu"
PIN = "tt_metal/sfpi-version"

MAD = "TTI_SFPMAD(0, 1, 2, 3, 0);"
NOP = "TTI_SFPNOP;"
STORE = "TTI_SFPSTORE(3, 0, 0, 0);"
OTHER_MAD = "TTI_SFPMAD(0, 1, 2, 4, 0);"
OTHER_STORE = "TTI_SFPSTORE(4, 0, 0, 0);"

GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_SYSTEM": os.devnull,
    **{f"GIT_{role}_NAME": "test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}


def function(name, *statements):
    """The first statement is on line 3."""
    return f"inline void {name}()\n{{\n" + "".join(f"    {statement}\n" for statement in statements) + "}\n"


PADDED = function("padded", MAD, NOP, STORE)
UNPADDED = function("padded", MAD, STORE)
OLD_HAZARD = function("legacy", OTHER_MAD, OTHER_STORE)


class Checkout:
    def __init__(self, root):
        self.root = root

    @classmethod
    def create(cls, root):
        root.mkdir(parents=True)
        checkout = cls(root)
        checkout.git("init", "--quiet", "--initial-branch=main")
        return checkout

    def git(self, *arguments):
        return self.git_bytes(*arguments).decode().removesuffix("\n")

    def git_bytes(self, *arguments):
        command = ["git", "-C", self.root, "-c", "protocol.file.allow=always", *arguments]
        return subprocess.run(command, env=os.environ | GIT_ENVIRONMENT, check=True, capture_output=True).stdout

    def write(self, files):
        """None deletes the file."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message=change")
        return self.git("rev-parse", "HEAD")

    def clone(self, destination, *options):
        self.git("clone", "--quiet", *options, self.root.as_uri(), destination)
        return Checkout(destination)

    def state(self):
        """Every file, those of git included."""
        files = (path for path in self.root.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def places(findings):
    """Each finding's file name and producer line."""
    return [(found["producer"]["path"].rpartition("/")[2], found["producer"]["line"]) for found in findings]
