"""`pipesight inspections describe`."""

from typing import Annotated

from pipesight.names import shown
from pipesight_cli import pipe_options
from pipesight_cli.inspections_names import Name, full_name
from pipesight_cli.options import CaFile, Json, RequiredServer, option
from pipesight_cli.remote import connect
from pipesight_cli.terminal import command, print_table
from pipesight_services.errors import StateError


def describe(
    name: Name,
    server: RequiredServer,
    pipe_id: pipe_options.Id = None,
    upstream_manhole: pipe_options.Upstream = None,
    downstream_manhole: pipe_options.Downstream = None,
    direction: pipe_options.Travel = None,
    diameter_mm: pipe_options.Diameter = None,
    material: pipe_options.Material = None,
    length_m: pipe_options.Length = None,
    district: Annotated[int | None, option("--district-importance", "CJJ 181's K.", min=0, max=10)] = None,
    soil: Annotated[int | None, option("--soil-importance", "CJJ 181's T.", min=0, max=10)] = None,
    reviewer: Annotated[str, option("--reviewer", "Your name. By default the token's label.")] = "",
    json: Json = False,
    ca_file: CaFile = None,
) -> None:
    """Show the pipe's details, after correcting those that are given."""
    given = pipe_options.stated(
        id=pipe_id,
        upstream_manhole=upstream_manhole,
        downstream_manhole=downstream_manhole,
        direction=direction,
        diameter_mm=diameter_mm,
        material=material,
        length_m=length_m,
        district_importance=district,
        soil_importance=soil,
    )
    with command("server"), connect(server, ca_file) as client:
        from pipesight.serialization import to_json
        from pipesight.v1.inspection_pb2 import Pipe
        from pipesight.v1.review_edit_pb2 import Edit
        from pipesight_cli.inspections_tables import pipe_cells

        inspection = client.get(full_name(name))
        pipe = inspection.pipe
        if given:
            if not inspection.HasField("review"):
                raise StateError(f"{inspection.name} has no result yet: describe it once it has")
            fields = {field.name: value for field, value in pipe.ListFields()}
            fields |= {field: shown(one) if isinstance(one, str) else one for field, one in given.items()}
            pipe = Pipe(**fields)
            client.review(inspection.name, inspection.review.etag, Edit(pipe=pipe), shown(reviewer))
        if json:
            print(to_json(pipe))
        else:
            print_table(["Detail", "Value"], [list(row) for row in pipe_cells(pipe).items()])
