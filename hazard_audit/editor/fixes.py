"""`fix`, as edits for the editor to make. Nothing is written here."""

from pathlib import Path

from hazard_audit.analysis.findings import Finding
from hazard_audit.audit.folders import is_excluded
from hazard_audit.common.files import as_source, decoded
from hazard_audit.common.garbage import without_garbage_collection
from hazard_audit.editor.diagnostics import placed_findings
from hazard_audit.editor.messages import Fix, Job, Span
from hazard_audit.editor.project import Project
from hazard_audit.editor.text import line_edits
from hazard_audit.report.wording import place
from hazard_audit.rewrite.reordering import reorder
from hazard_audit.rewrite.run import repair


def fix(project: Project, job: Job) -> Fix:
    if (report := project.report(job.path)) is None:
        return Fix()
    if report.audit.rules.table is None:
        return Fix(obstacles=("an edit cannot be checked without the compiler's rules",))
    hazards = [
        finding
        for problem, finding in placed_findings(project, report, job.path)
        if problem.may_be_fixed and problem.span in job.spans
    ]
    options = project.options(_editable(project, job.path, hazards))
    with without_garbage_collection():  # this process ends with the fix
        result = repair(options, report.audit, hazards, project.auditor)
    reorder(options, report.audit.rules, result)
    edits = []
    for file in result.files:
        old, new = (str(decoded(as_source(data, file.name))) for data in (file.original, file.content))
        path = project.path_of(file.name)
        edits += [(Span(path, start, end), text) for start, end, text in line_edits(old, new, project.setup.encoding)]
    left = (
        f"{each.rule} on {each.arch} at {place(each.producer)}: {why.why}" for each, (_, why) in result.left.items()
    )
    return Fix(tuple(edits), tuple(left))


def _editable(project: Project, path: Path, hazards: list[Finding]) -> tuple[Path, ...]:
    """As `fix` would be given them: the document, and the files that its hazards run through."""
    scope = project.scope
    if not scope.is_inside and not (scope.is_aside and path.exists()):
        return project.auditor.options.paths
    names = {at.path for each in hazards for at in (each.producer, each.consumer, *each.call_path) if at}
    wanted = (name for name in names if not is_excluded(name, scope.settings.options.excludes))
    others = filter(Path.exists, map(project.path_of, wanted))
    # The library of `--tree` is not the kernel's to change.
    own = (each for each in others if scope.root is None or each.is_relative_to(scope.root) == scope.is_inside)
    # A file that has not been saved yet goes by its folder.
    return tuple(sorted({next(filter(Path.exists, (path, *path.parents))), *own}))
