import pytest

from hazard_audit.common.errors import UserError
from hazard_audit.review.snapshot import Snapshot


@pytest.mark.parametrize("path", ["../a.h", "a/../../a.h", "/a.h", ".git/a.h", "a\0.h"])
def test_a_path_that_leaves_the_folder_is_refused(tmp_path, path):
    with pytest.raises(UserError, match="no checkout can have"):
        Snapshot(tmp_path / "tree").add_file(path, b"")
    assert list(tmp_path.iterdir()) == []


def test_only_links_that_stay_inside_are_made(tmp_path):
    snapshot = Snapshot(tmp_path / "tree")
    snapshot.add_file("a/real.h", b"text")
    snapshot.links = {"inside.h": "a/real.h", "a/top": "..", "through": "a/top/..", "up": "..", "up/planted.h": "x"}
    assert snapshot.create_links() == ["through"]
    assert (tmp_path / "tree/inside.h").read_text() == "text"
    assert [path.name for path in tmp_path.iterdir()] == ["tree"]


def test_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("hazard_audit.review.snapshot.MAX_TREE_BYTES", 3)
    with pytest.raises(UserError, match="limit of 3 bytes"):
        Snapshot(tmp_path).add_file("a.h", b"text")
