"""Made-up spans and boxes, saved as each tool would save them."""

import io
import json
import random
import zipfile

from tests.command import gate

WORDS = ["Oslo", "på", "😀", "#", "river", "東京", "bank", "of"]


def simulated_spans(seed, items=12, raters=("x", "y", "z")):
    """Each item's tokens, and by item and rater the first token, the stop and the label."""
    rng = random.Random(seed)
    tokens = [rng.choices(WORDS, k=9) for _ in range(items)]
    marked = {
        (item, rater): [
            (at, at + rng.choice([2, 2, 2, 1, 3]), rng.choice(["PER", "PER", "PER", "ORG"]))
            for at in (0, 3, 6)
            if rng.random() < 0.7
        ]
        for item in range(items)
        for rater in raters
    }
    marked[0, raters[0]] = []
    return tokens, marked


def in_characters(tokens, spans, size=len):
    return [
        (size(" ".join([*tokens[:first], ""])), size(" ".join(tokens[:stop])), label)
        for first, stop, label in spans
    ]


def utf16(text):
    return len(text.encode("utf-16-le")) // 2


def lines(records):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def as_table(tokens, marked):
    rows = [
        f"{item},{rater},{start},{end},{label}\n"
        for (item, rater), spans in marked.items()
        for start, end, label in in_characters(tokens[item], spans) or [("", "", "")]
    ]
    return {"t.csv": "item,rater,start,end,rating\n" + "".join(rows)}, {"path": "t.csv"}


def as_doccano(tokens, marked):
    files = {}
    for (item, rater), spans in marked.items():
        record = {"id": item, "text": " ".join(tokens[item]), "Comments": []}
        record["label"] = in_characters(tokens[item], spans, utf16)
        files[f"{rater}.jsonl"] = files.get(f"{rater}.jsonl", "") + lines([record])
    return files, {"path": "*.jsonl", "format": "doccano"}


def as_doccano_zip(tokens, marked):
    files = as_doccano(tokens, marked)[0] | {"admin.jsonl": "\n", "__MACOSX/._x.jsonl": "\0" * 9}
    return {"all.zip": zipped(files)}, {"path": "all.zip", "format": "doccano"}


def as_brat(tokens, marked):
    files = {}
    for (item, rater), spans in marked.items():
        files[f"{rater}/{item}.txt"] = text = " ".join(tokens[item])
        files[f"{rater}/{item}.ann"] = "".join(
            f"T{at + 1}\t{label} {start} {end}\t{text[start:end]}\n"
            for at, (start, end, label) in enumerate(in_characters(tokens[item], spans))
        )
    return files, {"path": "*/*.ann", "format": "brat"}


def _conll(tokens, marked, raters, separator):
    text = "-DOCSTART- -X- O\n\n"
    for item, words in enumerate(tokens):
        text += f"# sent_id = {item}\n"
        for at, word in enumerate(words):
            tags = [
                next((f"{'BI'[at > a]}-{c}" for a, b, c in marked[item, r] if a <= at < b), "O")
                for r in raters
            ]
            text += separator.join([word, *tags]) + "\n"
        text += "\n"
    return text


def as_conll_files(tokens, marked):
    files = {f"{rater}.conll": _conll(tokens, marked, [rater], " ") for _, rater in marked}
    return files, {"path": "*.conll", "format": "conll"}


def as_conll_columns(tokens, marked):
    text = _conll(tokens, marked, sorted({rater for _, rater in marked}), "\t")
    return {"all.tsv": text}, {"path": "all.tsv", "format": "conll"}


def prodigy_record(item, rater, spans, view="ner_manual", answer="accept", **more):
    record = {"_input_hash": item, "_annotator_id": rater, "_view_id": view, "answer": answer}
    return record | {"spans": spans} | more


def as_prodigy(tokens, marked):
    records = [
        prodigy_record(
            item,
            rater,
            [{"start": a, "end": b, "label": c} for a, b, c in in_characters(tokens[item], spans)],
            text=" ".join(tokens[item]),
        )
        for (item, rater), spans in marked.items()
    ]
    return {"e.jsonl": lines(records)}, {"path": "e.jsonl", "format": "prodigy"}


def drawn(kind, control="label", to="text", id=None, size=None, **value):
    result = {"type": kind, "from_name": control, "to_name": to, "value": value, "id": id}
    return result | ({"original_width": size[0], "original_height": size[1]} if size else {})


def task(id, *results, **data):
    annotations = [{"completed_by": at + 1, "result": each} for at, each in enumerate(results)]
    return {"id": id, "data": data, "annotations": annotations}


def as_label_studio(tokens, marked):
    tasks = []
    for item, words in enumerate(tokens):
        text = " ".join(words)
        results = [
            [
                drawn("labels", start=start, end=end, text=text[start:end], labels=[label])
                for start, end, label in in_characters(words, spans)
            ]
            for (own, _), spans in marked.items()
            if own == item
        ]
        tasks.append(task(item, *results, title="A title", body=text))
    return {"e.json": json.dumps(tasks)}, {"path": "e.json", "format": "label_studio"}


SPAN_EXPORTS = [
    as_doccano,
    as_doccano_zip,
    as_brat,
    as_conll_files,
    as_conll_columns,
    as_prodigy,
    as_label_studio,
]


def coco(boxes, images=("p.jpg", "q.jpg"), id=int):
    """`boxes` are each an image's position and the annotation's own fields."""
    return json.dumps(
        {
            "images": [
                {"id": id(at), "file_name": name, "width": 99, "height": 99, "batch": at % 2}
                for at, name in enumerate(images)
            ],
            "categories": [{"id": id(7), "name": "cat"}],
            "annotations": [{"image_id": id(at), "category_id": id(7)} | own for at, own in boxes],
        }
    )


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def checked(folder, files, dataset, regions="spans", statistic="f1", **check):
    save(folder, files)
    keys = dataset | ({"regions": regions} if regions else {})
    (result,) = gate(folder, None, keys, statistic=statistic, **check)
    return result
