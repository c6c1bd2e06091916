"""Show what `topicset discover` found, for a person or as JSON."""

from typing import Any

from topicset.cli.console import say, shortened
from topicset.core.wording import counted
from topicset.discovery.findings import Finding, Findings


def show_findings(found: Findings, *, has_reference: bool) -> None:
    """Print the groups, what the search could prove, and the leads."""
    if not found.groups:
        subject = "Nothing new" if has_reference else "No group"
        say(f"{subject} stands out from chance in {counted(found.n_rows, 'row')}.")
    for finding in found.groups:
        if finding.number > 1:
            say()
        _show(finding, found.n_rows)
    notes = found.notes(has_reference=has_reference)
    if notes and found.groups:
        say()
    for note in notes:
        say(note)
    if found.leads:
        say()
        say("Leads are unproven: they fell short, and data with no group has leads too.")
    for finding in found.leads:
        if found.groups:  # beside a group, leads get a line each
            say(f"{_heading(finding, found.n_rows)}: {finding.group.rule or finding.group.description}")
        else:
            say()
            _show(finding, found.n_rows)


def as_json_object(found: Findings) -> dict[str, Any]:
    """All that was found, in JSON's types."""
    return {
        "rows": found.n_rows,
        "groups": list(map(_as_json, found.groups)),
        "leads": list(map(_as_json, found.leads)),
        "smallest_provable": found.result.smallest_provable,
        "relative_to": found.result.relative_to,
    }


def _heading(finding: Finding, n_rows: int) -> str:
    group = finding.group
    p_value = "p < 1e-12" if group.p_value < 1e-12 else f"p = {group.p_value:.2g}"
    evidence = p_value if finding.is_proved else f"unproven, {p_value}"
    return f"{finding.title}: {counted(len(group), 'row')} of {n_rows:,} ({evidence})"


def _show(finding: Finding, n_rows: int) -> None:
    group = finding.group
    say(_heading(finding, n_rows), "bold")
    if group.keywords:
        say(f"  Keywords: {group.description}")
    if group.surge_in is not None:
        say(f"  A surge inside the known topic {group.surge_in}")
    for text in group.examples:
        say(f"  - {shortened(text, 160)}")
    for difference in group.differences:
        say(f"  - {difference}")
    if group.rule:
        say(f"  Rule (precision {group.rule.precision:.0%}, recall {group.rule.recall:.0%}): {group.rule}")


def _as_json(finding: Finding) -> dict[str, Any]:
    group = finding.group
    return vars(group) | {
        "members": group.members.tolist(),
        "differences": [difference._asdict() for difference in group.differences],
        "rule_precision": group.rule.precision if group.rule else None,
        "rule_recall": group.rule.recall if group.rule else None,
        "proved": finding.is_proved,
        "files": finding.files,
    }
