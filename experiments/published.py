"""Published figures, to set beside ours."""

from typing import Any


def _by_dataset(names: str, rows: dict[Any, list[tuple]]) -> dict[Any, dict[str, tuple]]:
    return {key: dict(zip(names.split(), row, strict=True)) for key, row in rows.items()}


# (recall@20, ndcg@20) from the NGCF paper's tables (arXiv 1905.08108v2).
_NGCF_DATA = "gowalla yelp2018 amazon-book"
NGCF_DEPTH = _by_dataset(
    _NGCF_DATA,
    {
        1: [(0.1556, 0.1315), (0.0543, 0.0442), (0.0313, 0.0241)],
        2: [(0.1547, 0.1307), (0.0566, 0.0465), (0.0330, 0.0254)],
        3: [(0.1569, 0.1327), (0.0579, 0.0477), (0.0337, 0.0261)],
        4: [(0.1570, 0.1327), (0.0566, 0.0461), (0.0344, 0.0263)],
    },
)
NGCF_COMPARISON = {"ngcf": NGCF_DEPTH[3]} | _by_dataset(
    _NGCF_DATA,
    {
        "mf": [(0.1291, 0.1109), (0.0433, 0.0354), (0.0250, 0.0196)],
        "neumf": [(0.1399, 0.1212), (0.0451, 0.0363), (0.0258, 0.0200)],
        "cmn": [(0.1405, 0.1221), (0.0457, 0.0369), (0.0267, 0.0218)],
        "hoprec": [(0.1399, 0.1214), (0.0517, 0.0428), (0.0309, 0.0232)],
        "gcmc": [(0.1395, 0.1204), (0.0462, 0.0379), (0.0288, 0.0224)],
        "pinsage": [(0.1380, 0.1196), (0.0471, 0.0393), (0.0282, 0.0219)],
    },
)
NGCF_LAYERS = {"NGCF": NGCF_DEPTH[1]} | _by_dataset(
    _NGCF_DATA,
    {
        "SVD++": [(0.1517, 0.1265), (0.0504, 0.0414), (0.0297, 0.0232)],
        "GC-MC": [(0.1523, 0.1307), (0.0518, 0.0420), (0.0305, 0.0234)],
        "PinSage": [(0.1534, 0.1308), (0.0516, 0.0420), (0.0293, 0.0231)],
    },
)
NGCF_RECALL = {dataset: recall for dataset, (recall, _) in NGCF_DEPTH[3].items()}

# What its text says of two figures: one recall@20, and NGCF's lead in NDCG in three of four groups.
NGCF_DROPOUT = {"node 0.2": {"gowalla": (0.1514,)}}
NGCF_SPARSITY_LEAD = {"gowalla": {0: 0.0849, 1: 0.0779, 3: 0.0129}}

# The best (recall@20, ndcg@20) that we know of on NGCF's splits: SaD's, from a secondary source,
# and those of LightGCN with BSL. Many such results were probably selected on test data.
BEST = {"gowalla": (0.1969, 0.1652), "yelp2018": (0.0744, 0.0617)}

# (HR@10, NDCG@10) from DeepCF (Deng et al., AAAI 2019), whose files the DNCF paper uses.
DEEPCF = _by_dataset(
    "ml-1m lastfm amusic atoy",
    {
        "itempop": [(0.4535, 0.2542), (0.6628, 0.3862), (0.2483, 0.1304), (0.2840, 0.1518)],
        "eals": [(0.7018, 0.4280), (0.8265, 0.5162), (0.3711, 0.2352), (0.3717, 0.2434)],
        "neumf": [(0.7210, 0.4387), (0.8868, 0.6007), (0.3891, 0.2391), (0.3650, 0.2155)],
        "cfnet_rl": [(0.7127, 0.4336), (0.8840, 0.6001), (0.3947, 0.2504), (0.3746, 0.2271)],
        "cfnet_ml": [(0.7073, 0.4264), (0.8834, 0.5919), (0.4071, 0.2420), (0.3931, 0.2293)],
        "cfnet": [(0.7253, 0.4416), (0.8995, 0.6186), (0.4116, 0.2601), (0.4150, 0.2513)],
    },
)
