"""Finding an encoder, against a loopback server that answers like the hub."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from absa_bench.encoders import find_encoder, weight_files
from absa_bench.hashing import files_digest
from tests.helpers import shell

COMMIT = "c" * 40


@pytest.fixture
def hub(tiny, monkeypatch, request):
    """Holds `some/deberta`, with weights in a .bin and large files that are not needed. It is busy at first."""
    files = {path.name: path.read_bytes() for path in tiny("deberta").folder.iterdir()}
    files |= dict.fromkeys(["tf_model.h5", "pytorch_model.generator.bin"], b"0" * 10**7)
    lists_sizes = getattr(request, "param", True)
    listing = {
        "id": "some/deberta",
        "sha": COMMIT,
        "siblings": [{"rfilename": name, "size": len(files[name]) if lists_sizes else None} for name in files],
    }
    fetched, busy = [], [429]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if "api/models/some/deberta" in self.path and busy:
                self.send_error(busy.pop())
                return
            name = self.path.rpartition("/")[2]
            body = json.dumps(listing).encode() if self.path.startswith("/api/") else files.get(name, b"")
            self.send_response(200 if "some/deberta" in self.path else 404)
            for header in {
                "X-Repo-Commit": COMMIT,
                "ETag": hashlib.sha256(body).hexdigest(),
                "Content-Length": len(body),
            }.items():
                self.send_header(*header)
            self.end_headers()
            if self.command == "GET":
                fetched.append(name)
                self.wfile.write(body)

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.delenv("HF_HUB_OFFLINE")
        yield fetched
        server.shutdown()


@pytest.mark.slow(offline=True)
@pytest.mark.parametrize("hub", [False], indirect=True)
def test_sizes_are_asked_for_where_a_mirror_lists_none(hub):
    planned = shell("run --suite demo --models vanilla --encoders some/deberta --dry-run")
    assert "encoder some/deberta (0.4 MB)" in planned.stderr
    assert "pytorch_model.bin" not in hub


@pytest.mark.slow(offline=True)
def test_a_hub_id_is_announced_then_fetched_then_found_offline(hub, tmp_path, monkeypatch):
    command = "run --suite demo --models vanilla --seeds 1 --limit 20 --encoders some/deberta"
    wrong = shell(f"{command},no/such --dry-run")
    assert (wrong.returncode, "encoder no/such" in wrong.stderr, "Traceback" in wrong.stderr) == (2, True, False)
    assert "pytorch_model.bin" not in hub
    assert "Downloading encoder some/deberta (0.4 MB)" in shell("data fetch demo --encoders some/deberta").stderr
    assert not {"tf_model.h5", "pytorch_model.generator.bin"} & set(hub)

    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert shell(command).returncode == 0
    assert json.loads(next(tmp_path.glob("results/**/run.json")).read_text())["encoder_revision"] == COMMIT


def test_a_spare_weight_file_is_not_shipped_but_stays_in_a_folders_hash(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert.folder, tmp_path / "sharded")
    (folder / "model.safetensors").unlink()
    shards = [folder / f"pytorch_model-0000{number}-of-00002.bin" for number in (1, 2)]
    for file in (*shards, folder / "pytorch_model.generator.bin"):
        file.write_text(file.name)
    encoder, _ = find_encoder(str(folder))
    assert weight_files(encoder) == shards
    assert encoder.revision == files_digest(sorted(folder.iterdir()))
