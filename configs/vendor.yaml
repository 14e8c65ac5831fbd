# Accepting a vendor's delivery. Simulated data: five workers label support tickets, three to
# a ticket, and half of the tickets have a known answer. One worker often guesses, so this fails.
datasets:
  delivery:
    path: ../examples/data/vendor_delivery.csv
    item: ticket
    rater: worker
    rating: intent
    gold: known_intent
    categories: [billing, delivery, returns, account]
checks:
  - {name: agreement, statistic: fleiss_kappa, min: 0.60, gate_on: lower_bound}
  - {name: accuracy, statistic: accuracy, min: 0.85}
  # Among many workers, some fall short by luck. This fails only those who are clearly below.
  - {name: workers, statistic: accuracy, per: rater, min: 0.80, gate_on: upper_bound}
