import ipaddress
import signal
import socket

import pytest

from fastvec import InputError, Word2Vec

pytestmark = pytest.mark.filterwarnings("ignore")  # Ray leaves files and sockets to the garbage collector.


@pytest.fixture
def ray():
    return pytest.importorskip("ray")


def test_without_a_cluster_a_private_one_runs_for_the_call(ray, drinks, monkeypatch):
    import psutil  # Ray brings it along.

    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setattr(ray._private.services, "find_bootstrap_address", lambda _: None)
    listening, commands, handlers = set(), [], [signal.getsignal(signal.SIGTERM)]

    def look(_):
        handlers.append(signal.getsignal(signal.SIGTERM))
        for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
            facts = process.as_dict(["cmdline", "net_connections"]) if process.is_running() else {}
            commands.extend(facts.get("cmdline") or ())
            listening.update(each.laddr.ip for each in facts.get("net_connections") or () if each.status == "LISTEN")

    model = Word2Vec(drinks[:100], backend="ray", workers=1, vector_size=8, sample=0, epochs=1, callbacks=[look])
    assert len(model.losses) == 1
    assert listening
    assert all(ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback for address in listening), listening
    assert not [word for word in commands if word.endswith("dashboard.py")]
    assert handlers[0] == handlers[1]
    assert not ray.is_initialized()


@pytest.mark.parametrize("form", ["127.0.0.1:{}", "ray://127.0.0.1:{}", "127.0.0.1:port"])
def test_an_unreachable_cluster_is_a_clear_error(ray, drinks, monkeypatch, form):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("RAY_ADDRESS", address := form.format(closed.getsockname()[1]))
        with pytest.raises(InputError, match=f"Cannot reach Ray at {address}.*RAY_ADDRESS"):
            Word2Vec(drinks, backend="ray", workers=1)
