"""The papers' mathematics in float64 NumPy, edge by edge. It shares no code with the package.

Gradients come from complex steps: the imaginary part of f(x + ih) / h is f'(x) to machine
precision, so no backward pass is written here that could repeat a mistake of the real one.
"""

import jax
import numpy as np


def leaky_relu(x):
    return np.where(x.real > 0, x, 0.2 * x)


def unit(x):
    squares = (x * x).sum(-1, keepdims=True)
    return x / np.sqrt(np.where(squares.real > 1e-12, squares, 1e-12))


def neighbours(history):
    """Each node's neighbours, for a dense users × items matrix. Items follow users."""
    return [len(history) + np.flatnonzero(row) for row in history] + [
        np.flatnonzero(column) for column in history.T
    ]


def paper_layer(linked, e, layer, edge_scale):
    """Equations 5 and 6. `edge_scale[receiver, sender]` is the dropout factor of one message."""
    w1, w2 = layer["w1"]["kernel"], layer["w2"]["kernel"]
    rows = []
    for u, senders in enumerate(linked):
        total = edge_scale[u, u] * (e[u] @ w1)
        for i in senders:
            message = (e[i] @ w1 + (e[i] * e[u]) @ w2) / np.sqrt(len(senders) * len(linked[i]))
            total = total + edge_scale[u, i] * message
        rows.append(leaky_relu(total))
    return np.array(rows)


def authors_layer(linked, e, layer, edge_scale):
    rows = []
    for u, senders in enumerate(linked):
        plain, crossed = layer["w1"]["bias"], layer["w2"]["bias"]
        for i in [u, *senders]:
            weight = edge_scale[u, i] / (len(senders) + 1)
            plain = plain + weight * (e[i] @ layer["w1"]["kernel"])
            crossed = crossed + weight * ((e[i] * e[u]) @ layer["w2"]["kernel"])
        rows.append(leaky_relu(plain) + leaky_relu(crossed))
    return np.array(rows)


def relu(x):
    return np.where(x.real > 0, x, 0)


def affine(x, layer):
    return x @ layer["kernel"] + layer["bias"]


def mean_message(u, senders, messages, edge_scale):
    return sum((edge_scale[u, i] * messages[i] / len(senders) for i in senders), 0 * messages[u])


def svdpp_layer(linked, e, layer, edge_scale):
    rows = np.zeros_like(e)
    for u, senders in enumerate(linked):
        for i in senders:
            rows[u] += edge_scale[u, i] * e[i] / np.sqrt(len(senders) * len(linked[i]))
    return rows


def gcmc_layer(linked, e, layer, edge_scale):
    messages = e @ layer["w1"]["kernel"]
    means = [mean_message(u, senders, messages, edge_scale) for u, senders in enumerate(linked)]
    return affine(leaky_relu(np.array(means) + layer["w1"]["bias"]), layer["w2"])


def pinsage_layer(linked, e, layer, edge_scale):
    messages = relu(affine(e, layer["q"]))
    joined = [
        np.append(edge_scale[u, u] * e[u], mean_message(u, senders, messages, edge_scale))
        for u, senders in enumerate(linked)
    ]
    return unit(relu(affine(np.array(joined), layer["w"])))


def spectral_layer(linked, e, layer, edge_scale):
    """With the eigenvectors of the graph's Laplacian, as in SpectralCF's paper."""
    identity = np.eye(len(e))
    values, u = np.linalg.eigh(identity - svdpp_layer(linked, identity, None, edge_scale))
    filtered = (u @ u.T + u @ np.diag(values) @ u.T) @ e @ layer["theta"]["kernel"]
    return 1 / (1 + np.exp(-filtered))


def propagated(history, params, config, layer, edge_scales=None, element_scales=None):
    """The embeddings, then each layer's output."""
    linked, outputs = neighbours(history), [params["embeddings"]]
    for depth in range(len(config.layer_sizes)):
        scale = edge_scales[depth] if edge_scales else np.ones((len(linked), len(linked)))
        e = layer(linked, outputs[-1], params.get(f"layer_{depth + 1}"), scale)
        outputs.append(e * element_scales[depth] if element_scales else e)
    return outputs


