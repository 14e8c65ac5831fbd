"""What a user would write with another package. `python peers.py NAME FILE` prints the estimate."""

import sys


def pingouin(path: str) -> float:
    import pandas as pd
    from pingouin import intraclass_corr

    return intraclass_corr(pd.read_csv(path), "item", "rater", "rating").loc[1, "ICC"]


def polars_rater_agreement(path: str) -> float:
    from raters.icc import icc

    return icc(_side_by_side(path).to_numpy(), "2,1")


def scikit_learn(path: str) -> float:
    import pandas as pd
    from sklearn.metrics import cohen_kappa_score

    ratings = pd.read_csv(path)
    coded = ratings.assign(rating=ratings.rating.factorize()[0])
    return cohen_kappa_score(*coded.pivot(index="item", columns="rater", values="rating").values.T)


def polars_statsmodels(path: str) -> float:
    from statsmodels.stats.inter_rater import cohens_kappa

    pairs = _side_by_side(path)
    first, second = pairs.columns
    cells = pairs.group_by(first, second).len().to_pandas()
    return cohens_kappa(cells.pivot_table("len", first, second, fill_value=0).values).kappa


def krippendorff(path: str) -> float:
    import pandas as pd
    from krippendorff import alpha

    tallies = pd.read_csv(path).groupby(["item", "rating"]).size().unstack(fill_value=0)
    return alpha(value_counts=tallies.values, level_of_measurement="nominal")


def polars_krippendorff(path: str) -> float:
    import polars as pl
    from krippendorff import alpha

    if path.endswith(".jsonl"):
        labels = pl.read_ndjson(path, schema={"item": pl.String, "rating": pl.String})
    elif path.endswith(".sqlite"):
        query = "SELECT item, rating FROM ratings"
        labels = pl.read_database_uri(query, f"sqlite:///{path}", engine="adbc")
    else:
        labels = pl.read_csv(path, columns=["item", "rating"])
    tallies = labels.pivot("rating", index="item", values="rating", aggregate_function="len")
    return alpha(
        value_counts=tallies[:, 1:].fill_null(0).to_numpy(), level_of_measurement="nominal"
    )


def nltk(path: str) -> float:
    import pandas as pd
    from nltk.metrics import AnnotationTask, interval_distance

    ratings = pd.read_csv(path)
    triples = zip(ratings.rater, ratings["item"], ratings.rating, strict=True)
    return AnnotationTask(triples, interval_distance).alpha()


def mixedlm_rs(path: str) -> float:
    import numpy as np
    import pandas as pd
    from mixedlm_rs import mixedlm

    ratings = pd.read_csv(path)
    fit = mixedlm("rating ~ x1 + x2", ratings, groups=ratings["item"]).fit(reml=True)
    return 1 / (1 + fit.scale / np.asarray(fit.cov_re).item())


def mixedlm(path: str) -> float:
    import pandas as pd
    from mixedlm import lmer

    ratios = lmer("rating ~ 1 + (1 | item) + (1 | rater)", pd.read_csv(path)).theta ** 2
    return ratios[0] / (1 + ratios.sum())


def polars_join(pattern: str) -> float:
    """Exact F1 of three raters' spans: a span that k of them marked has k (k - 1) / 2 matches."""
    import polars as pl

    schema = {"id": pl.Int64, "label": pl.List(pl.List(pl.String))}
    spans = pl.scan_ndjson(pattern, schema=schema).explode("label").drop_nulls()
    parts = {f"part{at}": pl.col("label").list.get(at) for at in range(3)}
    raters = spans.group_by("id", **parts).len().collect()["len"]
    return (raters * (raters - 1)).sum() / 2 / raters.sum()


def _side_by_side(path: str):
    import polars as pl

    return pl.read_csv(path).pivot("rater", index="item", values="rating")[:, 1:]


if __name__ == "__main__":
    print(globals()[sys.argv[1]](sys.argv[2]))
