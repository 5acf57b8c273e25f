"""Files from the model hub: found in its cache, or else promised as a Download."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import sleep

import huggingface_hub as hub
from huggingface_hub.errors import HfHubHTTPError

from absa_bench.download import BUSY, PROBE_SECONDS, Download, no_answer
from absa_bench.errors import BenchError

LISTING_WAITS = (1, 4, 16)  # seconds


@dataclass(frozen=True)
class Repository:
    id: str
    revision: str = "main"  # whichever commit it names is recorded and hashed

    def cached(self, file: str) -> Path | None:
        """The file's folder is named after the commit."""
        try:
            found = hub.try_to_load_from_cache(self.id, file, revision=self.revision)
        except ValueError as error:
            raise BenchError(f"The encoder '{self.id}' is neither a folder nor a valid hub id.") from error
        return Path(found) if isinstance(found, str) else None

    def get(self, file: str) -> Path:
        try:
            return Path(hub.hf_hub_download(self.id, file, revision=self.revision))
        except Exception as error:  # the hub's client raises its own errors and its HTTP library's
            raise self.unavailable(error) from error

    def plan_download(self, choose: Callable[[list[str]], list[str]]) -> tuple[Path, Download]:
        """Where the files that `choose` picks from the listing will lie, and the download that gets them."""
        if hub.constants.HF_HUB_OFFLINE:
            raise self.unavailable("HF_HUB_OFFLINE is set")
        if cause := no_answer(hub.constants.ENDPOINT):
            raise self.unavailable(f"{hub.constants.ENDPOINT} does not answer ({cause})")
        try:
            info = self._listing()
        except Exception as error:
            raise self.unavailable(error) from error
        sizes = {file.rfilename: file.size for file in info.siblings or [] if "/" not in file.rfilename}
        if not (files := choose(list(sizes))) or not info.sha:
            raise self.unavailable("the repository holds no weights in a known format")
        folder = Path(hub.constants.HF_HUB_CACHE, f"models--{self.id.replace('/', '--')}", "snapshots", info.sha)
        size = sum(sizes[file] or self._size_of(file) for file in files)
        return folder, Download(f"encoder {self.id}", size or None, lambda: [self.get(file) for file in files])

    def _size_of(self, file: str) -> int:
        """Some mirrors list no sizes. A ready-made model's time and memory are estimated from its size."""
        try:
            return hub.get_hf_file_metadata(hub.hf_hub_url(self.id, file, revision=self.revision)).size or 0
        except Exception as error:
            raise self.unavailable(error) from error

    def _listing(self) -> hub.ModelInfo:
        """The hub's client tries a busy host again for a file, but not for a listing."""
        ask = partial(hub.model_info, self.id, revision=self.revision, files_metadata=True, timeout=3 * PROBE_SECONDS)
        for seconds in LISTING_WAITS:
            try:
                return ask()
            except HfHubHTTPError as error:
                if error.response.status_code not in BUSY:
                    raise
            sleep(seconds)
        return ask()

    def unavailable(self, cause: object) -> BenchError:
        first_line = (str(cause).strip() or type(cause).__name__).splitlines()[0].rstrip(".")
        return BenchError(self.advice(first_line))

    def advice(self, cause: str) -> str:
        return (
            f"The encoder {self.id} is not on this machine and cannot be downloaded: {cause}.\n"
            f"Run `absa-bench data fetch SUITE --encoders {self.id}` where the hub can be reached and copy its "
            "cache (HF_HOME), or give --encoders a local copy or another encoder."
        )
