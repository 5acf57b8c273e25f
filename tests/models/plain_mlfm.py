"""The corrected MLFM as its card describes it: one item, and one token at a time.

Of the real model it calls only affine maps and layer norms. `drop(x, rate)` marks each place of dropout.
"""

import math

import torch
from torch.nn.functional import leaky_relu, selu


def logits(model, h, item, drop):
    """`h` holds the encoder's states, (N, d)."""
    config, graphs, tokens = model.config, model.graphs, range(len(h))
    word, e = item.word_index, model.relations.weight[item.tree.relations]
    x = model.prepare[2](drop(model.prepare[0](h), config.input_dropout))
    t = graphs.t(x[item.aspect].mean(0))
    x = nodal_attention(model.nodal, x, e, item)

    q, k = (project(x).view(len(x), config.heads, -1) for project in (graphs.q, graphs.k))
    g_1, g_2 = [], []
    for i in tokens:
        scores = (q[i] * k).sum(-1) / math.sqrt(len(t))  # (N, heads)
        lambdas = torch.stack([graphs.r(e[word[i]]) * (item.tree.parse.heads[word[i]] - 1 == v) for v in word])
        for g, bias in [(g_1, (k @ t + graphs.b_0).tanh()), (g_2, lambdas)]:
            g.append(selu(model.w(drop((scores + bias).softmax(0), config.attention_dropout).mean(1) @ x)))
    fused = ahca(model.fuse, torch.stack(g_1), torch.stack(g_2), config, drop)
    return model.classify(fused.relu()[item.aspect].mean(0))


def nodal_attention(module, x, e, item):
    word, z, rows = item.word_index, module.w_z(x), list(x)
    for i in item.aspect:
        dependents = [v for v, head in enumerate(item.tree.parse.heads) if head - 1 == word[i] and v in word]
        if states := [torch.cat([z[torch.tensor(word) == v].mean(0), e[v]]) for v in dependents]:
            pi = torch.cat([leaky_relu(module.u(torch.cat([z[i], state])), 0.01) for state in states]).softmax(0)
            m = sum(weight * module.w_m(state) for weight, state in zip(pi, states, strict=True))
            rows[i] = module.w_h(torch.cat([m, z[i]]))
    return torch.stack(rows)


def ahca(module, g_1, g_2, config, drop):
    norm_a, norm_b = module.norm_a, module.norm_b
    joint = mix(module.mix_a, norm_a(g_1 + module.phi_1(g_1).relu()), norm_a(g_2 + module.phi_2(g_2).relu()))
    joint = drop(joint, config.fusion_dropout)
    u = norm_b(g_1 + attend(module.attend_u[0], joint, g_1))
    v = norm_b(g_2 + attend(module.attend_v[0], joint, g_2))
    for k in range(1, config.rounds):
        y = attend(module.attend_u[k], v, u)
        u, v = norm_b(y), norm_b(attend(module.attend_v[k], y, v))
    return drop(mix(module.mix_b, u, v), config.fusion_dropout)


def mix(module, x, y):
    f, g = module.f(x).sigmoid(), module.g(y).sigmoid()
    return (f * x + g * y) / (f + g)


def attend(module, queries, memory):
    parts = [module.query(queries), module.key(memory), module.value(memory)]
    heads = zip(*(part.chunk(module.heads, 1) for part in parts), strict=True)
    return module.output(torch.cat([(q @ k.T / math.sqrt(q.shape[1])).softmax(1) @ v for q, k, v in heads], 1))
