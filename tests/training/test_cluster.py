import os
import signal
import sys

import numpy as np
import pytest

from fastvec import FastText, InputError, MissingExtraError, Word2Vec
from fastvec.training.windows import cluster, ray_connection, rounds

pytestmark = pytest.mark.filterwarnings("ignore")  # Ray leaves files and sockets to the garbage collector.
OPTIONS = {"sg": 1, "hs": 1, "vector_size": 16, "sample": 0, "epochs": 2}


@pytest.fixture(scope="module")
def ray():
    """Three nodes on loopback, of which the first runs no workers."""
    ray = pytest.importorskip("ray")
    with ray_connection.loopback_only(ray):
        from ray.cluster_utils import Cluster

        nodes = Cluster()
        for cores in (0, 2, 2):
            nodes.add_node(
                num_cpus=cores, node_ip_address="127.0.0.1", include_dashboard=False, object_store_memory=10**8
            )
        ray.init(nodes.address, _node_ip_address="127.0.0.1", log_to_driver=False)
        yield ray
        ray.shutdown()
        nodes.shutdown()


def test_a_killed_worker_is_replaced_and_the_bits_are_those_of_one_machine(ray, drinks, short_rounds, monkeypatch):
    monkeypatch.setattr(rounds, "PARTITIONS", 3)
    monkeypatch.setattr(rounds, "CHUNK_TOKENS", 500)
    monkeypatch.setattr(rounds, "MAX_CHUNK_GROWTH", 1)
    run_round, killed = cluster.RayBackend._round, []

    def disturbed(self, work, current, shards):
        is_due = current.start == 3000 and current.partitions.start == 0
        if is_due:
            killed.append(ray.get(self.actors[work.number].process_id.remote()))
        shards = run_round(self, work, current, shards)
        if is_due:
            os.kill(killed[-1], signal.SIGKILL)
        return shards

    monkeypatch.setattr(cluster.RayBackend, "_round", disturbed)
    model, alone = (
        Word2Vec(drinks, backend="ray", workers=3, **OPTIONS),
        Word2Vec(drinks, deterministic=True, **OPTIONS),
    )
    assert len(set(killed)) == 2
    np.testing.assert_array_equal(model.wv.vectors, alone.wv.vectors)
    assert model.losses == alone.losses
    assert ray.is_initialized()


def test_fasttext_has_the_bits_of_one_machine(ray, drinks, short_rounds, monkeypatch):
    monkeypatch.setattr(rounds, "PARTITIONS", 2)
    monkeypatch.setattr(rounds, "CHUNK_TOKENS", 1000)
    on_ray = FastText(drinks, backend="ray", workers=2, **OPTIONS)
    np.testing.assert_array_equal(on_ray.wv.vectors, FastText(drinks, deterministic=True, **OPTIONS).wv.vectors)


def test_a_cluster_that_gives_no_workers_is_a_clear_error(ray, drinks, monkeypatch):
    monkeypatch.setattr(cluster, "START_SECONDS", 0.001)
    with pytest.raises(InputError, match="did not start the workers"):
        Word2Vec(drinks, backend="ray", workers=1)


def test_without_ray_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(MissingExtraError, match=r"pip install \"\.\[ray\]\""):
        Word2Vec(corpus_file="missing.txt", backend="ray")
