"""The hypergraph: which tokens belong to which hyperedges (Section 2.3 and Appendix B.1).

Shapes: B items, N tokens, D width, M adaptive hyperedges, E = 3 + M hyperedges.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn

from absa_bench.nn import Batch, masked_mean
from absa_bench.nn.layers import MASKED, mlp

STATIC_EDGES = 3
EDGE_TYPES = 4  # aspect, SRD, dependency, adaptive
FEATURES = EDGE_TYPES + 4  # the width of Φ
EPSILON = 1e-6
FAR, UNREACHABLE = 5, 6  # the last two buckets of path length


@dataclass
class Hypergraph:
    soft: Tensor  # I_soft, (B, N, E); zero on padding
    hard: Tensor  # I_hard, (B, N, E)
    srd: Tensor  # d_i, (B, N)

    @cached_property
    def types(self) -> Tensor:
        """(E,)"""
        return torch.arange(self.soft.shape[-1], device=self.soft.device).clamp(max=STATIC_EDGES)

    @cached_property
    def alpha(self) -> Tensor:
        """Eq. 14: each hyperedge's weights over tokens, (B, N, E)."""
        return self.soft / self.soft.sum(1, keepdim=True).clamp(min=EPSILON)

    @cached_property
    def beta(self) -> Tensor:
        """Eq. 16: each token's weights over hyperedges, (B, N, E)."""
        return self.soft / self.soft.sum(2, keepdim=True).clamp(min=EPSILON)

    def features(self) -> Tensor:
        """Φ, (B, N, E, 8): edge type (one-hot), role, incidence weight, token SRD and hyperedge SRD."""
        kinds = [(self.types == kind).float() for kind in range(EDGE_TYPES)]
        role = kinds[-1]  # 1 if adaptive
        token_srd = self.srd[..., None]
        edge_srd = (self.alpha * token_srd).sum(1, keepdim=True)
        columns = torch.broadcast_tensors(*kinds, role, self.soft, token_srd.log1p(), edge_srd.log1p())
        return torch.stack(columns, dim=-1)

    def path_buckets(self) -> Tensor:
        """Shortest paths in the star expansion of I_hard, tokens first: (B, N + E, N + E).

        0 to 4 are lengths, then come FAR and UNREACHABLE.
        """
        _, tokens, edges = self.hard.shape
        links = nn.functional.pad(self.hard, (tokens, 0, 0, edges))
        reached = torch.eye(tokens + edges, device=links.device).expand_as(links)
        step = links + links.mT + reached
        length = torch.zeros_like(links, dtype=torch.long)
        for _ in range(FAR):
            length += reached == 0
            reached = (reached @ step).clamp(max=1)
        covered = FAR
        while covered < 2 * edges:  # a shortest path meets each hyperedge at most once
            reached, covered = (reached @ reached).clamp(max=1), 2 * covered
        return length.masked_fill(reached == 0, UNREACHABLE)

    def with_adaptive(self, weights: Tensor, mask: Tensor, k: int) -> "Hypergraph":
        """Appends I_ad (B, N, M) to the soft view, and its Top-K to the hard one. Ties go to the lower index."""
        order = weights.masked_fill(~mask[..., None], -1).argsort(dim=1, descending=True, stable=True)
        top = (order.argsort(dim=1) < k) & mask[..., None]
        return Hypergraph(torch.cat([self.soft, weights], -1), torch.cat([self.hard, top.float()], -1), self.srd)


def static_hypergraph(batch: Batch, radius: float, hops: int) -> Hypergraph:
    """e_asp, e_srd and e_dep."""
    position = torch.arange(batch.width, device=batch.device)
    size = batch.aspect_mask.sum(1, keepdim=True)  # r - l
    centre = (position * batch.aspect_mask).sum(1, keepdim=True) / size  # (l + r - 1) / 2
    srd = ((position - centre).abs() - size // 2).clamp(min=0)
    members = torch.stack([batch.aspect_mask, srd <= radius, batch.hops <= hops], dim=-1)
    incidence = (members & batch.mask[..., None]).float()
    return Hypergraph(incidence, incidence, srd)


class AdaptiveIncidence(nn.Module):
    """Eq. 2, as Eqs. 9-13 spell it out."""

    def __init__(self, width: int, edges: int) -> None:
        super().__init__()
        self.offset = mlp(3 * width, width, edges * width)
        self.norm = nn.LayerNorm(width)
        self.w_p = nn.Linear(width, width)
        # A bias on these two would be the same for all tokens, and cancel in Eq. 13.
        self.w_t = nn.Linear(width, width, bias=False)
        self.w_a = nn.Linear(width, width, bias=False)

    def forward(self, h: Tensor, mask: Tensor, c: Tensor, a: Tensor, base: Tensor) -> tuple[Tensor, Tensor]:
        """H̃ (B, N, D), the anchors (B, D) and P⁰ (M, D) -> I_ad (B, N, M) and P (B, M, D)."""
        context = torch.cat([c, a, masked_mean(h, mask)], dim=-1)  # Eq. 9
        offsets = self.offset(context).unflatten(-1, base.shape)  # Eq. 10
        prototypes = self.norm(base + offsets + a[:, None])  # Eq. 11
        # Eq. 12, with ⟨W h, v⟩ taken as ⟨h, Wᵀ v⟩: M + 1 projections in place of 2N.
        probes = self.w_p(prototypes) @ self.w_t.weight + (a @ self.w_a.weight)[:, None]
        scores = (h @ probes.mT).float() / h.shape[-1] ** 0.5
        return scores.masked_fill(~mask[..., None], MASKED).softmax(dim=1), prototypes  # Eq. 13
