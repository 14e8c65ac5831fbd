# Simulated data: the night's sentiment labels in eight languages, from three raters.
datasets:
  labels:
    path: labels.csv
    layout: wide
    categories: [negative, neutral, positive]
defaults: {statistic: krippendorff_alpha, min: 0.60, max_drop: 0.10}
checks:
  - {name: agreement}
  # Fifty items are few, so a language fails only when it is clearly worse.
  - {name: languages, by: language, gate_on: upper_bound}
