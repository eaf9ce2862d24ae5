import sqlite3
import threading
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from gateway_server import PATIENCE, creation
from pipesight_services.errors import DiskFullError, PipesightError, SettingsError
from pipesight_services.gateway.jobs.expiry import expire_uploads
from pipesight_services.gateway.messages import record_message
from pipesight_services.gateway.store.database import Database
from pipesight_services.gateway.store.in_folder import Folder
from pipesight_services.gateway.store.records import Record, Result
from pipesight_services.gateway.store.store import Store
from pipesight_services.gateway.store.tables import metadata, now
from pipesight_services.runtime.repeating import repeating


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path)) as opened:
        yield opened


@pytest.fixture
def record(store):
    stated = creation(b"video").inspection.SerializeToString()
    return store.transitions.create(Record("1", "default", stated, now(), now()))


def test_the_migrations_give_the_schema_that_the_code_uses(tmp_path):
    with closing(Database(tmp_path / "a.sqlite")) as database, database.reading() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, metadata) == []


def test_a_newer_or_damaged_database_is_refused(tmp_path):
    Database(tmp_path / "a.sqlite").close()
    with closing(sqlite3.connect(tmp_path / "a.sqlite")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '999'")
    with pytest.raises(SettingsError, match="newer Pipesight"):
        Database(tmp_path / "a.sqlite")
    (tmp_path / "b.sqlite").write_bytes(b"x" * 4096)
    with pytest.raises(SettingsError, match="not a database"):
        Database(tmp_path / "b.sqlite")


def test_a_result_of_a_newer_format_is_not_misread(record):
    with pytest.raises(PipesightError, match="newer Pipesight"):
        record_message(record, Result(2, b""))


def test_a_full_database_and_a_full_folder_are_named(tmp_path):
    def overfill(connection):
        connection.exec_driver_sql("PRAGMA max_page_count = 1")
        connection.exec_driver_sql("CREATE TABLE filler AS SELECT zeroblob(1000000)")

    with closing(Database(tmp_path / "a.sqlite")) as database:  # noqa: SIM117
        with pytest.raises(DiskFullError), database.writing() as connection:
            overfill(connection)
    with pytest.raises(DiskFullError):
        Folder(tmp_path / "files", reserve_bytes=1 << 60).append("1", 0, b"a", 2, "")


def test_an_inspection_finishes_once(store, record):
    transitions, result = store.transitions, Result(1, b"")
    running = transitions.begin_try(transitions.accept_video(record))
    assert transitions.accept_video(record) is None
    assert transitions.succeed(running, result).state == "SUCCEEDED"
    late = (
        transitions.succeed(running, result),
        transitions.fail(running, "INTERNAL", ""),
        transitions.cancel(running),
    )
    assert late == (None, None, None)
    assert [job.kind for job in transitions.promised_jobs(10)] == ["analyze", "notify"]


def test_a_worker_on_an_earlier_run_cannot_finish_the_next(store, record):
    transitions = store.transitions
    earlier = transitions.begin_try(transitions.accept_video(record))
    transitions.begin_try(transitions.start_next_run(transitions.cancel(earlier), None))
    assert transitions.succeed(earlier, Result(1, b"")) is None


def test_housekeeping_queues_a_whole_upload_that_a_crash_left(store, record):
    store.files.uploads.append(record.id, 0, b"vid", 5, "")
    expire_uploads(store, idle_hours=1)
    assert store.inspections.find(record.id).state == "UPLOADING"
    store.files.video(record).write(b"video")
    expire_uploads(store, idle_hours=0)
    assert store.inspections.find(record.id).state == "QUEUED"


def test_a_change_is_news_once_it_can_be_read(store, record):
    news, seen = store.transitions.news, []
    with news.next_change(record.id) as change, news.next_change("another") as other:
        change.add_done_callback(lambda _: seen.append(store.inspections.find(record.id).state))
        assert not news.job_promised.is_set()
        store.transitions.accept_video(record)
    assert (seen, other.done(), news.job_promised.is_set()) == (["QUEUED"], False, True)


def test_a_chore_can_be_called_before_its_time():
    sooner, rounds = threading.Event(), threading.Semaphore(0)
    with repeating(rounds.release, 10 * PATIENCE, at_once=False, sooner=sooner):
        for _ in range(3):
            sooner.set()
            assert rounds.acquire(timeout=PATIENCE)
    assert not rounds.acquire(blocking=False)
