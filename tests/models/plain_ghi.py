"""GHI as arXiv:2605.22228v1 prints it and its card completes it: one item, and one token at a time.

Of the real model it calls only affine maps and layer norms. `drop(x, rate)` marks each place of dropout.
"""

import math

import numpy as np
import torch
from scipy.sparse.csgraph import shortest_path
from torch.nn.functional import gelu


def logits(model, h, item, drop):
    """`h` is H⁰, (N, d)."""
    config, span = model.config, list(item.aspect)

    def dropout(x):
        return drop(x, config.dropout)

    srd, static = static_incidence(item, config.radius, config.hops)
    c, a = h.mean(0), h[span].mean(0)
    for depth in range(config.layers):
        h_loc, h_glob = reason(model, model.layers[depth], h, c, a, srd, static, dropout)
        if depth < config.layers - 1:
            h, c, a = fuse(model.fusions[depth], h_loc, h_glob, c, a, span, config, dropout)
    readouts = [model.local_norm(h_loc[span].mean(0)), model.global_norm(h_glob[span].mean(0))]
    return model.classify[1](dropout(torch.cat(readouts)))


def static_incidence(item, radius, hops):
    """Section 2.3: d_i and I_sta."""
    left, right = item.aspect.start, item.aspect.stop
    arcs = [{word, head - 1} for word, head in enumerate(item.tree.parse.heads) if head]
    near = {item.word_index[i] for i in range(left, right)}
    for _ in range(hops):
        near = near.union(*(arc for arc in arcs if arc & near))
    srd = [max(0, abs(i - (left + right - 1) / 2) - (right - left) // 2) for i in range(len(item.word_index))]
    rows = [[left <= i < right, srd[i] <= radius, word in near] for i, word in enumerate(item.word_index)]
    return torch.tensor(srd).double(), torch.tensor(rows).double()


def reason(model, layer, h, c, a, srd, static, dropout):
    config, tokens = model.config, range(len(h))
    normed = layer.local_norm(h)
    windows = [[j for j in tokens if abs(i - j) <= config.window] for i in tokens]
    h = torch.stack(
        [h[i] + dropout(attend(layer.local_attention, normed[i], normed[windows[i]], dropout)) for i in tokens]
    )

    soft, hard, priors = static, static, [0, 0, 0]
    if config.adaptive_edges:
        adaptive, prototypes = adaptive_incidence(layer.adaptive, model.base, h, c, a)
        soft, hard = torch.cat([static, adaptive], 1), torch.cat([static, top_k(adaptive, config.top_k)], 1)
        priors += prototypes
    edges = range(soft.shape[1])
    types = [min(j, 3) for j in edges]
    alpha = soft / soft.sum(0).clamp(min=1e-6)  # Eq. 14
    if pool := layer.edge_pool:  # Eq. 3
        z = torch.stack([pool.norm(pool.w_z(alpha[:, j] @ h) + pool.tau[types[j]] + priors[j]) for j in edges])
    z_hat = torch.stack([alpha[:, j] @ layer.w_t(h) for j in edges])  # Eq. 15
    x = layer.graphormer.norm(torch.cat([h, z]) if config.hyperedge_nodes else h)
    paths, kinds = path_buckets(hard), [0] * len(h) + [1 + kind for kind in types]

    h_loc, h_glob = [], []
    for i in tokens:
        beta = soft[i] / soft[i].sum().clamp(min=1e-6)  # Eq. 16
        # Eq. 17. W_o's bias counts only as far as the token belongs to any hyperedge.
        local = h[i] + dropout(layer.w_o.weight @ (beta @ z_hat) + beta.sum() * layer.w_o.bias)
        if config.incidence_attention and soft[i].any():
            phi = torch.stack([features(types[j], soft[i, j], srd[i], alpha[:, j] @ srd) for j in edges])
            bias = layer.incidence.relation_bias(phi) + (soft[i, :, None] + 1e-6).log()  # Eq. 18
            gamma = layer.incidence.gate(phi).sigmoid()  # Eq. 20
            local = local + dropout(attend(layer.incidence, h[i], z, dropout, bias, gamma))  # Eqs. 4 and 21
        h_loc.append(local)

        bias = 0
        if config.structural_bias:
            tables = layer.graphormer.structure
            bias = tables.by_path[paths[i][: len(x)]]
            if tables.by_kind is not None:
                bias = bias + tables.by_kind[kinds[: len(x)]]
        h_glob.append(h[i] + dropout(attend(layer.graphormer, x[i], x, dropout, bias)))  # Eqs. 5-6
    return torch.stack(h_loc), torch.stack(h_glob)


def attend(module, state, others, dropout, bias=0, gate=1):
    """One query over its J keys. `bias` is (J, heads) and `gate` is (J, 1)."""
    query = module.query(state).view(module.heads, -1)
    keys, values = (project(others).view(-1, *query.shape) for project in (module.key, module.value))
    scores = torch.einsum("rk,jrk->jr", query, keys) / math.sqrt(query.shape[1]) + bias
    return module.output(torch.einsum("jr,jrk->rk", dropout(scores.softmax(0)) * gate, values).flatten())


def adaptive_incidence(module, base, h, c, a):
    offsets = mlp(module.offset, torch.cat([c, a, h.mean(0)])).reshape(base.shape)  # Eqs. 9-10
    prototypes = [module.norm(base[j] + offsets[j] + a) for j in range(len(base))]  # Eq. 11
    root = math.sqrt(len(a))
    scores = [module.w_t(h) @ module.w_p(p) / root + module.w_a(h) @ a / root for p in prototypes]  # Eq. 12
    return torch.stack([column.softmax(0) for column in scores], 1), prototypes  # Eq. 13


def top_k(weights, k):
    hard = torch.zeros_like(weights)
    for j, column in enumerate(weights.T.tolist()):
        for _, i in sorted((-weight, i) for i, weight in enumerate(column))[:k]:
            hard[i, j] = 1
    return hard


def features(kind, weight, token_srd, edge_srd):
    """Φ_ij"""
    type_and_role = torch.tensor([kind == 0, kind == 1, kind == 2, kind == 3, kind == 3]).double()
    return torch.cat([type_and_role, torch.stack([weight, (1 + token_srd).log(), (1 + edge_srd).log()])])


def path_buckets(hard):
    """Between all nodes of the star expansion, tokens first: 0 to 4, 5 for longer and 6 for no path."""
    tokens, edges = hard.shape
    links = np.zeros((tokens + edges, tokens + edges))
    links[:tokens, tokens:] = hard.numpy()
    lengths = shortest_path(links, directed=False)
    return np.where(np.isinf(lengths), 6, lengths.clip(max=5)).astype(int).tolist()


def fuse(module, h_loc, h_glob, c, a, span, config, dropout):
    norm, feed_forward = module.feed_forward
    states = []
    for local, global_ in zip(h_loc, h_glob, strict=True):
        gate = mlp(module.gate, torch.cat([global_, local, c, a])).sigmoid()
        u = gate * global_ + (1 - gate) * local  # Eq. 7
        states.append(u + dropout(mlp(feed_forward, norm(u))))
    h = torch.stack(states)
    if config.adaptive_edges:
        u_c, u_a = torch.cat([c, a, h.mean(0)]), torch.cat([a, c, h[span].mean(0)])  # Eqs. 22-23
        c = c + dropout(module.update_c.gate(u_c).sigmoid() * mlp(module.update_c.change, u_c))  # Eq. 24
        a = a + dropout(module.update_a.gate(u_a).sigmoid() * mlp(module.update_a.change, u_a))  # Eq. 25
    return h, c, a


def mlp(module, x):
    return module[2](gelu(module[0](x)))
