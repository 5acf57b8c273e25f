"""DualGCN as its card describes it: one item, and one token at a time.

Of the real model it calls only affine maps and layer norms. `drop(x, rate)` marks each place of dropout.
"""

import math

import torch
from torch.nn.functional import cross_entropy


def run(model, h, pooled, item, drop):
    """The encoder's states (N, d) and pooler output -> logits, A and S."""
    config, tokens = model.config, range(len(h))
    x = drop(model.norm(h), config.input_dropout)
    q, k = model.semantic.query(x), model.semantic.key(x)
    a, s = x.new_zeros(len(x), len(x)), x.new_zeros(len(x), len(x))
    for i in tokens:
        s[i] = drop((k @ q[i] / math.sqrt(x.shape[1])).softmax(0), config.attention_dropout)
        s[i, i] = 1
        for j in tokens:
            one, other = item.word_index[i], item.word_index[j]
            a[i, j] = 1 if one == other else arc(item.tree.parse, one, other) + arc(item.tree.parse, other, one)

    u = v = x
    for depth in range(config.layers):
        if depth:
            u, v = drop(u, config.gcn_dropout), drop(v, config.gcn_dropout)
        u = torch.stack([(model.w_a[depth](a[i] @ u) / (1 + a[i].sum())).relu() for i in tokens])
        v = torch.stack([(model.w_s[depth](s[i] @ v) / (1 + s[i].sum())).relu() for i in tokens])
        u, v = (u @ model.m_1 @ v.T).softmax(1) @ v, (v @ model.m_2 @ u.T).softmax(1) @ u
    features = [v[item.aspect].mean(0), u[item.aspect].mean(0), drop(pooled, config.input_dropout)]
    return model.classify(torch.cat(features)), a, s


def arc(parse, dependent, head):
    return float(parse.heads[dependent] == head + 1 if parse.arcs is None else parse.arcs[dependent, head])


def loss(config, outputs, labels):
    """`outputs` holds what `run` gave for each item."""
    overlap = difference = 0
    for _, a, s in outputs:
        overlap += sum((s[i] @ s[j]) ** 2 for i in range(len(s)) for j in range(len(s)) if i != j)
        difference += (s - a).square().sum()
    penalty = config.alpha * overlap.sqrt() / len(outputs) + config.beta * len(outputs) / difference.sqrt()
    return cross_entropy(torch.stack([logits for logits, _, _ in outputs]), labels) + penalty
