"""Input: configs, and the path from sources through layouts and cleaning to `Ratings`."""
