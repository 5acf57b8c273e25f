"""R-GAT as its card describes it: one item, one head and one word at a time.

Of the real model it calls only affine maps. `drop(x, rate)` marks each place of dropout.
"""

import torch


def logits(model, h, item, drop):
    names, scorers = list(model.tag_names), model.scorers
    words, tags = sorted(set(item.word_index)), tags_of(item.tree.parse, item.tree.aspect_words)
    x = torch.stack([h[item.word_index.index(word)] for word in words])
    e = [model.tags.weight[names.index(tags[word] if tags[word] in names else "<unknown>")] for word in words]
    r = 0
    for k in range(model.config.heads):
        block = slice(64 * k, 64 * k + 64)
        f = [scorers.w_2[k] @ (e_v @ scorers.w_1[:, block] + scorers.b_1[block]).relu() for e_v in e]
        r += torch.stack(f).softmax(0) @ x / model.config.heads
    _, first, _, second, _, last = model.classify
    return last(second(first(drop(torch.cat([r, h[0].tanh()]), model.config.dropout)).relu()).relu())


def tags_of(parse, aspect_words):
    queue = [(word, 0, "<padding>") for word in aspect_words]
    for word, steps, _ in queue:  # which grows meanwhile
        for dependent, label in enumerate(parse.relations):
            ends = {dependent, parse.heads[dependent] - 1}
            if steps < 4 and word in ends and -1 not in ends:
                (other,) = ends - {word}
                tag = "<padding>" if label == "punct" else f"ncon_{steps + 1}" if steps else label
                if all(other != seen for seen, _, _ in queue):
                    queue.append((other, steps + 1, tag))
    found = {word: tag for word, _, tag in queue}
    return [found.get(word, "non-connect") for word in range(len(parse.heads))]
