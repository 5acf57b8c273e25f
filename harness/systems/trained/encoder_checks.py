"""What is found out about an encoder before its runs start, once for each."""

from functools import cache

from absa_bench.encoders import is_whole
from absa_bench.nn.backbone import refuse_decoder
from absa_bench.nn.tokenised import PairTokenizer
from absa_bench.spec import EncoderFiles

WORD_PREFIX = "word_prefix"  # in a run's `system_identity`


def subword_identity(encoder: EncoderFiles | None) -> dict[str, str]:
    """Empty unless words need a prefix, so that only the runs that it changes have a fingerprint that covers it.

    Also empty while the encoder is still to be downloaded, after which a request is planned again.
    """
    if encoder is None or encoder.vectors or not is_whole(encoder.folder):
        return {}
    prefix = _word_prefix(encoder)
    return {WORD_PREFIX: prefix} if prefix else {}


@cache
def check_direction(encoder: EncoderFiles | None) -> None:
    if encoder and not encoder.vectors:
        refuse_decoder(encoder)


@cache
def _word_prefix(encoder: EncoderFiles) -> str:
    return PairTokenizer(encoder).prefix
