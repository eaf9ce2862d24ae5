"""A whole run of the agent: its spool, its page, and a last word on what has not been delivered."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pipesight_services.edge.agent import Agent, Settings
from pipesight_services.edge.courier import Courier
from pipesight_services.edge.link import Link
from pipesight_services.edge.lookout import Alert
from pipesight_services.edge.names import DEFAULT_PAGE_PORT, page_note
from pipesight_services.edge.notices import Notices
from pipesight_services.edge.page.app import page_app
from pipesight_services.edge.recorder import recover_surveys
from pipesight_services.edge.spool import Spool, open_spool
from pipesight_services.edge.watcher import Watcher
from pipesight_services.errors import SettingsError
from pipesight_services.runtime.http_server import serving_http
from pipesight_services.runtime.listener import Listener

_log = logging.getLogger(__name__)
_MOST_CONNECTIONS = 64


def run_agent(
    settings: Settings,
    data_dir: Path,
    page_port: int | None,
    watcher: Watcher,
    link: Link | None,
    notices: Notices,
    on_alert: Callable[[Alert], object],
    stopping: threading.Event,
) -> None:
    with open_spool(data_dir, notices) as spool:
        agent = Agent(settings, spool, watcher, link, notices, on_alert)
        with _serving_page(agent, page_port, page_note(data_dir)) as url:
            _log.info("watching %s. The operator's page is %s", settings.source.name, url)
            agent.run(stopping)
        _report_backlog(spool)


def deliver_spool(data_dir: Path, link: Link, notices: Notices) -> bool:
    """Whether the spool is now empty. A survey that was left open is closed first."""
    with open_spool(data_dir, notices) as spool:
        recover_surveys(spool, camera=None)
        (at_once := threading.Event()).set()
        Courier(spool, link, notices).run(at_once)
        _report_backlog(spool)
        return not spool.folders()


@contextmanager
def _serving_page(agent: Agent, port: int | None, note: Path) -> Iterator[str]:
    with ExitStack() as stack:

        def serve(port: int) -> str:
            return stack.enter_context(serving_http(page_app(agent), Listener(port), _MOST_CONNECTIONS))

        try:
            url = serve(DEFAULT_PAGE_PORT if port is None else port)
        except SettingsError:
            if port is not None:
                raise
            url = serve(0)
        stack.callback(note.unlink, missing_ok=True)
        note.write_text(url)
        yield url


def _report_backlog(spool: Spool) -> None:
    for folder in spool.folders():
        _log.warning(
            "survey %s stays spooled in %s. The next run with --server delivers it", folder.name, spool.folder
        )
