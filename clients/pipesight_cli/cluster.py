"""`pipesight cluster`."""

from __future__ import annotations

from dataclasses import asdict
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipesight_cli.options import Json, option
from pipesight_cli.terminal import command, plain, print_table, say
from pipesight_services.cluster.names import NAMESPACE, Profile
from pipesight_services.errors import SettingsError

if TYPE_CHECKING:
    from pipesight_services.cluster.status import ClusterStatus

app = typer.Typer(no_args_is_help=True, help="Look after Pipesight on Kubernetes.")

Kubeconfig = Annotated[Path | None, option("--kubeconfig", "By default KUBECONFIG, or ~/.kube/config.")]
Context = Annotated[str | None, option("--context", "One of its contexts, in place of the current one.")]


@app.command()
def status(
    namespace: Annotated[str, option("--namespace", "Where the overlays were applied.")] = NAMESPACE,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    json: Json = False,
) -> None:
    """Show what is ready, which bundle each part serves, and the edge nodes."""
    with command("cluster"):
        from pipesight_services.cluster.connection import connected
        from pipesight_services.cluster.status import read_status

        with connected(kubeconfig, context) as api:
            found = read_status(api, namespace)
        if json:
            print(dumps(asdict(found)))
        else:
            _show(found)


@app.command()
def label_edge(
    node: Annotated[str, typer.Argument(help="A Jetson that has joined the cluster.")],
    profile: Annotated[Profile | None, option("--profile", "The overlay whose agent it is to run.")] = None,
    remove: Annotated[bool, option("--remove", "Stop its agent. The spool stays on the board.")] = False,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Enrol a Jetson under a profile."""
    with command("cluster"):
        if remove == bool(profile):
            raise SettingsError(f"give either --profile {'|'.join(Profile)} or --remove")
        from pipesight_services.cluster.connection import connected
        from pipesight_services.cluster.enrolment import set_profile

        with connected(kubeconfig, context) as api:
            set_profile(api, node, profile)
        say(f"{node} is enrolled as {profile.value}" if profile else f"{node} is not an edge node now")


def _show(found: ClusterStatus) -> None:
    rows = []
    for part in found.parts:
        serving = ", ".join(f"{bundle} ({pods})" for bundle, pods in sorted(part.serving.items()))
        rows.append([part.name, f"{part.ready}/{part.wanted}", part.bundle, serving or "nothing"])
    print_table(["Part", "Ready", "Set to", "Serving"], rows)
    print()
    if found.edge_nodes:
        rows = [
            [node.name, node.profile, "online" if node.online else "offline", node.agent, node.bundle]
            for node in found.edge_nodes
        ]
        print_table(["Edge node", "Profile", "Link", "Agent", "Bundle"], rows)
    else:
        print("  No edge node is enrolled.")
    if problems := [f"{part.name}: {problem}" for part in found.parts for problem in part.problems]:
        print("", *(f"  {plain(problem)}" for problem in problems), sep="\n")
