"""One data set's measurements as a Markdown table of ratios."""

from experiments.benchmarks import protocol

# Our job's key and title, and the peers' job that it is set against.
_ROWS = [
    ("ngcf_paper_step", "NGCF step, `paper`", "ngcf_step"),
    ("ngcf_authors_step", "NGCF step, `authors`", "ngcf_step"),
    ("ngcf_bcoo_step", "NGCF step, `paper`, `--sparse=bcoo`", "ngcf_step"),
    ("lightgcn_step", "LightGCN step", "lightgcn_step"),
    ("evaluation", "Full evaluation", "evaluation"),
    ("to_published_recall", "Training to the paper's recall@20", "ngcf_epoch"),
    ("default_run", "Whole default run", "ngcf_epoch"),
]
_PEER_NAMES = {"recbole": "RecBole", "pytorch": "tuned PyTorch", "pyg": "PyG"}


def table(name: str, measured: dict) -> str:
    ours, peers = measured["ours"], measured["peers"]
    if recbole := peers.get("recbole"):
        steps = -(-measured["train_pairs"] // protocol.BATCH_SIZE)
        peers = peers | {"recbole": recbole | {"ngcf_epoch": steps * recbole["ngcf_step"]}}
    lines = [f"| {name} | ngcf-jax | peers: their time, and it divided by ours |"]
    lines.append("| --- | --- | --- |")
    for key, title, job in _ROWS:
        if key in ours and ours[key] is None:
            lines.append(f"| {title} | not reached | |")
        elif key in ours:
            suffix = "'s NGCF epoch" if job == "ngcf_epoch" else ""
            cells = [
                f"{_PEER_NAMES[peer]}{suffix} {_time(jobs[job])}, **{jobs[job] / ours[key]:.1f}x**"
                for peer, jobs in peers.items()
                if job in jobs
            ]
            lines.append(f"| {title} | {_time(ours[key])} | {'; '.join(cells)} |")
    if run := measured.get("default_run"):
        accuracy = f"{run['test']['recall@20']:.4f} / {run['test']['ndcg@20']:.4f}"
        lines.append(f"| Its test recall@20 / ndcg@20 | {accuracy} | |")
        lines.append(f"| Its peak memory | {run['peak_gb']:.2f} GB | |")
    return "\n".join(lines)


def _time(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 1 else f"{seconds:,.1f} s"
