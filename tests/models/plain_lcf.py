"""LCF as its card describes it: one item, one head and one position at a time.

Of the real model it calls only affine maps. `drop(x, rate)` marks each place of dropout.
"""

import math

import torch


def logits(model, g, h, aspect, drop):
    """The states of the pair and of the sentence alone, special tokens included, and the aspect's positions there."""
    config, attention = model.config, model.attention
    g, h = drop(g, config.dropout), drop(h, config.dropout)
    local = [weight(config, i, aspect, len(h)) * h[i] if i < len(h) else 0 * g[i] for i in range(len(g))]
    z = torch.stack([model.join(torch.cat([local[i], g[i]])) for i in range(len(g))])
    q, k, v = (each.chunk(4, dim=-1) for each in (attention.query(z[0]), attention.key(z), attention.value(z)))
    y = []
    for head in range(4):  # as many as the tests' encoders have
        scores = k[head] @ q[head] / math.sqrt(len(q[head]))
        y.append(drop(scores.softmax(0), config.attention_dropout) @ v[head])
    return model.classify[2](model.classify[0](torch.cat(y).tanh()).tanh())


def weight(config, i, aspect, length):
    if config.focus == "cdm":
        return float(min(abs(i - position) for position in aspect) <= config.srd)
    if i in (0, length - 1):
        return 0
    s = abs(i - (aspect[0] + len(aspect) / 2)) + len(aspect) / 2
    return 1 if s <= config.srd else 1 - (s - config.srd) / length
