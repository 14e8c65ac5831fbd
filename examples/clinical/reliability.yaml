# Simulated data: three physiotherapists each measured the flexion of 50 knees twice, in degrees.
datasets:
  knees:
    path: knee.csv
    item: patient
    rater: physio
    replicate: trial
    rating: flexion
    range: [0, 160]
defaults:
  model: twoway_mixed  # These three will take the trial's measurements.
checks:
  - name: inter-rater
    statistic: icc
    min: 0.75
    gate_on: lower_bound
  - name: intra-rater
    statistic: icc
    between: replicates
    min: 0.75
    gate_on: lower_bound
  - name: error
    statistic: sem
    max: 5
    gate_on: upper_bound
  - name: limits
    statistic: limits_of_agreement
    per: pair
    max: 15
