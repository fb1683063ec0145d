"""Joins the user's Ray cluster, or starts one that stays on this machine."""

import logging
import os
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from urllib.parse import urlsplit

from fastvec.runtime.errors import InputError, import_extra

CONNECT_SECONDS = 10
LOCAL_ENVIRONMENT = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
OPTIONS = {"logging_level": logging.ERROR, "log_to_driver": False}


@contextmanager
def loopback_only(ray: ModuleType) -> Iterator[None]:
    """Nodes that start meanwhile listen on loopback alone, and contact nothing else.

    ``ray.init`` has no options for this. On Linux it swaps 127.0.0.1 for the outward address. And even without the
    dashboard and usage statistics, it starts an API server that asks the clouds' metadata addresses where it runs.
    """
    from unittest.mock import patch

    with (
        patch.dict(os.environ, LOCAL_ENVIRONMENT),
        patch.object(ray._private.ray_constants, "ENABLE_RAY_CLUSTER", False),
        patch.object(ray._private.services, "start_api_server", return_value=(None, None)),
    ):
        yield


def _check_listening(address: str) -> None:
    """Ray itself would try again for many minutes."""
    parts = urlsplit(address if "://" in address else f"//{address}")
    if parts.port is not None:
        socket.create_connection((parts.hostname, parts.port), CONNECT_SECONDS).close()


def _connect(ray: ModuleType) -> None:
    address = os.environ.get("RAY_ADDRESS") or ray._private.services.find_bootstrap_address(None) or "local"
    handler = signal.getsignal(signal.SIGTERM)
    try:
        if address == "local":
            with loopback_only(ray):
                ray.init(address, include_dashboard=False, **OPTIONS)
        else:
            _check_listening(address)
            ray.init(address, **OPTIONS)
    except (RuntimeError, ValueError, OSError) as error:
        if address == "local":
            raise InputError(f"Cannot start Ray: {error}") from error
        raise InputError(
            f"Cannot reach Ray at {address} ({error}). Set RAY_ADDRESS to a running cluster, or to local."
        ) from error
    finally:
        # Ray installs its own, which would exit before a checkpoint is written.
        if handler not in (None, signal.getsignal(signal.SIGTERM)):
            signal.signal(signal.SIGTERM, handler)


@contextmanager
def connection() -> Iterator[ModuleType]:
    """Ray, on the caller's connection, or else on the cluster of ``RAY_ADDRESS`` or ``ray start``, or a local one."""
    ray = import_extra("ray", "ray")
    is_ours = not ray.is_initialized()
    try:
        if is_ours:
            _connect(ray)
        yield ray
    except ray.exceptions.RayError as error:
        raise InputError(f"The Ray cluster failed: {str(error).strip().splitlines()[-1]}") from error
    finally:
        if is_ours:
            ray.shutdown()
