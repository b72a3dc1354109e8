"""Published figures, to set beside ours."""

# The NGCF paper's recall@20 for NGCF with three layers.
NGCF_RECALL = {"gowalla": 0.1569, "yelp2018": 0.0579, "amazon-book": 0.0337}

# The best (recall@20, ndcg@20) that we know of on NGCF's splits: SaD's, from a secondary source,
# and those of LightGCN with BSL. Many such results were probably selected on test data.
BEST = {"gowalla": (0.1969, 0.1652), "yelp2018": (0.0744, 0.0617)}

# (HR@10, NDCG@10) from DeepCF (Deng et al., AAAI 2019), whose files the DNCF paper uses.
DEEPCF = {
    model: dict(zip(("ml-1m", "lastfm", "amusic", "atoy"), figures, strict=True))
    for model, figures in {
        "itempop": [(0.4535, 0.2542), (0.6628, 0.3862), (0.2483, 0.1304), (0.2840, 0.1518)],
        "eals": [(0.7018, 0.4280), (0.8265, 0.5162), (0.3711, 0.2352), (0.3717, 0.2434)],
        "neumf": [(0.7210, 0.4387), (0.8868, 0.6007), (0.3891, 0.2391), (0.3650, 0.2155)],
        "cfnet_rl": [(0.7127, 0.4336), (0.8840, 0.6001), (0.3947, 0.2504), (0.3746, 0.2271)],
        "cfnet_ml": [(0.7073, 0.4264), (0.8834, 0.5919), (0.4071, 0.2420), (0.3931, 0.2293)],
        "cfnet": [(0.7253, 0.4416), (0.8995, 0.6186), (0.4116, 0.2601), (0.4150, 0.2513)],
    }.items()
}
