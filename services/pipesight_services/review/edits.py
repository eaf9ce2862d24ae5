"""Carries out one edit on the decisions, and notes in its trail entry what it changed."""

from collections.abc import Iterable

from pipesight.gaps import all_gaps
from pipesight.v1.inspection_pb2 import Inspection, Pipe
from pipesight.v1.review_edit_pb2 import Change, Decisions, TrailEntry
from pipesight.v1.review_pb2 import SignOff
from pipesight.v1.survey_pb2 import DECISION_ACCEPTED, Observation
from pipesight.wording import counted
from pipesight_services.errors import LimitError, NotFoundError, RequestError, StateError
from pipesight_services.review.changes import EDITABLE, changed, entered
from pipesight_services.review.overlay import DECISIONS_FORMAT_VERSION, drafts, steps_left
from pipesight_services.survey.tables import CodeTables

MOST_ADDED = 2000
_UNDOABLE = ("change", "add", "acknowledge_gap", "pipe")


class Editor:
    """`inspection` has the decisions laid over it, and is not changed. `entry` says who does what."""

    def __init__(
        self, inspection: Inspection, decisions: Decisions, entry: TrailEntry, tables: CodeTables
    ) -> None:
        self._inspection = inspection
        self._decisions = decisions
        self._entry = entry
        self._tables = tables

    def apply(self, trail_latest_first: Iterable[TrailEntry]) -> None:
        edit, signed = self._entry.edit, self._inspection.review.HasField("sign_off")
        if not (action := edit.WhichOneof("action")) or (action == "reopen" and not edit.reopen):
            raise RequestError("edit must hold one action")
        if signed != (action == "reopen"):
            raise StateError("it is signed off: reopen it first" if signed else "it is not signed off")
        self._decisions.format_version = DECISIONS_FORMAT_VERSION
        self._decisions.ClearField("sign_off")  # Or one from an earlier run would come back by itself.
        if action == "change":
            self._change(edit.change)
        elif action == "add":
            self._add(edit.add)
        elif action == "acknowledge_gap":
            self._acknowledge(edit.acknowledge_gap)
        elif action == "pipe":
            self._describe(edit.pipe)
        elif action == "undo":
            self._undo(self._undoable(edit.undo, trail_latest_first))
        elif action == "sign_off":
            self._sign_off(edit.sign_off.certificate)

    def _change(self, change: Change) -> None:
        if (before := self._find(change.observation.id)) is None:
            raise NotFoundError(f"there is no observation {change.observation.id[:40]!r}")
        self._keep(before, changed(before, change.observation, change.fields, self._inspection, self._tables))

    def _add(self, given: Observation) -> None:
        if sum(one.added for one in self._inspection.observations) >= MOST_ADDED:
            raise LimitError(f"reviewers can add at most {MOST_ADDED:,} observations to one inspection")
        if not given.HasField("key_time"):
            raise RequestError("an added observation needs a key_time")
        blank = Observation(id=f"a{self._entry.number}", added=True, decision=DECISION_ACCEPTED)
        fields = [field.name for field, _ in given.ListFields() if field.name in EDITABLE]
        self._keep(None, changed(blank, given, fields, self._inspection, self._tables))

    def _acknowledge(self, index: int) -> None:
        if index not in self._inspection.review.gaps:
            raise NotFoundError(f"there is no gap {index} to acknowledge")
        self._entry.gap.CopyFrom(all_gaps(self._inspection)[index])
        if self._entry.gap in self._decisions.acknowledged_gaps:
            raise StateError("that gap has been acknowledged")
        self._decisions.acknowledged_gaps.append(self._entry.gap)

    def _describe(self, pipe: Pipe) -> None:
        self._entry.MergeFrom(TrailEntry(pipe_before=self._inspection.pipe, pipe_after=pipe))
        self._decisions.pipe.CopyFrom(pipe)

    def _sign_off(self, certificate: str) -> None:
        observations, gaps = steps_left(self._inspection.review)
        if observations or gaps:
            raise StateError(
                f"it cannot be signed off yet: {counted(observations, 'observation').lower()} to decide,"
                f" and {counted(gaps, 'gap').lower()} to acknowledge"
            )
        self._decisions.sign_off.CopyFrom(
            SignOff(reviewer=self._entry.reviewer, certificate=certificate, time=self._entry.time)
        )

    def _undoable(self, number: int, trail: Iterable[TrailEntry]) -> TrailEntry:
        undone = set()
        for entry in trail:
            if entry.run != self._entry.run or entry.number < number:
                break
            undone.add(entry.edit.undo)
            own = (entry.token_id, entry.reviewer) == (self._entry.token_id, self._entry.reviewer)
            wanted = entry.number == number if number else own
            if wanted and entry.number not in undone and entry.edit.WhichOneof("action") in _UNDOABLE:
                return entry
        which = f"entry {number} is not an edit" if number else "you have no edit"
        raise StateError(f"{which} that can be undone, since the latest analysis")

    def _undo(self, earlier: TrailEntry) -> None:
        self._entry.edit.undo = earlier.number
        if earlier.HasField("gap"):
            self._entry.gap.CopyFrom(earlier.gap)
            self._decisions.acknowledged_gaps.remove(earlier.gap)
        elif earlier.HasField("pipe_after"):
            if self._inspection.pipe != earlier.pipe_after:
                raise StateError("the pipe's details have been changed since: change them back instead")
            self._describe(earlier.pipe_before)
        elif (present := self._find(earlier.after.id)) != earlier.after:
            raise StateError(f"observation {earlier.after.id} has been changed since: change it back instead")
        else:
            self._keep(present, earlier.before if earlier.HasField("before") else None)

    def _find(self, observation_id: str) -> Observation | None:
        return next((entered(one) for one in self._inspection.observations if one.id == observation_id), None)

    def _keep(self, before: Observation | None, after: Observation | None) -> None:
        self._entry.MergeFrom(TrailEntry(before=before, after=after))
        name, kept = self._entry.after.id or self._entry.before.id, self._decisions.observations
        index = next((index for index, one in enumerate(kept) if one.observation.id == name), len(kept))
        if index == len(kept):
            kept.add(run=self._inspection.run, observation=before)
            if before and before.HasField("finding"):
                kept[index].finding.CopyFrom(self._inspection.findings[before.finding])
        if after is None or after == entered(drafts(self._inspection).get(after.finding, Observation())):
            del kept[index]  # Nothing of a person's is left in it.
            return
        first_finding = kept[index].observation.finding
        kept[index].observation.CopyFrom(after)
        if kept[index].HasField("finding"):
            kept[index].observation.finding = first_finding
