"""DAGCN as its card describes it: one item, and one token at a time.

Of the real model it calls only affine maps and layer norms. `drop(x, rate)` marks each place of dropout.
"""

import math

import torch
from torch.nn.functional import cross_entropy, pad


def run(model, h, pooled, item, drop):
    """The encoder's states (N, d) and pooler output -> logits, A and S."""
    config, graphs, tokens = model.config, model.graphs, range(len(h))
    x = h if config.encoder.vectors else drop(model.prepare[0](h), config.input_dropout)
    q, k, r, d = graphs.q(x), graphs.k(x), graphs.r(x), distances(item)
    a, s = x.new_zeros(len(x), len(x)), x.new_zeros(len(x), len(x))
    for i in tokens:
        s[i] = drop((k @ q[i] / math.sqrt(x.shape[1])).softmax(0), config.attention_dropout)
        s[i, i] = 1
        for j in tokens:
            f = (r[i] @ k[j] + graphs.b[0]).sigmoid() if i in item.aspect else 0.5
            a[i, j] = f if f > config.beta else f * math.exp(-config.alpha * d[i][j])

    u = v = x
    for depth, layer in enumerate(model.layers):
        if depth:
            u, v = drop(u, config.gcn_dropout), drop(v, config.gcn_dropout)
        u = torch.stack([(layer.w_a(a[i] @ u) / (1 + a[i].sum())).relu() for i in tokens])
        v = torch.stack([(layer.w_s(s[i] @ v) / (1 + s[i].sum())).relu() for i in tokens])
        u, v = (u @ layer.m_1 @ v.T).softmax(1) @ v, (v @ layer.m_2 @ u.T).softmax(1) @ u
    features = [u[item.aspect].mean(0), v[item.aspect].mean(0)]
    if not config.encoder.vectors:
        features.append(drop(pooled, config.input_dropout))
    return model.classify(torch.cat(features)), a, s


def distances(item):
    aspect = {item.word_index[i] for i in item.aspect}
    arcs = [{word, head - 1} for word, head in enumerate(item.tree.parse.heads) if head]
    delta = dict.fromkeys(aspect, 0)
    for hops in range(1, len(arcs) + 1):
        delta = {word: hops for arc in arcs if arc & delta.keys() for word in arc} | delta

    def between(u, v):
        if u == v or {u, v} <= aspect:
            return 1
        return delta.get(v if u in aspect else u, math.inf) if {u, v} & aspect else math.inf

    return [[between(u, v) for v in item.word_index] for u in item.word_index]


def loss(config, outputs, labels):
    """`outputs` holds what `run` gave for each item."""
    size = len(outputs)
    if config.penalty == "kl":
        penalty = (-config.gamma * 16 / size * sum(kl(a, s) for _, a, s in outputs)).exp()
    else:
        overlap = sum((a @ s.T - torch.eye(len(a))).square().sum() for _, a, s in outputs).sqrt()
        difference = sum((s - a).square().sum() for _, a, s in outputs).sqrt()
        penalty = 0.25 * overlap / size + 0.25 * size / difference
    return cross_entropy(torch.stack([logits for logits, _, _ in outputs]), labels) + penalty


def kl(a, s):
    p, q = (pad(graph, (0, max(0, 100 - len(graph)))).softmax(1) for graph in (s, a))
    return (p * (p / q).log()).sum()
