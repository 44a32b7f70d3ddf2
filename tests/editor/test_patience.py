from hazard_audit.editor.patience import Patience


def test_an_outdated_audit_is_not_stopped_sooner_than_a_new_worker_would_be_ready():
    patience = Patience()
    patience.note_first(1, was_stopped=False)
    assert patience.seconds(is_first=False) == 5
    patience.note_first(20, was_stopped=False)
    patience.note_first(1, was_stopped=False)
    assert patience.seconds(is_first=False) == 20


def test_steady_typing_lets_a_long_first_audit_end():
    patience, tries = Patience(), 1
    while patience.seconds(is_first=True) < 100 and tries < 10:
        patience.note_first(patience.seconds(is_first=True), was_stopped=True)
        tries += 1
    assert tries == 3
