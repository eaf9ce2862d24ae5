"""`pipesight inspections review`."""

from typing import Annotated

from pipesight_cli.inspections_names import Name, full_name
from pipesight_cli.options import CaFile, Json, RequiredServer, option
from pipesight_cli.remote import connect
from pipesight_cli.terminal import command
from pipesight_services.errors import NotFoundError, RequestError, StateError


def review(
    name: Name,
    server: RequiredServer,
    accept: Annotated[list[str] | None, option("--accept", "Accept this observation.", metavar="ID")] = None,
    reject: Annotated[list[str] | None, option("--reject", "Reject this observation.", metavar="ID")] = None,
    change: Annotated[str | None, option("--change", "Only correct this observation.", metavar="ID")] = None,
    add: Annotated[str | None, option("--add", "Add a missed defect, with --at.", metavar="LABEL")] = None,
    acknowledge: Annotated[
        list[int] | None, option("--acknowledge", "Acknowledge this gap.", metavar="GAP", min=1, max=1 << 30)
    ] = None,
    undo: Annotated[bool, option("--undo", "Take back your latest edit.")] = False,
    sign_off: Annotated[bool, option("--sign-off", "Sign the survey off, after any other edits.")] = False,
    reopen: Annotated[bool, option("--reopen", "Withdraw the sign-off, before any other edits.")] = False,
    label: Annotated[str | None, option("--relabel", "Its class, such as roots.", metavar="LABEL")] = None,
    at: Annotated[str | None, option("--at", "Its key frame's time, such as 104.3 or 1:44.")] = None,
    start: Annotated[str | None, option("--start", "When it comes into view.")] = None,
    end: Annotated[str | None, option("--end", "When it leaves the view.")] = None,
    code: Annotated[list[str] | None, option("--code", "Such as en:BAB-BA, pacp:CL or cjj:PL.")] = None,
    grade: Annotated[list[str] | None, option("--grade", "Such as pacp:3 or cjj:2.")] = None,
    distance: Annotated[str | None, option("--distance", "Such as 12.4, 12.4m or 40ft.")] = None,
    end_distance: Annotated[str | None, option("--end-distance", "Where a long defect ends.")] = None,
    clock: Annotated[str | None, option("--clock", "Such as 3 or 10-2.")] = None,
    size: Annotated[str | None, option("--size", "Such as 5mm, 2in, 20% or 30degrees.")] = None,
    box: Annotated[str | None, option("--box", "Left,top,right,bottom, each from 0 to 1.")] = None,
    remark: Annotated[str | None, option("--remark", "Free text.")] = None,
    reviewer: Annotated[str, option("--reviewer", "Your name. By default the token's label.")] = "",
    certificate: Annotated[str, option("--certificate", "Your certificate's number, for the sign-off.")] = "",
    etag: Annotated[
        str | None, option("--etag", "Refuse if the review has changed since it had this.")
    ] = None,
    trail: Annotated[bool, option("--trail", "Show who made which edit, in place of the review.")] = False,
    json: Json = False,
    ca_file: CaFile = None,
) -> None:
    """Show an inspection's review, after making any edits. An empty value clears its field."""
    with command("server"), connect(server, ca_file) as client:
        from pipesight.names import shown
        from pipesight.serialization import to_json
        from pipesight.v1.review_edit_pb2 import Change, Edit
        from pipesight.v1.review_pb2 import SignOff
        from pipesight.v1.survey_pb2 import DECISION_ACCEPTED, DECISION_REJECTED, Observation
        from pipesight_cli.inspections_tables import print_review, print_trail
        from pipesight_cli.inspections_values import with_values
        from pipesight_cli.summary import state_of

        inspection = client.get(full_name(name))
        if not inspection.HasField("review") and not trail:
            raise StateError(f"{inspection.name} is {state_of(inspection)}: there is nothing to review")
        typed = {
            "label": add or label,
            "key_time": at,
            "start": start,
            "end": end,
            "box": box,
            "remark": remark,
        }
        typed |= {"distance": distance, "end_distance": end_distance, "clock": clock, "size": size}
        values = {field: text and shown(text) for field, text in typed.items()}
        decisions = [(one, DECISION_ACCEPTED) for one in accept or ()]
        decisions += [(one, DECISION_REJECTED) for one in reject or ()]
        targets = [*decisions, *([(change, None)] if change else [])]
        given, fields = with_values(Observation(), values, code or (), grade or ())
        if fields and len(targets) + bool(add) != 1:
            raise RequestError("values need exactly one of --accept, --reject, --change or --add")

        edits = [Edit(reopen=True)] * reopen + [Edit(undo=0)] * undo + [Edit(add=given)] * bool(add)
        known = {one.id: one for one in inspection.observations}
        for target, decision in targets:
            if target not in known:
                raise NotFoundError(f"there is no observation {target!r}")
            given, fields = with_values(known[target], values, code or (), grade or ())
            if decision:
                given.decision, fields = decision, [*fields, "decision"]
            edits.append(Edit(change=Change(observation=given, fields=fields)))
        for gap in acknowledge or ():
            if gap - 1 not in inspection.review.gaps:
                raise NotFoundError(f"there is no gap {gap}")
            edits.append(Edit(acknowledge_gap=gap - 1))
        edits += [Edit(sign_off=SignOff(certificate=shown(certificate)))] * sign_off

        etag = shown(etag or inspection.review.etag)
        for edit in edits:
            etag = client.review(inspection.name, etag, edit, shown(reviewer)).review.etag
        inspection = client.get(inspection.name) if edits else inspection
        if json:
            for message in client.trail(inspection.name) if trail else [inspection]:
                print(to_json(message))
        elif trail:
            print_trail(client.trail(inspection.name))
        else:
            print_review(inspection)
