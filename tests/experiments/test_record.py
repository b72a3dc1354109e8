import json

from experiments import record
from ngcf_jax.cli import program


def test_the_page_and_the_picture_are_written(tmp_path):
    peers = {"demo": {"peers": {"implicit": {"fit_and_lists": 3.0, "recall": 0.2}}}}
    (tmp_path / "peers.json").write_text(json.dumps(peers))
    folders = [
        f"--work_dir={tmp_path}/runs",
        f"--out={tmp_path}",
        f"--benchmark={tmp_path}/peers.json",
    ]
    program.execute("record", record, ["--datasets=demo", "--models=graph_filter", *folders])
    rows = [line for line in (tmp_path / "record.md").read_text().splitlines() if "filter" in line]
    runs = [json.loads(path.read_text()) for path in (tmp_path / "runs").glob("*.json")]
    assert {row.split(" | ")[1] for row in rows} == {
        f"{run['test']['recall@20']:.4f}"[1:] for run in runs
    }
    assert len(rows) == len(runs) == 2
    assert (tmp_path / "record.png").read_bytes().startswith(b"\x89PNG")
