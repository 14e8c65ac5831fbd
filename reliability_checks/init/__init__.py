"""From a data file to a proposed config.

A `preview` of the first rows is read in every plausible way (`long_readings`, `wide_readings`,
`packed_readings`, `region_readings`), and each reading earns points. `choice.find_datasets` takes a
clear winner or raises a question. The winner is tried on the `full_data`, whose values settle the
`scales`, and `starter_config` writes the `proposal` out.
"""
