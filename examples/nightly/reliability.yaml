# Simulated data: the night's sentiment labels, from three raters.
datasets:
  labels:
    path: labels.csv
    categories: [negative, neutral, positive]
checks:
  - {name: agreement, statistic: krippendorff_alpha, min: 0.60, max_drop: 0.10}
