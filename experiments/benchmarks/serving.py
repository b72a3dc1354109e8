"""The time of lists through Python, HTTP and the command line."""

import concurrent.futures
import contextlib
import http.client
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

import ngcf_jax
from experiments.benchmarks import processes, protocol
from ngcf_jax.data.dataset import Dataset

_CLIENTS = 8


def seconds(data: Dataset) -> dict[str, float]:
    """With an NGCF as wide as the peer's factors. Its few steps do not change these times."""
    layers = (protocol.WIDTH,) * (protocol.LIST_WIDTH // protocol.WIDTH - 1)
    model = ngcf_jax.fit(data.without_test(), layer_sizes=layers, max_steps=10, refit=False)
    rows, k = protocol.some_users(data.train), protocol.K
    users = [data.users.ids[row] for row in rows]
    histories = [data.items.at(data.train[[row]].indices).tolist() for row in rows]
    found = {
        "all_lists": protocol.median_seconds(lambda: model.recommend(k=k), 1),
        "one_list": protocol.median_over(users, lambda user: model.recommend(user, k)),
        "one_history": protocol.median_over(
            histories, lambda each: model.recommend(history=each, k=k)
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        model.save(folder)
        commands = {
            "import": ["-c", "import jax, flax"],
            "command": [
                "-m",
                "ngcf_jax",
                "recommend",
                f"--model_dir={folder}",
                f"--users={users[0]}",
            ],
            "help": ["-m", "ngcf_jax", "--help"],
        }
        for name, command in commands.items():
            found[name] = protocol.median_seconds(lambda: processes.python(*command), 5)  # noqa: B023
        with _server(folder) as port, concurrent.futures.ThreadPoolExecutor(_CLIENTS) as pool:
            found["http"] = _ask(port, users)
            found["http_crowd"] = max(pool.map(_ask, [port] * _CLIENTS, [users] * _CLIENTS))
    return found | {"http_added": found["http"] - found["one_list"]}


def filter_seconds(data: Dataset) -> float:
    """The one-hop filter's whole fit, validation and compilation included, and all lists."""
    start = time.perf_counter()
    ngcf_jax.fit(data.without_test(), "graph_filter", polynomial=1, rank=0).recommend(k=protocol.K)
    return time.perf_counter() - start


@contextlib.contextmanager
def _server(folder: str) -> Iterator[int]:
    command = [sys.executable, "-m", "ngcf_jax", "serve", f"--model_dir={folder}", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            lines = (re.search(r"http://.*:(\d+)", line) for line in process.stderr or ())
            yield int(next(filter(None, lines))[1])
        finally:
            process.terminate()


def _ask(port: int, users: list[str]) -> float:
    """The median time of a request, over one connection. Any failure is an error."""

    def get(user: str) -> None:
        connection.request("GET", f"/recommend?user={user}&k={protocol.K}")
        response = connection.getresponse()
        if (content := response.read()) and response.status != http.HTTPStatus.OK:
            raise RuntimeError(f"The server answered {response.status}: {content!r}")

    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        return protocol.median_over(users, get)
