"""Say what a decision did, and work out what undoing or redoing it involves."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from topicset.core.wording import counted
from topicset.errors import InputError
from topicset.review.decisions import Confirmation, Dismissal, Dropping, Entry, Naming, Renaming, Tagging, documents_in
from topicset.review.ledger import Ledger
from topicset.review.topic_names import TopicNames

_QUOTED_CHARACTERS = 40


class UndoPlan(NamedTuple):
    """The decisions that one undo withdraws, and sentences on what else a person should know first."""

    entries: list[Entry]
    effects: list[str]


def describe(ledger: Ledger, entry: Entry) -> str:
    """A decision in a few words, such as: Renamed “billing” to “money”."""
    match entry.decision:
        case Naming(topic, members):
            return f"Named {counted(len(members), 'document')} of a group “{ledger.names.name_of(topic)}”"
        case Dismissal(members):
            return f"Dismissed a group of {len(members):,}"
        case Tagging(key, topics):
            return f"Tagged {_quoted(ledger, key)} with {', '.join(ledger.names.names_of(topics)) or 'no topic'}"
        case Confirmation(key):
            return f"Kept the tags of {_quoted(ledger, key)}"
        case Dropping(topic):
            return f"Dropped “{ledger.names.name_of(topic)}”"
        case Renaming(old, new, merges):
            earlier = (other.decision for other in ledger.entries if other.number < entry.number)
            renamings = (decision for decision in earlier if isinstance(decision, Renaming))
            names = TopicNames(renamings, ledger.files.names_of_ids)
            if merges:
                return f"Merged “{names.name_of(old)}” into “{names.name_of(new)}”"
            return f"Renamed “{names.name_of(old)}” to “{new}”"


def changes_since(ledger: Ledger, revision: int, documents: Collection[str]) -> list[Entry]:
    """The decisions made, undone or redone after a revision that concern these documents, or the list of topics."""
    later = (entry for entry in ledger.history if entry.revision > revision)
    return [
        entry
        for entry in later
        if isinstance(entry.decision, Renaming | Dropping) or not documents_in(entry.decision).isdisjoint(documents)
    ]


def next_to_undo(ledger: Ledger) -> Entry | None:
    """The decision in force that was made or redone last."""
    return max(ledger.entries, key=lambda entry: (entry.revision, entry.number), default=None)


def redoable(ledger: Ledger) -> list[Entry]:
    """The undone decisions, the last to be undone first."""
    undone = (entry for entry in ledger.history if entry.is_undone and entry.revision)
    return sorted(undone, key=lambda entry: -entry.revision)


def next_to_redo(ledger: Ledger) -> Entry | None:
    """The decision that was undone last, unless a newer one has come into force since."""
    if not (undone := redoable(ledger)):
        return None
    last = undone[0]
    is_outdated = any(entry.revision > last.revision and entry.number > last.number for entry in ledger.entries)
    return None if is_outdated else last


def plan_undo(ledger: Ledger, entry: Entry) -> UndoPlan:
    """Work out what an undo involves.

    Two topics never share a name, so a renaming that took the name which comes back is undone too.
    """
    entries = [entry]
    while clashing := (trial := _with_marked(ledger, entries, undone=True)).namesakes() - ledger.namesakes():
        takers = [
            later
            for later in trial.entries
            if isinstance(later.decision, Renaming)
            and later.number > entry.number
            and later.decision.old in clashing
            and not later.decision.merges
        ]
        if not takers:
            raise _name_is_taken(trial, clashing)
        entries.append(takers[-1])
    effects = [f"Two topics would share a name, so this is undone too: {describe(ledger, e)}." for e in entries[1:]]
    standing = [later for later in trial.entries if later.number > entry.number and _overlap(entry, later)]
    if standing:
        others = f", and {counted(len(standing) - 1, 'other decision')}" if standing[1:] else ""
        effects.append(f"What was decided later stays in force: {describe(ledger, standing[0])}{others}.")
    return UndoPlan(entries, effects)


def plan_redo(ledger: Ledger, entry: Entry) -> list[Entry]:
    """The decisions that were undone together with this one. It is refused if others have taken their place."""
    entries = [other for other in ledger.history if other.revision == entry.revision]
    for later in ledger.entries:
        is_newer = later.revision > entry.revision
        if is_newer and any(later.number > undone.number and _overlap(undone, later) for undone in entries):
            raise InputError(f"That cannot be redone, since this came after it: {describe(ledger, later)}.")
    trial = _with_marked(ledger, entries, undone=False)
    if trial.void - ledger.void:
        raise InputError("That cannot be redone, since its topic has been merged.")
    if clashing := trial.namesakes() - ledger.namesakes():
        raise _name_is_taken(trial, clashing)
    return entries


def _with_marked(ledger: Ledger, entries: Sequence[Entry], *, undone: bool) -> Ledger:
    return ledger.with_changed([entry._replace(is_undone=undone) for entry in entries])


def _overlap(earlier: Entry, later: Entry) -> bool:
    """Whether a later decision is about a document that an earlier one settled, or a topic that it changed."""
    first = earlier.decision
    second = later.decision
    if isinstance(first, Renaming) and isinstance(second, Renaming):
        return first.old == second.old or (second.merges and first.old == second.new)
    return not documents_in(first).isdisjoint(documents_in(second))


def _name_is_taken(trial: Ledger, clashing: set[str]) -> InputError:
    name = trial.names.name_of(min(clashing))
    return InputError(f"That would bring back “{name}”, which is now another topic's name. Rename that topic first.")


def _quoted(ledger: Ledger, key: str) -> str:
    if key not in ledger.documents.copies:
        return "a document that is no longer in the files"
    text = ledger.documents.text_of(key).strip()
    start = " ".join(text[:_QUOTED_CHARACTERS].split())
    return f"“{start}…”" if len(text) > _QUOTED_CHARACTERS else f"“{start}”"
