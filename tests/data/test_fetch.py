import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest

from absa_bench.data.fetch import missing_data, read_source
from absa_bench.errors import BenchError
from tests.helpers import pinned


@pytest.fixture(params=["folder", "http"])
def source(request, mirror, server, monkeypatch):
    if request.param == "http":
        monkeypatch.setenv("ABSA_BENCH_MIRROR", server.url + "/")
    return pinned(mirror, "owner/repo/commit/a file.raw", "three-line", "good $T$\r\nfood\r\n1")


def test_a_file_is_fetched_as_it_is_and_then_needs_no_mirror(source, mirror):
    assert read_source(source) == b"good $T$\r\nfood\r\n1"
    shutil.rmtree(mirror)
    assert missing_data([source]) is None
    assert read_source(source) == b"good $T$\r\nfood\r\n1"


def test_a_changed_file_is_refused_and_not_cached(source, mirror, tmp_path):
    (mirror / source.path).write_text("good $T$\nfood\n1")
    with pytest.raises(BenchError, match=f"not the pinned file.*{source.sha256}"):
        read_source(source)
    assert [path for path in (tmp_path / "cache").rglob("*") if path.is_file()] == []


def test_a_damaged_cache_is_fetched_again(source, tmp_path):
    content = read_source(source)
    next((tmp_path / "cache").rglob("*.raw")).write_text("cut")
    assert read_source(source) == content


def test_a_missing_file_is_named(source):
    with pytest.raises(BenchError, match=r"(?s)owner/gone\.raw.*ABSA_BENCH_MIRROR"):
        read_source(replace(source, path="owner/gone.raw"))


def test_the_second_repository_stands_in_for_the_first(mirror, server, monkeypatch):
    monkeypatch.setenv("ABSA_BENCH_MIRROR", server.url)
    source = replace(pinned(mirror, "second/a", "three-line", "text"), path="first/a", second_path="second/a")
    assert read_source(source) == b"text"
    assert (server.fetched[0], server.fetched[-1]) == ("/first/a", "/second/a")


def test_without_a_mirror_the_original_host_is_used(mirror, server, monkeypatch):
    monkeypatch.delenv("ABSA_BENCH_MIRROR")
    monkeypatch.setattr("absa_bench.data.fetch.ORIGIN", server.url)
    assert read_source(pinned(mirror, "a/b", "three-line", "text")) == b"text"
    assert server.fetched == ["/a/b"]


def test_no_network_gives_the_way_out(mirror, dead_url, monkeypatch):
    monkeypatch.setenv("ABSA_BENCH_MIRROR", dead_url)
    with pytest.raises(BenchError, match=r"(?s)does not answer.*data fetch"):
        missing_data([pinned(mirror, "a/b", "three-line", "text")])


@pytest.fixture
def refusals(server, monkeypatch):
    """The statuses that the server answers with before it serves a file, and the waits that they cause."""
    statuses, waits, handler = [], [], server.RequestHandlerClass.func
    serve = handler.do_GET

    def answer(self):
        if not statuses:
            return serve(self)
        self.send_response(status := statuses.pop(0))
        if status == 429:
            self.send_header("Retry-After", "7")
        self.end_headers()

    monkeypatch.setattr(handler, "do_GET", answer)
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=waits.append))
    monkeypatch.setenv("ABSA_BENCH_MIRROR", server.url)
    return statuses, waits


def test_a_busy_host_is_asked_again_after_the_wait_that_it_names(refusals, mirror):
    statuses, waits = refusals
    statuses += [429, 503]
    assert read_source(pinned(mirror, "a/b", "three-line", "text")) == b"text"
    assert waits == [7, 2]


@pytest.mark.parametrize(("status", "requests"), [(429, 6), (403, 1)])
def test_a_host_that_keeps_refusing_is_given_up(status, requests, refusals, mirror, server):
    statuses, _ = refusals
    statuses += [status] * 10
    with pytest.raises(BenchError, match=f"(?s){status}.*data fetch"):
        read_source(pinned(mirror, "a/b", "three-line", "text"))
    assert len(server.fetched) == requests
