datasets:
  entities: {path: entities.csv, regions: spans, rating: label}
  streets: {path: boxes.csv, regions: boxes, rating: label}

checks:
  - {name: entities, dataset: entities, statistic: f1, min: 0.8}
  - {name: entities-loosely, dataset: entities, statistic: f1, iou: 0.3, min: 0.8}
  - {name: boxes, dataset: streets, statistic: f1, min: 0.9}
