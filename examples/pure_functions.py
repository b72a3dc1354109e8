"""Your own training loop, from the pure functions below `fit`."""

import jax
import optax

from ngcf_jax.data.demo import synthetic
from ngcf_jax.evaluation.full_ranking import FullRanking
from ngcf_jax.evaluation.ranking import Scorer
from ngcf_jax.models.configs import NGCFConfig
from ngcf_jax.models.ngcf import NGCF
from ngcf_jax.training.configs import SoftmaxConfig
from ngcf_jax.training.objectives import Softmax

data = synthetic()
model = NGCF(NGCFConfig(layer_sizes=(64,), embedding_std=0.1, weight_init="identity"))
graph = model.build_graph(data.train)
objective = Softmax.of(SoftmaxConfig(batch_size=2048, temperature=0.2), data.train)
optimizer = optax.adam(0.02)


@jax.jit
def step(params, moments, graph, key):
    batch_key, dropout_key = jax.random.split(key)
    batch = objective.draw(batch_key, graph)
    gradients = jax.grad(objective.loss, argnums=1)(model, params, graph, batch, dropout_key)
    updates, moments = optimizer.update(gradients, moments)
    return optax.apply_updates(params, updates), moments


params = model.initial_params(jax.random.key(0), graph)
moments = optimizer.init(params)
for key in jax.random.split(jax.random.key(1), 30):
    params, moments = step(params, moments, graph, key)

metrics = FullRanking.of(graph.history.blocks, data.test, ks=(20,))(Scorer.of(model, params, graph))
print(metrics)
