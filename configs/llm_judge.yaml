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
  gate_on: lower_bound
checks:
  # Unless the humans agree, their consensus is nothing to measure a judge by.
  - {name: humans, raters: [human1, human2, human3], min: 0.70}
  # Is each judge as close to the humans as they are to each other, give or take 0.10?
  - name: as-good-as-a-human
    reference: [human1, human2, human3]
    candidates: [judge_a, judge_b]
    per: rater
    versus: peers
    min: -0.10
  - name: a-beats-b
    reference: [human1, human2, human3]
    candidates: [judge_a]
    versus: judge_b
    min: 0
