"""A rating that is a set of labelled regions: spans, segments, boxes or polygons."""
