# Simulated data: three raters label the sentiment of reviews, a batch to a file.
datasets:
  sentiment:
    path: labels/*.csv
    categories: [negative, neutral, positive]
checks:
  - {name: sentiment, statistic: fleiss_kappa, min: 0.70}
