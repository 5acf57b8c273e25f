"""What a model is built from."""

from absa_bench.nn.batch import Batch
from absa_bench.nn.encoder import Encoder
from absa_bench.nn.layers import masked_mean
from absa_bench.nn.model import Model
from absa_bench.spec import Config

__all__ = ["Batch", "Config", "Encoder", "Model", "masked_mean"]
