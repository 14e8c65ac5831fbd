"""What a user would write with another package. `python peers.py NAME FILE` prints the estimate."""

import sys
from pathlib import Path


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


def seqeval(pattern: str) -> float:
    """Every pair of raters' tags, end to end, so that the one F1 pools them."""
    import orjson
    from seqeval.metrics import f1_score

    def tagged(record: dict) -> list[str]:
        size = record["text"].index(" ") + 1
        tags = ["O"] * (len(record["text"]) // size)
        for start, end, label in record["label"]:
            for word in range(start // size, end // size + 1):
                tags[word] = f"{'B' if word == start // size else 'I'}-{label}"
        return tags

    files = (path.read_bytes().splitlines() for path in _matching(pattern))
    a, b, c = ([tagged(orjson.loads(line)) for line in lines] for lines in files)
    return f1_score(a + a + b, b + c + c)


def hotcoco(pattern: str) -> float:
    """F1 at IoU 0.5, with each later rater's boxes as detections. Its matching is greedy."""
    import gc
    from collections import Counter

    import orjson
    from hotcoco import COCO, COCOeval

    gc.disable()
    paths, matches = _matching(pattern), 0.0
    drawn = [orjson.loads(path.read_bytes())["annotations"] for path in paths]
    for at, path in enumerate(paths[:-1]):
        truth, known = COCO(str(path)), Counter(box["category_id"] for box in drawn[at])
        for boxes in drawn[at + 1 :]:
            detections = truth.loadRes([box | {"score": 1.0} for box in boxes])
            evaluation = COCOeval(truth, detections, "bbox")
            settings = evaluation.params
            settings.iouThrs, settings.maxDets = [0.5], [100]
            settings.areaRng, settings.areaRngLbl = [[0, 1e10]], ["all"]
            evaluation.params = settings
            evaluation.evaluate()
            evaluation.accumulate()
            recalls = evaluation.eval["recall"].ravel()
            matches += sum(recalls * [known[label] for label in sorted(known)])
    return matches / sum(map(len, drawn))


def _matching(pattern: str) -> list[Path]:
    return sorted(Path(pattern).parent.glob(Path(pattern).name))


def _side_by_side(path: str):
    import polars as pl

    return pl.read_csv(path).pivot("rater", index="item", values="rating")[:, 1:]


if __name__ == "__main__":
    print(globals()[sys.argv[1]](sys.argv[2]))
