"""Analysis: what lowers reliability, and what it would take to raise it.

- `diagnosis` gathers the `findings` about `raters`, `labels` and `items`. Raters are judged in
  `suspects`, by their `standing` and `habits`. All measure by a `metric`, over `batches` of items.
- `copying` weighs the pairs of raters that `lookalikes` proposes, and `outliers` finds values that
  can fake reliability.
- `planning` gives the judges and items needed from numbers alone, `pilot` from a result, and
  `majority` for a vote on labels.
- `consensus` sets each rating beside those of the other raters.
- `survey` recognises a data file, for `init`.
"""
