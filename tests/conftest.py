"""Every test runs in an empty folder with an empty cache. Only `slow` ones can leave the machine."""

import multiprocessing
import os
import shutil
import socket
import threading
import zipfile
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import huggingface_hub
import pytest
import torch
import transformers
from hypothesis import HealthCheck, settings
from stanza.resources import common as stanza_resources

from absa_bench.encoders import ENCODERS, GLOVE_FILE, find_encoder
from absa_bench.runner import worker
from tests import standins
from tests.toy_data import use_toy_suites

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
torch.set_num_threads(1)
# Workers of commands run in this process skip their slow imports. Tests that use `shell` start real ones.
worker.START_METHOD = "forkserver"
multiprocessing.set_forkserver_preload(
    ["absa_bench.runner.worker", "absa_bench.systems.trained.system", "transformers.models.bert.modeling_bert"]
)
transformers.logging.disable_progress_bar()
if (given := os.environ.get("ABSA_BENCH_MIRROR")) and Path(given).is_dir():
    os.environ["ABSA_BENCH_MIRROR"] = str(Path(given).resolve())  # tests change folder


@pytest.fixture(scope="session")
def dead_url():
    """A loopback port that is ours, and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(autouse=True)
def isolated(request, tmp_path, tmp_path_factory, monkeypatch, dead_url):
    def setting(module, constant, variable, value):  # for this process, and for those it starts
        monkeypatch.setattr(module, constant, value)
        monkeypatch.setenv(variable, str(value))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    setting(stanza_resources, "DEFAULT_MODEL_DIR", "STANZA_RESOURCES_DIR", str(tmp_path / "stanza"))
    setting(stanza_resources, "DEFAULT_RESOURCES_URL", "STANZA_RESOURCES_URL", dead_url)
    slow = request.node.get_closest_marker("slow")
    if slow and not slow.kwargs.get("offline"):
        monkeypatch.setenv("ABSA_BENCH_CACHE", str(tmp_path_factory.getbasetemp() / "real-data"))
        return
    monkeypatch.setenv("ABSA_BENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("ABSA_BENCH_MIRROR", str(tmp_path / "mirror"))
    setting(huggingface_hub.constants, "HF_HUB_CACHE", "HF_HUB_CACHE", str(tmp_path / "hub"))
    setting(huggingface_hub.constants, "HF_HUB_OFFLINE", "HF_HUB_OFFLINE", True)


@pytest.fixture
def mirror(tmp_path):
    return tmp_path / "mirror"


@pytest.fixture
def server(mirror):
    """Serves the mirror folder on loopback, and lists the paths that were fetched."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            if self.command == "GET":
                running.fetched.append(self.path)

    mirror.mkdir(exist_ok=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=mirror)) as running:
        running.url, running.fetched = f"http://127.0.0.1:{running.server_port}", []
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """An architecture's name -> the EncoderFiles of its stand-in."""

    @cache
    def make(architecture):
        folder = tmp_path_factory.mktemp("encoders") / f"tiny-{architecture}"
        folder.mkdir()
        if architecture == "glove":
            standins.make_vectors(folder / "tiny.txt")
            return find_encoder(str(folder / "tiny.txt"))[0]
        standins.ENCODERS[architecture](folder)
        return find_encoder(str(folder))[0]

    return make


@pytest.fixture(scope="session")
def tiny_bert(tiny):
    return tiny("bert")


@pytest.fixture(scope="session")
def stanza_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stanza")
    standins.make_stanza(folder)
    return folder


@pytest.fixture
def tiny_stanza(isolated, stanza_folder, monkeypatch):
    monkeypatch.setattr(stanza_resources, "DEFAULT_MODEL_DIR", str(stanza_folder))
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(stanza_folder))


@pytest.fixture(scope="session")
def spacy_parser():
    """The `--parser` of the slow tests: the installed en_core_web_md, unless a folder is named."""
    return f"spacy:{os.environ.get('ABSA_BENCH_TEST_SPACY', 'en_core_web_md')}"


@pytest.fixture
def stand_ins(tiny, tiny_stanza, tmp_path, mirror, monkeypatch):
    """Toy data, a tiny parser, and tiny encoders where the hub's cache would hold the real ones."""
    use_toy_suites(mirror, monkeypatch)
    for name, architecture in {"bert": "bert", "deberta": "deberta", "minilm": "bert", "glove": "glove"}.items():
        repository = ENCODERS[name]
        cached = tmp_path / "hub" / f"models--{repository.id.replace('/', '--')}"
        commit = "d" * 40 if repository.revision == "main" else repository.revision
        snapshot = shutil.copytree(tiny(architecture).folder, cached / "snapshots" / commit)
        (cached / "refs").mkdir()
        (cached / "refs/main").write_text(commit)
    with zipfile.ZipFile(snapshot / GLOVE_FILE, "w") as archive:
        archive.write(snapshot / "tiny.txt", "glove.840B.300d.txt")
    monkeypatch.setattr("absa_bench.encoders.GLOVE_WIDTH", tiny("glove").width)


def pytest_sessionfinish(session):
    """A test that is skipped in CI checks nothing."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
