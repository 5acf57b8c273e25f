"""TextGT as its card describes it: one item, and one token at a time.

Of the real model it calls only affine maps and layer norms. `drop(x, rate)` marks each place of dropout.
"""

import math

import torch


def logits(model, h, pooled, item, drop):
    """From the encoder's states (N, d) and pooler output."""
    config, tokens = model.config, range(len(h))
    labels, table = typed_graph(item, len(config.relations)), model.relations.weight
    h = model.project(h if config.encoder.vectors else drop(h, config.input_dropout))
    for block in model.blocks:
        z = [h[i] + sum((h[j] + block.w_e(table[labels[i][j]])).relu() for j in tokens if labels[i][j]) for i in tokens]
        g = block.graph_mlp[2](block.graph_mlp[0](torch.stack(z)).relu())
        g = drop(block.graph_norm(g).relu(), config.dropout)
        attended = torch.stack([attend(block.attention, g[i], g, config, drop) for i in tokens])
        t = block.attention_norm(g + drop(attended, config.dropout))
        fed = block.feed_forward[3](drop(block.feed_forward[0](t).relu(), config.dropout))
        h = h + block.output_norm(t + drop(fed, config.dropout))
    features = [h[item.aspect].mean(0)] + ([] if config.encoder.vectors else [drop(pooled, config.input_dropout)])
    return model.classify(torch.cat(features))


def typed_graph(item, self_label):
    """R, with 0 for no edge."""
    between = {}
    for word, (head, label) in enumerate(zip(item.tree.parse.heads, item.tree.relations, strict=True)):
        between[word, word] = self_label
        if head:
            between[word, head - 1] = between[head - 1, word] = label
    return [[between.get((u, v), 0) for v in item.word_index] for u in item.word_index]


def attend(module, state, others, config, drop):
    values = module.value(others).view(len(others), config.heads, -1)
    scores = values.new_zeros(len(others), config.heads)
    if not config.uniform_attention:
        query, keys = module.query(state).view(config.heads, -1), module.key(others).view_as(values)
        scores = (query * keys).sum(-1) / math.sqrt(query.shape[1])
    return module.output((drop(scores.softmax(0), config.attention_dropout)[..., None] * values).sum(0).flatten())


def loss(config, rows, labels):
    weights = [1 / config.class_counts[label] if config.class_weights else 1 for label in labels]
    terms = zip(weights, rows, labels, strict=True)
    return -sum(weight * row.log_softmax(0)[label] for weight, row, label in terms) / sum(weights)
