"""The same training in JAX, as the peer in training.py: one jitted scan, with optax."""

import os

os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"

import jax
import jax.numpy as jnp
import numpy as np
import optax

from tempolearn.modeling.lessons import EPSILON, SQUARE_DECAY


def run_gru_step(weights, state, entry):
    recurrent = state @ weights["hidden.weight_hh_l0"] + weights["hidden.bias_hh_l0"]
    (x_reset, x_keep, x_new), (reset, keep, new) = jnp.split(entry, 3), jnp.split(recurrent, 3)
    candidate = jnp.tanh(x_new + jax.nn.sigmoid(x_reset + reset) * new)
    return candidate + jax.nn.sigmoid(x_keep + keep) * (state - candidate)


def make_training(recipe):
    """A function of (weights, inputs, targets, resets), each with an axis of updates in front."""
    name, rate = recipe.optimiser, recipe.learning_rate
    if name == "adam":
        optimiser = optax.adam(rate, eps=EPSILON[name])
    else:
        optimiser = optax.rmsprop(rate, SQUARE_DECAY[name], EPSILON[name], eps_in_sqrt=False)

    def compute_window_loss(weights, state, inputs, targets):
        entries = inputs @ weights["hidden.weight_ih_l0"] + weights["hidden.bias_ih_l0"]
        # Unrolling a game makes JAX up to three times as fast as a plain scan.
        _, states = jax.lax.scan(
            lambda s, x: (run_gru_step(weights, s, x),) * 2, state, entries, unroll=True
        )
        outputs = states @ weights["readout.weight"] + weights["readout.bias"]
        if recipe.loss == "cross_entropy":
            return optax.softmax_cross_entropy(outputs, targets).mean(), (outputs, states)
        return jnp.mean((outputs - targets) ** 2), (outputs, states)

    def update(carry, window):
        (weights, moments, state), (inputs, targets, reset) = carry, window
        state = jnp.where(reset, 0, state)
        gradient, trace = jax.grad(compute_window_loss, has_aux=True)(
            weights, state, inputs, targets
        )
        change, moments = optimiser.update(gradient, moments)
        return (optax.apply_updates(weights, change), moments, trace[1][-1]), trace

    def train(weights, *windows):
        start = (weights, optimiser.init(weights), jnp.zeros(len(weights["readout.weight"])))
        (weights, _, _), trace = jax.lax.scan(update, start, windows)
        return weights, trace

    return train


def prepare(network, recipe, lesson, stack=1):
    """A call that trains `stack` copies at once and returns the first one's outputs."""
    weights = {name: value.detach().numpy().T for name, value in network.named_parameters()}
    length = lesson.update_edges[1]
    windows = [part.reshape(-1, length, part.shape[1]) for part in (lesson.inputs, lesson.targets)]
    arguments = jax.tree.map(jnp.asarray, (weights, *windows, lesson.resets[::length]))
    train = make_training(recipe)
    if stack > 1:
        train, arguments = (
            jax.vmap(train),
            jax.tree.map(lambda a: jnp.stack([a] * stack), arguments),
        )
    compiled = jax.jit(train).lower(*arguments).compile()

    def run():
        outputs = jax.block_until_ready(compiled(*arguments))[1][0]
        return np.asarray(outputs).reshape(stack, len(lesson.inputs), -1)[0]

    return run