def ngcf(history, params, config, *scales):
    e, *outputs = propagated(history, params, config, globals()[f"{config.variant}_layer"], *scales)
    outputs = [e, *(map(unit, outputs) if config.normalize_layers else outputs)]
    return sum(outputs) if config.aggregation == "sum" else np.concatenate(outputs, axis=1)


def cmn(params, config, user, item, others):
    """The score of one pair, with the users `others` as the item's neighbourhood."""
    m, c = params["users"]["embeddings"], params["outputs"]["embeddings"]
    e, net = params["items"]["embeddings"][item], params["reader"]
    z = m[user] + e
    for hop in range(1, config.hops + 1):
        weights = np.exp(m[others] @ z)
        o = (weights / weights.sum()) @ c[others] if len(others) else 0 * z
        if hop < config.hops:
            z = relu(z @ net[f"w_{hop}"] + net[f"b_{hop}"] + o)
    return relu(np.append(m[user] * e, o) @ net["u"] + net["b"]) @ net["w"]


def lightgcn(history, params, config):
    linked, layers = neighbours(history), [params["embeddings"]]
    for _ in range(config.layers):
        e = np.zeros_like(layers[-1])
        for u, senders in enumerate(linked):
            for i in senders:
                e[u] += layers[-1][i] / np.sqrt(len(senders) * len(linked[i]))
        layers.append(e)
    return sum(layers) / len(layers)


def bpr(vectors, n_users, batch, params, config):
    users = vectors[batch.users]
    positives, negatives = vectors[n_users + batch.items.T]
    gaps = (users * positives).sum(1) - (users * negatives).sum(1)
    ranking = -np.log(1 / (1 + np.exp(-gaps))).sum()
    if config.l2_on == "batch":
        penalty = sum((part * part).sum() for part in (users, positives, negatives)) / 2
    else:
        penalty = sum((leaf * leaf).sum() for leaf in jax.tree.leaves(params))
    return (ranking + config.l2 * penalty) / len(gaps)


def bce(vectors, n_users, batch, l2):
    chances = 1 / (
        1 + np.exp(-(vectors[batch.users, None] * vectors[n_users + batch.items]).sum(2))
    )
    likelihood = np.log(chances[:, 0]).sum() + np.log(1 - chances[:, 1:]).sum()
    return -likelihood / chances.size + l2 * (vectors * vectors).sum()


def softmax(vectors, history, batch, temperature, negative_weight):
    users, items = unit(vectors[: len(history)]), unit(vectors[len(history) :])
    losses = []
    for group, negatives in zip(batch.users, batch.negatives, strict=True):
        for user in group:
            logits = items @ users[user] / temperature
            losses.append(
                negative_weight * np.log(np.exp(logits[negatives]).sum())
                - logits[history[user] > 0].mean()
            )
    return np.mean(losses)


def float64(tree):
    return jax.tree.map(lambda leaf: np.array(leaf, np.float64), tree)


def gradient(function, params):
    nudged = jax.tree.map(lambda leaf: np.array(leaf, np.complex128), params)

    def of_leaf(leaf):
        slopes = np.zeros(leaf.shape)
        for index in np.ndindex(leaf.shape):
            leaf[index] += 1e-30j
            slopes[index] = function(nudged).imag / 1e-30
            leaf[index] = leaf[index].real
        return slopes

    return jax.tree.map(of_leaf, nudged)


class Adam:
    """Kingma and Ba's algorithm 1."""

    def __init__(self, params, rate):
        self.rate, self.t = rate, 0
        self.m = self.v = jax.tree.map(np.zeros_like, params)

    def step(self, params, gradients):
        self.t += 1
        self.m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, self.m, gradients)
        self.v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, self.v, gradients)

        def update(x, m, v):
            m, v = m / (1 - 0.9**self.t), v / (1 - 0.999**self.t)
            return x - self.rate * m / (np.sqrt(v) + 1e-8)

        return jax.tree.map(update, params, self.m, self.v)
