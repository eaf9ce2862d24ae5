import json
from pathlib import Path

from typer.testing import CliRunner

from pipesight_cli.app import app


def test_a_server_gives_the_same_exports_and_a_rerun_uploads_nothing(server, token, client, video, tmp_path):
    (tmp_path / "table.csv").write_text("time,distance\n0,0\n60,30\n")
    (tmp_path / "pipes.csv").write_text(f"video,pipe,direction,upstream\n{video.name},P1,down,M1\n")
    options = [
        "--distance-table",
        tmp_path / "table.csv",
        "--distance-unit",
        "ft",
        "--pipes",
        tmp_path / "pipes.csv",
    ]

    def analyze(out, *more):
        arguments = ["analyze", video, "--json", "--out", tmp_path / out, *options, *more]
        result = CliRunner().invoke(app, list(map(str, arguments)), env={"PIPESIGHT_TOKEN": token})
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    local = analyze("local", "--format", "csv,pacp")
    first = analyze("remote", "--server", server.address, "--format", "csv")
    second = analyze("remote", "--server", server.address, "--format", "pacp")
    assert second == first
    assert first["observations"][0]["distance"]["unit"] == "DISTANCE_UNIT_FEET"
    for name in ("report.html", "observations.csv", "PACP_Conditions.csv", "PACP_Inspections.csv"):
        assert Path(first["folder"], name).read_bytes() == Path(local["folder"], name).read_bytes()

    client.delete(first["name"])
    assert analyze("remote", "--server", server.address)["name"] != first["name"]
