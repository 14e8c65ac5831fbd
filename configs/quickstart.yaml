# Simulated data: three markers score 60 essays from 1 to 10.
datasets:
  essays:
    path: ../examples/data/essays.csv
    layout: wide
    item: essay
    range: [1, 10]
checks:
  - {name: essay-scores, statistic: icc, min: 0.80}
