"""One data set's measurements as a Markdown table of ratios."""

from pathlib import Path

from ngcf_jax import files
from ngcf_jax.ops import runtime

# Our job's key and title, and the peers' job that it is set against.
_ROWS = [
    ("ngcf_paper_step", "NGCF step, `paper`", "ngcf_step"),
    ("ngcf_authors_step", "NGCF step, `authors`", "ngcf_step"),
    ("ngcf_bcoo_step", "NGCF step, `paper`, `--sparse=bcoo`", "ngcf_step"),
    ("ngcf_bfloat16_step", "NGCF step, `paper`, `--precision=bfloat16`", "ngcf_step"),
    ("ngcf_epoch", "NGCF epoch, `paper`", ""),
    ("lightgcn_step", "LightGCN step", "lightgcn_step"),
    ("evaluation", "Full evaluation", "evaluation"),
    ("mf_epoch", "MF-BPR epoch", "mf_epoch"),
    ("mf_adam", "Its dense Adam passes alone", ""),
    ("neumf_epoch", "NeuMF epoch", "neumf_epoch"),
    ("neumf_adam", "Its dense Adam passes alone", ""),
    (
        "to_published_recall",
        "Training to the paper's recall@20, against one NGCF epoch",
        "ngcf_epoch",
    ),
    ("ngcf_run", "Whole default NGCF run, against one NGCF epoch", "ngcf_epoch"),
    ("dnmf_run", "Whole default DNMF run, against 20 NeuMF epochs", "neumf_20_epochs"),
    ("all_lists", "All users' lists, as a frame", "all_lists"),
    ("one_list", "One user's list, as a frame", "one_list"),
    ("one_history", "A new history's list, as a frame", "one_history"),
    ("http", "One user's list over HTTP", ""),
    ("http_added", "What HTTP adds", ""),
    ("http_crowd", "A request with 8 clients at once, none failing", ""),
    ("command", "`ngcf-jax recommend` for one user", ""),
    ("import", '`python -c "import jax, flax"`', ""),
    ("help", "`ngcf-jax --help`", ""),
    ("filter_fit_and_lists", "One-hop `graph_filter`: fit and all lists", "fit_and_lists"),
    ("read_numbers", "CSV to pairs, ids that are numbers", "read_numbers"),
    ("read_text", "CSV to pairs, ids that are text", "read_text"),
]
_PEER_NAMES = {
    "recbole": "RecBole",
    "pytorch": "tuned PyTorch",
    "pyg": "PyG",
    "implicit": "implicit ALS",
    "pandas": "pandas",
    "pandas_text": "pandas with ids as text",
}


def save(path: str | None, results: dict) -> None:
    if path:
        machine = {"device": runtime.device(), "versions": runtime.versions()}
        files.write_json(Path(path), machine | results)


def table(name: str, measured: dict) -> str:
    ours = measured["ours"]
    lines = [
        f"| {name} | ngcf-jax | each peer's time, and its ratio to ours |",
        "| --- | --- | --- |",
    ]
    for key, title, job in _ROWS:
        if key in ours and ours[key] is None:
            lines.append(f"| {title} | not reached | |")
        elif key in ours:
            cells = [
                f"{_PEER_NAMES[peer]} {duration(jobs[job])}, **{jobs[job] / ours[key]:.1f}x**"
                for peer, jobs in measured["peers"].items()
                if job in jobs
            ]
            lines.append(f"| {title} | {duration(ours[key])} | {'; '.join(cells)} |")
            if f"{key}_gb" in ours:
                lines.append(f"| Its peak memory | {ours[f'{key}_gb']:.2f} GB | |")
    for model, recall in measured.get("new_users", {}).items():
        share = recall["new"] / recall["trained"]
        cell = f"{recall['new']:.4f}, which is {share:.1%} of {recall['trained']:.4f}"
        lines.append(f"| `{model}`: recall@20 of new users, and if trained on | {cell} | |")
    if run := measured.get("default_run"):
        metrics = ("recall@20", "ndcg@20") if "ngcf_run" in ours else ("hr@10", "ndcg@10")
        accuracy = " / ".join(f"{run['test'][metric]:.4f}" for metric in metrics)
        lines.append(f"| Its test {' / '.join(metrics)} | {accuracy} | |")
        lines.append(f"| Its peak memory | {run['peak_gb']:.2f} GB | |")
    return "\n".join(lines)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 1 else f"{seconds:,.1f} s"
