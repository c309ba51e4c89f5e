"""Runs scans on a Dask cluster. What a job is, and what becomes of its result, is decided in Rust."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack
from queue import Empty, SimpleQueue
from typing import Any

from castlist import _core
from castlist.errors import ClusterError

LOOPBACK = "127.0.0.1"
# A scan uses every core that it finds, but no more than about this many well.
CORES_PER_WORKER = 4


def scan_film(job: str) -> bytes:
    """Runs on a worker. Importing this module there also finds the worker's own ONNX Runtime."""
    return _core.run_job(job)


def connect(cluster: object, films: int, stack: ExitStack) -> Any:
    """A client for `local`, an address, a cluster or a client. `stack` closes what is opened here."""
    try:
        import distributed
    except ImportError:
        raise ClusterError("a cluster needs Dask: pip install 'castlist[dask]'") from None
    dask: Any = distributed
    if isinstance(cluster, dask.Client):
        return cluster
    if cluster == "local":
        local = dask.LocalCluster(
            n_workers=min(films, max(2, (os.cpu_count() or 1) // CORES_PER_WORKER)),
            threads_per_worker=1,
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",
            worker_dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
        cluster = stack.enter_context(local)
    try:
        return stack.enter_context(dask.Client(cluster, set_as_default=False))
    except (OSError, TypeError, ValueError) as error:
        raise ClusterError(f"cannot reach a Dask scheduler at {cluster}: {error}") from None


def run_jobs(cluster: object, jobs: list[str]) -> Iterator[tuple[int, bytes | None, str] | None]:
    """Yields each job's index with its result or why it has none, and None for each second of waiting.

    The scheduler gives the job of a worker that dies to another.
    """
    with ExitStack() as stack:
        client = connect(cluster, len(jobs), stack)
        waiting = {future: index for index, future in enumerate(client.map(scan_film, jobs, pure=False))}
        stack.callback(lambda: waiting and client.status == "running" and client.cancel(list(waiting)))
        finished: SimpleQueue[Any] = SimpleQueue()
        for future in waiting:
            future.add_done_callback(finished.put)
        while waiting:
            try:
                future = finished.get(timeout=1)
            except Empty:
                if client.status == "closed":
                    raise ClusterError("the connection to the Dask scheduler was lost") from None
                yield None
                continue
            try:
                result, why = future.result(), ""
            except Exception as error:
                result, why = None, " ".join(str(error).split()) or type(error).__name__
            index = waiting.pop(future)
            future.release()
            yield index, result, why
