"""MambaForGCN as arXiv:2407.10347 prints it and its card corrects it: one item, and one token at a time.

Of the real model it calls only affine maps and layer norms. `drop(x, rate)` marks each place of dropout.
"""

import math

import torch
from torch.nn.functional import silu, softplus

KNOTS = [-2.2 + 0.4 * k for k in range(12)]


def logits(model, h, item, drop):
    """`h` is the encoder's states, (n, d)."""
    config = model.config
    h_sem = h_syn = drop(model.prepare[0](h), config.input_dropout)
    for depth in range(config.layers):
        former = model.formers[depth]
        if config.attention:
            h_sem = former.attention_norm(attention(former.attention, h_sem, config, drop) + h_sem)  # Eq. 19
        if config.mamba:
            h_sem = former.mamba_norm(drop(mamba(former.mamba, h_sem, config), config.former_dropout) + h_sem)  # Eq. 24
        if config.fusion != "none":
            h_syn = gcn(model.gcn.layers[depth], drop(h_syn, config.gcn_dropout) if depth else h_syn, adjacency(item))

    if config.fusion == "kan":
        gate_syn, gate_sem = kan(model.fuse.syn, h_syn).sigmoid(), kan(model.fuse.sem, h_sem).sigmoid()  # Eqs. 25-26
        fused = gate_syn * h_syn + (1 - gate_syn) * gate_sem * h_sem  # Eq. 27
    elif config.fusion == "linear":
        fused = model.fuse.mix(torch.cat([h_syn, h_sem], 1))
    else:
        fused = h_sem
    return model.classify((fused[list(item.aspect)] if config.pooling == "aspect" else fused).mean(0))  # Eqs. 28-29


def adjacency(item):
    parse = item.tree.parse

    def probability(word, head):
        return float(parse.heads[word] == head + 1 if parse.arcs is None else parse.arcs[word, head])

    words = item.word_index
    return torch.tensor(
        [[1 if u == v else probability(u, v) + probability(v, u) for v in words] for u in words]
    ).double()


def gcn(layer, h, a):
    """Eq. 15"""
    return torch.stack([((row @ (h @ layer.weight.T) + layer.bias) / (1 + row.sum())).relu() for row in a])


def attention(module, h, config, drop):
    """Eqs. 16-18"""
    by_head = (project(h).chunk(config.heads, 1) for project in (module.query, module.key, module.value))
    heads = [
        drop((q @ k.T / math.sqrt(k.shape[1])).softmax(1), config.former_dropout) @ v
        for q, k, v in zip(*by_head, strict=True)
    ]
    return module.output(torch.cat(heads, 1))


def mamba(module, h, config):
    """Eqs. 20-23"""
    width = h.shape[1]
    x, z = module.expand(h).split(2 * width, 1)
    x = silu(convolve(x, module.taps, module.tap_bias))
    low_rank, b, c = module.select(x).split([math.ceil(width / 16), config.state_size, config.state_size], 1)
    y = scan(x, softplus(module.step(low_rank)), -module.log_a.exp(), b, c) + module.skip * x
    return module.project(y * silu(z))


def convolve(x, taps, bias):
    return torch.stack([bias + sum(taps[k] * x[t - k] for k in range(len(taps)) if k <= t) for t in range(len(x))])


def scan(x, delta, a, b, c):
    """Eqs. 3-6, with B̄ = ΔB. `a` and the state are indexed [state, channel]."""
    state, y = torch.zeros_like(a), []
    for t in range(len(x)):
        state = (delta[t] * a).exp() * state + delta[t] * b[t][:, None] * x[t]
        y.append((c[t][:, None] * state).sum(0))
    return torch.stack(y)


def kan(module, x):
    """Eqs. 10-13"""
    coefficients = module.spline.weight.view(-1, x.shape[1], 8)
    return silu(x) @ module.base.weight.T + sum(b_spline(x, k, 3) @ coefficients[..., k].T for k in range(8))


def b_spline(x, k, degree):
    """The Cox-de Boor recursion."""
    start, stop = KNOTS[k], KNOTS[k + degree + 1]
    if not degree:
        return ((start <= x) & (x < stop)).double()
    rising, falling = (x - start) / (KNOTS[k + degree] - start), (stop - x) / (stop - KNOTS[k + 1])
    return rising * b_spline(x, k, degree - 1) + falling * b_spline(x, k + 1, degree - 1)
