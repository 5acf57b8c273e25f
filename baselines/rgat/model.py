"""R-GAT (Wang et al., ACL 2020), after the authors' released code for BERT. `card.toml` lists the departures.

Shapes: B items, W words, R tags, K relational heads, D width.
"""

import torch
from torch import Tensor, nn

from absa_bench.baselines.rgat.config import RGATConfig
from absa_bench.baselines.rgat.tags import tag_indices, tag_names
from absa_bench.nn import Batch, Encoder, Model
from absa_bench.nn.layers import MASKED, look_up

SCORER_WIDTH, CLASSIFIER_WIDTH = 64, 300


class RGAT(Model):
    needs_parse = True
    config_class = RGATConfig

    def __init__(self, config: RGATConfig) -> None:
        super().__init__(config)
        self.encoder = Encoder(config.encoder, pooler=True)
        width = self.encoder.width
        self.tag_names = tag_names(config.relations)
        self.tags = nn.Embedding(len(self.tag_names), width)
        self.scorers = Scorers(width, config.heads, config.train_scorers)
        self.classify = nn.Sequential(
            nn.Dropout(config.dropout),
            nn.Linear(2 * width, CLASSIFIER_WIDTH),
            nn.ReLU(),
            nn.Linear(CLASSIFIER_WIDTH, CLASSIFIER_WIDTH),
            nn.ReLU(),
            nn.Linear(CLASSIFIER_WIDTH, config.classes),
        )

    def forward(self, batch: Batch) -> Tensor:
        encoding = self.encoder.encode(batch)
        assert encoding.pooled is not None
        x = batch.to_words(batch.sentence.pad(encoding.tokens))  # (B, W, D)
        # A score depends on the tag alone, so each tag is scored once, and not each word.
        scores = look_up(self.scorers(self.tags.weight), tag_indices(batch, self.tag_names))  # (B, W, K)
        a = (scores + ~batch.word_mask[..., None] * MASKED).softmax(1)
        r = (a.mean(-1, keepdim=True) * x).sum(1)  # (B, D)
        logits: Tensor = self.classify(torch.cat([r, encoding.pooled.float()], dim=-1))
        return logits


class Scorers(nn.Module):
    """f_k(e) = w_2 · ReLU(e W_1 + b_1) for each head k: (R, D) -> (R, K). The softmax would cancel a last bias.

    Unless they are trained they are buffers, which are saved with the weights and let gradients through to e.
    """

    w_1: Tensor  # (D, 64K), the heads side by side
    b_1: Tensor  # (64K,)
    w_2: Tensor  # (K, 64)

    def __init__(self, width: int, heads: int, trained: bool) -> None:
        super().__init__()
        for name, shape, inputs in (
            ("w_1", (width, heads * SCORER_WIDTH), width),
            ("b_1", (heads * SCORER_WIDTH,), width),
            ("w_2", (heads, SCORER_WIDTH), SCORER_WIDTH),
        ):
            values = torch.empty(shape).uniform_(-(inputs**-0.5), inputs**-0.5)  # as nn.Linear starts
            if trained:
                self.register_parameter(name, nn.Parameter(values))
            else:
                self.register_buffer(name, values)

    def forward(self, e: Tensor) -> Tensor:
        with torch.autocast(e.device.type, enabled=False):  # bf16 would round away an update's small change to e
            hidden = (e @ self.w_1 + self.b_1).relu().view(len(e), -1, SCORER_WIDTH)  # (R, K, 64)
        return (hidden * self.w_2).sum(-1)
