"""Spread a local model's work over the workers of a Dask scheduler."""

import sys
import threading
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from workbench.errors import InputError, RunError
from workbench.models.exchange import Reply, Request
from workbench.models.keys import model_settings
from workbench.models.ledger import Ledger
from workbench.models.local.chunks import GPU_SMALLEST, SMALLEST, chunks
from workbench.models.model import Model, is_folder

_CHUNKS_PER_WORKER = 2  # one being answered and one waiting, so that no worker idles
_WORKER_WAIT = 120  # seconds; Dask's setting workbench.worker-wait overrides it
_POLL = 0.05  # seconds
_RESUME = "The replies so far are stored; run again to resume."


class ClusterBackend:
    """Workers answer chunks. Only this process, the client, writes the store."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def answer(self, requests: Sequence[Request], ledger: Ledger) -> None:
        with self._connect() as client:
            from workbench.models.local.backend import LocalBackend

            local = LocalBackend(self.model)
            local.check(requests)
            # Workers may join at any time, so only the setting can say that they have GPUs.
            smallest = GPU_SMALLEST if self.model.device.startswith("cuda") else SMALLEST
            waiting = deque(chunks(requests, smallest, shuffle=local.is_noisy))
            model = self.model
            if is_folder(model):  # workers start in folders of their own
                model = replace(model, name=str(Path(model.name).expanduser().resolve()))
            try:
                self._spread(client, model, local.revision, waiting, ledger)
            except (OSError, CancelledError) as error:
                raise RunError(
                    f"The Dask scheduler at {model.scheduler} was lost ({error}). {_RESUME}"
                ) from None
            finally:
                # Best effort: a worker that is not reached cannot free this model for the next.
                with suppress(Exception):
                    name = model_settings(model, local.revision)
                    client.run(_unload, name, on_error="ignore", callback_timeout=5)

    def _connect(self) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise InputError(
                f"{self.model.name} has a scheduler, which needs Dask. Run `pip install "
                '"health-equity-workbench[cluster]"` (in a checkout, `pip install -e '
                '".[cluster]"`), or remove the setting.'
            ) from None
        try:
            return Client(self.model.scheduler, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise RunError(
                f"No Dask scheduler answers at {self.model.scheduler} ({error}). Start one with "
                "`dask scheduler`, and give the address that it prints, such as tcp://head:8786."
            ) from None

    def _spread(
        self,
        client: Any,
        model: Model,
        revision: str,
        waiting: deque[list[Request]],
        ledger: Ledger,
    ) -> None:
        flying: dict[Any, list[Request]] = {}
        while waiting or flying:
            room = _CHUNKS_PER_WORKER * self._count_workers(client)
            while waiting and len(flying) < room:
                chunk = waiting.popleft()
                job = _Job(model, revision, chunk)
                flying[client.submit(_answer, job, pure=False)] = chunk
            time.sleep(_POLL)  # polling also notices workers that have come or gone
            done = [future for future in flying if future.status not in ("pending", "lost")]
            for future in sorted(done, key=lambda future: future.status != "finished"):
                if (replies := _result(future)) is not None:
                    ledger.keep(zip(flying.pop(future), replies, strict=True))

    def _count_workers(self, client: Any) -> int:
        import dask

        if workers := len(client.nthreads()):
            return workers
        patience = float(dask.config.get("workbench.worker-wait", _WORKER_WAIT))
        print(f"Waiting up to {patience:g} s for a Dask worker.", file=sys.stderr, flush=True)
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            time.sleep(0.2)
            if workers := len(client.nthreads()):
                return workers
        raise RunError(
            f"The Dask scheduler has had no workers for {patience:g} s. Start one with "
            f"`dask worker {self.model.scheduler} --nthreads 1`. {_RESUME}"
        )


def _result(future: Any) -> list[Reply] | None:
    """A finished chunk's replies, or None if they went down with their worker."""
    from distributed import KilledWorker

    if future.status != "error":
        try:
            return future.result(timeout=30)
        except TimeoutError:
            return None
    error = future.exception()
    if isinstance(error, InputError | RunError):
        raise type(error)(f"On a Dask worker: {error}") from None
    if isinstance(error, KilledWorker):
        raise RunError(
            "Several Dask workers died on one chunk, most often for want of memory. Give each "
            f"more (`--memory-limit`), or use a smaller dtype. {_RESUME}"
        ) from None
    raise RunError(
        f"A Dask worker failed ({error!r}). Check that the scheduler and every worker have the "
        f"same release of the workbench installed. {_RESUME}"
    ) from error


class _Job:
    """A chunk and its model, in one object that Dask passes along without looking inside."""

    def __init__(self, model: Model, revision: str, requests: list[Request]) -> None:
        self.model, self.revision, self.requests = model, revision, requests


@dataclass
class _Loaded:
    """A worker's copy of a model. Its threads take turns, as they share torch's random state."""

    backend: Any = None
    turn: threading.Lock = field(default_factory=threading.Lock)


def _models(worker: Any) -> dict[str, _Loaded]:
    return vars(worker).setdefault("workbench_models", {})


def _answer(job: _Job) -> list[Reply]:
    from distributed import get_worker

    from workbench.models.local.backend import LocalBackend

    loaded = _models(get_worker()).setdefault(model_settings(job.model, job.revision), _Loaded())
    with loaded.turn:
        if loaded.backend is None:
            backend = LocalBackend(job.model)
            if backend.revision != job.revision:
                raise InputError(
                    f"{job.model.name} holds other files than it does on this machine. "
                    "Put the same copy of the model at that path everywhere."
                )
            loaded.backend = backend
        return loaded.backend.answer_chunk(job.requests)


def _unload(name: str, dask_worker: Any) -> None:
    _models(dask_worker).pop(name, None)
