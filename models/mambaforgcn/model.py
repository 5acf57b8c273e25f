"""MambaForGCN (Lawan et al., COLING 2025, arXiv:2407.10347).

Equation numbers are the paper's, and `card.toml` lists where it is silent or wrong.
Shapes: B items, N tokens, T tokens of the whole batch (packed), D width.
"""

import torch
from torch import Tensor, nn

from absa_bench.models.mambaforgcn.config import MambaForGCNConfig
from absa_bench.models.mambaforgcn.kan import KAN
from absa_bench.models.mambaforgcn.mamba import Mamba
from absa_bench.nn import Batch, Config, Encoder, Model
from absa_bench.nn.graphs import convolve, syntactic_adjacency
from absa_bench.nn.layers import SelfAttention, initialise_uniformly
from absa_bench.nn.rows import Rows
from absa_bench.nn.word_encoder import WordEncoder


class MambaForGCN(Model):
    needs_parse = True
    config_class = MambaForGCNConfig
    config: MambaForGCNConfig

    def __init__(self, config: MambaForGCNConfig) -> None:
        super().__init__(config)
        self.encoder: Encoder | WordEncoder
        if config.encoder and config.encoder.vectors:
            self.encoder = WordEncoder(config, lstm_width=config.lstm_width, input_dropout=config.input_dropout)
            self.prepare = nn.Sequential()
            initialise_uniformly(self.encoder)
        else:
            self.encoder = Encoder(config.encoder)
            self.prepare = nn.Sequential(nn.LayerNorm(self.encoder.width), nn.Dropout(config.input_dropout))
        width = self.encoder.width
        self.formers = nn.ModuleList(MambaFormer(width, config) for _ in range(config.layers))
        self.gcn = SynGCN(width, config) if config.fusion != "none" else None
        self.fuse: nn.Module | None = None
        if config.fusion != "none":
            self.fuse = GatedFusion(width, config) if config.fusion == "kan" else LinearFusion(width)
        self.classify = nn.Linear(width, config.classes)
        initialise_uniformly(self.classify)

    @classmethod
    def reads_parse(cls, config: Config) -> bool:
        """Without the GCN, only word vectors do, for their tags."""
        assert isinstance(config, MambaForGCNConfig)
        return config.fusion != "none" or bool(config.encoder and config.encoder.vectors)

    def forward(self, batch: Batch) -> Tensor:
        sentence = batch.sentence
        pooled = batch.aspect if self.config.pooling == "aspect" else sentence
        # The scan runs left to right, so the last one can stop where the pooled tokens end.
        prefix = batch.rows([range(span.stop) for span in pooled.spans])

        h = self.prepare(self.encoder.encode(batch).tokens)  # Section 4.1, (T, D)
        h_sem = h
        for former in self.formers:
            h_sem = former(h_sem, sentence, prefix if former is self.formers[-1] else sentence)
        fused = pooled.take(h_sem, prefix)
        if self.gcn and self.fuse:
            fused = self.fuse(self.gcn(h, syntactic_adjacency(batch), sentence, pooled), fused)
        logits: Tensor = self.classify(pooled.mean(fused))  # Eqs. 28-29
        return logits

    def rate_and_decay(self, name: str, parameter: Tensor) -> tuple[float, float]:
        """A, D and the maps to Δ, B and C are never decayed. An L2 penalty would outweigh their gradients."""
        lr, decay = super().rate_and_decay(name, parameter)
        is_spared = name.partition("mamba.")[2].startswith(("log_a", "skip", "step.", "select."))
        return lr, 0.0 if is_spared else decay


class SynGCN(nn.Module):
    """Section 4.2: H -> H_syn, for the tokens in `rows`."""

    def __init__(self, width: int, config: MambaForGCNConfig) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(config.layers))
        self.drop = nn.Dropout(config.gcn_dropout)
        initialise_uniformly(self)

    def forward(self, h: Tensor, adjacency: Tensor, sentence: Rows, rows: Rows) -> Tensor:
        *inner, last = self.layers
        for layer in inner:
            h = self.drop(convolve(layer, adjacency, h, sentence, sentence))  # Eq. 15
        return convolve(last, adjacency, h, sentence, rows)


class MambaFormer(nn.Module):
    """One layer of Section 4.3: H -> H_sem, for the start of each sentence that `prefix` covers."""

    def __init__(self, width: int, config: MambaForGCNConfig) -> None:
        super().__init__()
        self.attention = self.mamba = None
        if config.attention:
            self.attention = SelfAttention(width, config.heads, config.former_dropout)
            self.attention_norm = nn.LayerNorm(width)
            initialise_uniformly(self.attention)
        if config.mamba:
            self.mamba = Mamba(width, config.state_size, config.kernel)
            self.mamba_norm = nn.LayerNorm(width)
        self.drop = nn.Dropout(config.former_dropout)

    def forward(self, h: Tensor, sentence: Rows, prefix: Rows) -> Tensor:
        if self.attention:
            h = self.attention_norm(self.attention(h, sentence) + h)  # Eqs. 16-19
        h = prefix.take(h, sentence)
        if self.mamba:
            h = self.mamba_norm(self.drop(self.mamba(h, prefix)) + h)  # Eqs. 20-24
        return h


class GatedFusion(nn.Module):
    """Section 4.4."""

    def __init__(self, width: int, config: MambaForGCNConfig) -> None:
        super().__init__()
        gates = width if config.gate == "feature" else 1
        self.syn, self.sem = KAN(width, gates), KAN(width, gates)

    def forward(self, h_syn: Tensor, h_sem: Tensor) -> Tensor:
        gate_syn = self.syn(h_syn).float().sigmoid()  # Eq. 25
        gate_sem = self.sem(h_sem).float().sigmoid()  # Eq. 26
        fused: Tensor = gate_syn * h_syn + (1 - gate_syn) * gate_sem * h_sem  # Eq. 27
        return fused


class LinearFusion(nn.Module):
    """Table 3's "w/o KAN gated fusion"."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = nn.Linear(2 * width, width)

    def forward(self, h_syn: Tensor, h_sem: Tensor) -> Tensor:
        fused: Tensor = self.mix(torch.cat([h_syn, h_sem], dim=-1))
        return fused
