"""A file that adds to what a library declares changes the library's verdicts, also when it comes as an edit."""

import pytest

from hazard_audit.audit.incremental import IncrementalAudit
from hazard_audit.audit.options import AuditOptions
from tests.source.checkout import NOP, READ, WH, WRITE, check, function, producers

LIBRARY = f"""
#include "operators.h"
enum Mode {{ Padded = 1 }};
template <int N> inline void pad() {{ {NOP} }}
inline void kernel() {{
    {WRITE}
    if (Padded | Padded) pad<1>();
    {READ}
}}
"""
EDITS = {
    "a specialisation": ("more.h", '#include "library.h"\ntemplate <> inline void pad<1>() {}\n'),
    "an operator": ("operators.h", "template <class E> constexpr int operator|(E, E) { return 0; }\n"),
    "an operator elsewhere": ("more.h", '#include "library.h"\nconstexpr int operator|(Mode, Mode) { return 0; }\n'),
}


@pytest.mark.parametrize(("name", "text"), EDITS.values(), ids=EDITS)
def test_an_edit_that_adds_a_declaration(tmp_path, name, text):
    check(tmp_path, {f"{WH}library.h": LIBRARY, f"{WH}operators.h": "", f"{WH}more.h": '#include "library.h"\n'})
    held = IncrementalAudit(AuditOptions(base=tmp_path, offline=True, jobs=1))
    assert producers(held.audit()) == ["SAFE"]
    held.update(f"{WH}{name}", text)
    assert producers(held.audit()) == producers(check(tmp_path, {f"{WH}{name}": text})) != ["SAFE"]


@pytest.mark.parametrize(("strong", "verdict"), [("", "limit"), (NOP, "SAFE")])
def test_a_weak_function_is_judged_with_the_one_that_may_replace_it(tmp_path, strong, verdict):
    library = f"__attribute__((weak)) void hook() {{ {NOP} }}\n" + function(WRITE, "hook();", READ)
    files = {f"{WH}library.h": library, f"{WH}hook.cpp": f"void hook() {{ {strong} }}\n"}
    assert producers(check(tmp_path, files)) == [verdict]
