"""Pinned files: from the cache, or else from a mirror or the original host, checked by SHA-256."""

import os
import shutil
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

import pooch
import requests
from requests.adapters import HTTPAdapter, Retry

from absa_bench.download import BUSY, Download, cache_folder, no_answer, writable_cache
from absa_bench.errors import BenchError
from absa_bench.hashing import file_sha256
from absa_bench.spec import Source

ORIGIN = "https://raw.githubusercontent.com"
SCHEMES = ("http://", "https://")
RETRY = Retry(total=5, connect=2, read=2, backoff_factor=1, status_forcelist=BUSY, raise_on_status=False)
WAY_OUT = (
    "Run `absa-bench data fetch SUITE` where there is a network and copy the cache (ABSA_BENCH_CACHE), "
    "or set ABSA_BENCH_MIRROR to a folder or URL that holds the files."
)


def read_source(source: Source) -> bytes:
    if source.package:
        return (files(source.package) / source.path).read_bytes()
    if download := missing_data([source]):
        download.fetch()
    return _cached(source).read_bytes()


def is_cached(source: Source) -> bool:
    return bool(source.package) or (_cached(source).is_file() and file_sha256(_cached(source)) == source.sha256)


def is_at_hand(source: Source) -> bool:
    """Whether it can be read with no network."""
    return is_cached(source) or (not _is_url(_host()) and Path(_host(), source.path).expanduser().is_file())


def missing_data(sources: Iterable[Source]) -> Download | None:
    """What has to be fetched. Raises BenchError at once if that cannot work."""
    missing = [source for source in dict.fromkeys(sources) if not is_cached(source)]
    if not missing:
        return None
    host = _host()
    if _is_url(host):
        if cause := no_answer(host):
            raise BenchError(f"The data is not cached, and {host} does not answer ({cause}).\n{WAY_OUT}")
    elif absent := [source.path for source in missing if not Path(host, source.path).expanduser().is_file()]:
        more = f" and {len(absent) - 1} more" if len(absent) > 1 else ""
        raise BenchError(f"The mirror {host} (ABSA_BENCH_MIRROR) lacks {absent[0]}{more}.\n{WAY_OUT}")
    what = f"{len(missing)} data file{'s' * (len(missing) > 1)} from {host}"
    size = sum(source.size for source in missing)
    return Download(what, size, lambda: _fetch_all(missing, host))


def _fetch_all(sources: list[Source], host: str) -> None:
    writable_cache("data")
    for source in sources:
        _fetch(source, host)


def _fetch(source: Source, host: str) -> None:
    pooch.get_logger().setLevel("WARNING")
    downloader = _get if _is_url(host) else _copy
    target = _cached(source)
    causes = []
    for path in filter(None, (source.path, source.second_path)):
        location = f"{host}/{quote(path) if _is_url(host) else path}"
        try:
            pooch.retrieve(location, f"sha256:{source.sha256}", target.name, target.parent, downloader=downloader)
        except (requests.RequestException, OSError) as error:
            causes.append(f"Cannot fetch {location}: {error}")
        except ValueError:
            causes.append(f"{location} is not the pinned file: its SHA-256 is not {source.sha256}.")
        else:
            return
    raise BenchError("\n".join([*causes, WAY_OUT]))


def _get(url: str, target: str, _: object) -> None:
    """Tries again while the host is busy, and waits as long as it asks."""
    with requests.Session() as session:
        for scheme in SCHEMES:
            session.mount(scheme, HTTPAdapter(max_retries=RETRY))
        response = session.get(url, timeout=30)
    response.raise_for_status()
    Path(target).write_bytes(response.content)


def _copy(location: str, target: str, _: object) -> None:
    shutil.copyfile(Path(location).expanduser(), target)


def _cached(source: Source) -> Path:
    return cache_folder() / "data" / source.path


def _host() -> str:
    return (os.environ.get("ABSA_BENCH_MIRROR") or ORIGIN).rstrip("/")


def _is_url(host: str) -> bool:
    return host.startswith(SCHEMES)
