"""SSEGCN as its card describes it: one item, one head and one token at a time.

Of the real model it calls only affine maps and layer norms. `drop(x, rate)` marks each place of dropout.
"""

import math

import torch


def logits(model, h, item, drop):
    config, attention, tokens = model.config, model.attention, range(len(h))
    x = model.prepare[2](drop(model.prepare[0](h), config.input_dropout))
    q, k, g = attention.query(x), attention.key(x), attention.g(x[item.aspect].mean(0))
    states = []
    for i in item.aspect:
        mixed = 0
        for head in range(5):
            block = slice(20 * head, 20 * head + 20)
            near = [j for j in tokens if 1 <= distance(item.tree.parse, item.word_index[i], item.word_index[j]) <= head]
            allowed = list(tokens) if head == 0 or not near else near
            e = [q[i, block] @ k[j, block] / math.sqrt(20) + (g @ k[j, block] + attention.b[0]).tanh() for j in allowed]
            mixed += drop(torch.stack(e).softmax(0), config.attention_dropout) @ x[allowed]
        states.append(model.w(mixed / 5).relu())
    return model.classify(torch.stack(states).mean(0))


def distance(parse, one, other):
    """Up from each word to the first ancestor that they share."""
    ups, downs = ancestors(parse, one), ancestors(parse, other)
    return min((ups.index(word) + downs.index(word) for word in ups if word in downs), default=math.inf)


def ancestors(parse, word):
    return [word, *ancestors(parse, parse.heads[word] - 1)] if parse.heads[word] else [word]
