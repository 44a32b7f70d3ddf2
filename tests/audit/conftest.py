import pytest

from hazard_audit.audit.auditor import Auditor


@pytest.fixture
def computed(monkeypatch):
    """The name of each file that this process audits, instead of taking its result from the cache."""
    names, original = [], Auditor.audit

    def recording(self, unit):
        names.append(unit.path.rpartition("/")[2])
        return original(self, unit)

    monkeypatch.setattr(Auditor, "audit", recording)
    return names
