"""What is found out about an encoder before its runs start, once for each."""

import json
import logging
import zipfile
from functools import cache
from pathlib import Path

from safetensors import SafetensorError, safe_open

from absa_bench.encoders import is_whole, weight_files
from absa_bench.errors import BenchError
from absa_bench.nn.backbone import refuse_decoder
from absa_bench.nn.tokenised import PairTokenizer
from absa_bench.spec import EncoderFiles

WORD_PREFIX = "word_prefix"  # in a run's `system_identity`
log = logging.getLogger(__name__)


def subword_identity(encoder: EncoderFiles | None) -> dict[str, str]:
    """Empty unless words need a prefix, so that only the runs that it changes have a fingerprint that covers it.

    Also empty while the encoder is still to be downloaded, after which a request is planned again.
    """
    if encoder is None or encoder.vectors or not is_whole(encoder.folder):
        return {}
    prefix = _word_prefix(encoder)
    return {WORD_PREFIX: prefix} if prefix else {}


@cache
def check_weights(encoder: EncoderFiles | None) -> None:
    """Refuses weights that are cut short, and warns of those that have been tuned on labels."""
    if encoder is None or encoder.vectors:
        return
    for file in weight_files(encoder):
        if not _is_complete(file):
            raise BenchError(f"The encoder's weights {file} are damaged or cut short. Copy or download them again.")
    architectures = json.loads((encoder.folder / "config.json").read_bytes()).get("architectures") or []
    if encoder.is_kept_run or any(name.endswith("Classification") for name in architectures):
        log.warning(
            "The encoder %s is already tuned on labels, which may have included the test items. "
            "Its scores do not compare with those of a plain encoder.",
            encoder.name,
        )


def _is_complete(file: Path) -> bool:
    if file.suffix == ".bin":  # torch's older format is no archive, and cannot be checked unread
        with file.open("rb") as content:
            return content.read(2) not in (b"PK", b"") or zipfile.is_zipfile(file)
    try:
        with safe_open(file, "pt"):
            return True
    except SafetensorError:
        return False


@cache
def check_direction(encoder: EncoderFiles | None) -> None:
    if encoder and not encoder.vectors:
        refuse_decoder(encoder)


@cache
def _word_prefix(encoder: EncoderFiles) -> str:
    return PairTokenizer(encoder).prefix
