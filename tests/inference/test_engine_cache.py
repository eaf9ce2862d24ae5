import os
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace

import pytest

from pipesight_services.inference.engine_cache import EngineCache, EngineKey

KEY = EngineKey("detector", "a" * 64, "10.3.0", "Orin sm87x8", "fp16", "32 pictures")
OTHERS = {
    "network": "static",
    "graph_hash": "a" * 63 + "b",
    "runtime": "10.3.1",
    "device": "Orin/sm87x8",
    "precision": "fp32",
    "settings": "64 pictures",
}


@pytest.mark.parametrize("field", [field.name for field in fields(EngineKey)])
def test_each_part_of_the_key_gets_an_engine_of_its_own(tmp_path, field):
    cache, other = EngineCache(tmp_path), replace(KEY, **{field: OTHERS[field]})
    assert cache.plan(KEY, lambda: b"first") == b"first"
    assert cache.plan(other, lambda: b"second") == b"second"
    assert EngineCache(tmp_path).plan(KEY, lambda: b"third") == b"first"
    assert cache.path(other).parent == tmp_path


@pytest.mark.parametrize("kept", [0, 32, -1])
def test_an_engine_cut_short_by_a_loss_of_power_is_built_again(tmp_path, kept):
    cache = EngineCache(tmp_path)
    cache.plan(KEY, lambda: b"first")
    cache.path(KEY).write_bytes(cache.path(KEY).read_bytes()[:kept])
    assert cache.plan(KEY, lambda: b"second") == b"second"


def test_the_oldest_engines_are_dropped(tmp_path):
    cache, keys = EngineCache(tmp_path), [replace(KEY, network=name) for name in "cab"]
    for age, key in enumerate(keys):
        cache.plan(key, lambda: b"plan")
        os.utime(cache.path(key), (0, 100 - age))
    cache.keep_newest(2)
    assert [cache.path(key).exists() for key in keys] == [True, True, False]


def test_a_build_that_fails_leaves_no_engine(tmp_path):
    cache = EngineCache(tmp_path)
    with pytest.raises(ZeroDivisionError):
        cache.plan(KEY, lambda: 1 / 0)
    assert not cache.path(KEY).exists()


def test_callers_at_once_share_one_build(tmp_path):
    together, builds = threading.Barrier(4), []

    def build():
        builds.append(None)
        threading.Event().wait(0.1)
        return b"plan"

    def ask(_):
        together.wait()
        return EngineCache(tmp_path).plan(KEY, build)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(4))) == [b"plan"] * 4
    assert len(builds) == 1


def test_the_folder_is_the_users_own_unless_one_is_named(tmp_path, monkeypatch):
    monkeypatch.delenv("PIPESIGHT_ENGINE_CACHE", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert EngineCache().folder == tmp_path / "pipesight/engines"
    monkeypatch.setenv("PIPESIGHT_ENGINE_CACHE", str(tmp_path / "named"))
    assert EngineCache().folder == tmp_path / "named"
