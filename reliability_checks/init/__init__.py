"""Recognising what a data file holds, to propose a config for it.

`proposal` takes a `sample`, finds its `structure` (`long_form` or `wide_form`), settles its
`scales`, and puts each `draft` to a `trial` on the whole of the data.
"""
