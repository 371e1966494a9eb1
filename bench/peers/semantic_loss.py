"""Times the semantic loss and its gradient with PySDD or KLay, checks them against pacstream's, and prints the time as JSON."""

import json
import sys
import time

import numpy as np


def with_pysdd(sdd_path, vtree_path):
    from pysdd.sdd import SddManager, Vtree

    manager = SddManager.from_vtree(Vtree.from_file(vtree_path.encode()))
    counter = manager.read_sdd_file(sdd_path.encode()).wmc(log_mode=False)
    derivative, variables = counter.literal_derivative, range(1, manager.var_count() + 1)

    def score(batch):
        counts, slopes = [], []
        for weights in np.hstack([1 - batch[:, ::-1], batch]):
            counter.set_literal_weights_from_array(weights)
            counts.append(counter.propagate())
            slopes.append([derivative(-v) - derivative(v) for v in variables])
        return -np.log(counts), np.array(slopes) / np.array(counts)[:, None]

    return score


def with_klay(sdd_path, _):
    """Single precision, compiled by JAX, where only the log semiring has gradients."""
    import jax
    import klay

    circuit = klay.Circuit()
    circuit.add_sdd_from_file(sdd_path)
    count = circuit.to_jax_function("log")
    loss = jax.value_and_grad(lambda p: -count(jax.numpy.log(p))[0])
    batched = jax.jit(jax.vmap(loss, in_axes=1, out_axes=(0, 1)))

    def score(batch):
        losses, gradient = batched(batch.T.astype(np.float32))
        return np.asarray(losses), np.asarray(gradient).T

    return score


def main(peer, sdd_path, vtree_path, batch_path):
    with open(batch_path) as file:
        given = json.load(file)
    batch = np.reshape(given["Outputs"], (len(given["Losses"]), -1))
    score = {"PySDD": with_pysdd, "KLay": with_klay}[peer](sdd_path, vtree_path)
    losses, gradient = score(batch)  # also the warm-up
    np.testing.assert_allclose(losses, given["Losses"], rtol=1e-4)
    np.testing.assert_allclose(gradient.ravel(), given["Gradient"], rtol=1e-3, atol=1e-3)

    wall, cpu, records = time.perf_counter_ns(), time.process_time_ns(), 0
    while time.process_time_ns() - cpu < 1e9:
        records += len(score(batch)[0])
    json.dump({"cpu": time.process_time_ns() - cpu, "wall": time.perf_counter_ns() - wall, "records": records}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
