# Can an LLM judge stand in for people? Simulated data: three humans and two judges score 150
# answers from 1 to 5. The second judge is generous and noisy, so it fails.
datasets:
  answers:
    path: ../examples/data/judged_answers.csv
    layout: wide
    item: answer
    categories: [1, 2, 3, 4, 5]
defaults:
  statistic: krippendorff_alpha
  level: interval
  min: 0.70
  gate_on: lower_bound
checks:
  # Unless the humans agree, their consensus is nothing to measure a judge by.
  - {name: humans, raters: [human1, human2, human3]}
  - {name: judges, reference: consensus, candidates: [judge_a, judge_b], per: rater}
