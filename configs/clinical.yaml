# Simulated data: a questionnaire that 60 patients answered twice, and a biomarker measured in
# 70 subjects at up to three visits.
datasets:
  questionnaire:
    path: ../examples/data/retest.csv
    layout: wide
    item: patient
    range: [0, 100]
  biomarker:
    path: ../examples/data/biomarker.csv
    item: subject
    rater: visit
    rating: log_level
defaults:
  gate_on: lower_bound
checks:
  - name: test-retest
    dataset: questionnaire
    statistic: icc
    model: twoway_mixed
    type: agreement
    min: 0.75
  - name: biomarker
    dataset: biomarker
    statistic: mixed_icc
    fixed_effects: [age]
    min: 0.60
