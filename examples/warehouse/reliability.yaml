datasets:
  moderation: {item: comment_id, rater: worker, rating: label, categories: [ok, rude, abusive]}
checks:
  - {name: moderation, statistic: fleiss_kappa, min: 0.60, gate_on: lower_bound, by: language}
