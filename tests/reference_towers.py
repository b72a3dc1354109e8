"""The DNCF paper's models in NumPy on the dense matrix, one pair at a time, as papers write them.

Each function gives the logit of user u and item i. `p` is the model's parameters.
"""

import numpy as np


def relu(x):
    return np.where(x.real > 0, x, 0)


def layers(x, p):
    """The ReLU layers after the first."""
    for depth in range(2, 9):
        if layer := p.get(f"layer_{depth}"):
            x = relu(x @ layer["kernel"] + layer["bias"])
    return x


def tower(user, item, head):
    """The last hidden vector of a tower on the concatenation, with one whole first layer."""
    kernel = np.concatenate([head["user_half"]["kernel"], head["item_half"]["kernel"]])
    return layers(relu(np.concatenate([user, item]) @ kernel + head["user_half"]["bias"]), head)


def history(row, table, exponent=0.5):
    return row @ table / max(row.sum(), 1) ** exponent


def id_and_history(index, row, p):
    return p["id"]["embeddings"][index], history(row, p["history"]["embeddings"])


def dual(index, row, p, combination):
    own, past = id_and_history(index, row, p)
    if combination == "attention":
        w, b, h = p["attention"]["kernel"], p["attention"]["bias"], p["attention_output"]["kernel"]
        weights = [np.exp(relu(x @ w + b) @ h[:, 0]) for x in (own, past)]
        return (weights[0] * own + weights[1] * past) / sum(weights)
    joined = {"sum": own + past, "mean": (own + past) / 2, "concat": np.concatenate([own, past])}
    return joined[combination]


def network(row, p, first=lambda x: x):
    return layers(first(row @ p["layer_1"]["embeddings"] + p["bias"]), p)


def branch_vector(name, p, config, u, i, row, column):
    """What the branch gives the output unit, and that unit's weights for it."""
    users, items, head = p["users"], p["items"], p.get("head")
    if name == "delf":
        pairings = [
            (a, b) for a in id_and_history(u, row, users) for b in id_and_history(i, column, items)
        ]
        heads = [head[f"tower_{n}"] for n in range(4)]
        vectors = [tower(*pair, one) for pair, one in zip(pairings, heads, strict=True)]
        return np.concatenate(vectors), np.concatenate([one["output"][:, 0] for one in heads])
    match name:
        case "gmf":
            vector = users["embeddings"][u] * items["embeddings"][i]
        case "mlp":
            vector = tower(users["embeddings"][u], items["embeddings"][i], head)
        case "dgmf":
            how = config.combination
            vector = dual(u, row, users, how) * dual(i, column, items, how)
        case "dmlp":
            vector = tower(dual(u, row, users, "concat"), dual(i, column, items, "concat"), head)
        case "rl":
            vector = network(row, users["network"]) * network(column, items["network"])
        case "ml":
            vector = tower(network(row, users), network(column, items), head)
        case "jncf":
            vector = tower(network(row, users, relu), network(column, items, relu), head)
    return vector, head["output"][:, 0]


def biased(name, p, config, u, i, row):
    users, biases = p["branch_factors"]["users"], p["branch_biases"]
    match name:
        case "biased_mf":
            user = users["embeddings"][u]
        case "svdpp":
            user = sum(id_and_history(u, row, users))
        case "nsvd":
            user = history(row, users["embeddings"])
        case "fism":
            user = history(row, users["embeddings"], config.history_exponent)
    offsets = biases["users"]["embeddings"][u, 0] + biases["items"]["embeddings"][i, 0]
    return p["bias"] + offsets + user @ p["branch_factors"]["items"]["embeddings"][i]


BRANCHES = {
    "dnmf": ["dgmf", "dmlp"],
    "neumf": ["gmf", "mlp"],
    "cfnet": ["rl", "ml"],
    "cfnet_rl": ["rl"],
    "cfnet_ml": ["ml"],
}


def logit(name, p, config, matrix, u, i):
    if name in ("biased_mf", "svdpp", "nsvd", "fism"):
        return biased(name, p, config, u, i, matrix[u])
    parts = [
        branch_vector(branch, p[f"branch_{branch}"], config, u, i, matrix[u], matrix[:, i])
        for branch in BRANCHES.get(name, [name])
    ]
    vectors, weights = zip(*parts, strict=True)
    return np.concatenate(vectors) @ np.concatenate(weights) + p["bias"]
