# A pilot that fails, and shows how many judges it would take. The table is that of
# Shrout and Fleiss (1979), Psychological Bulletin 86, 420-428: six targets, four judges.
datasets:
  pilot:
    path: ../examples/data/shrout_fleiss_1979.csv
    layout: wide
    item: target
checks:
  - {name: pilot, statistic: icc, min: 0.80}
