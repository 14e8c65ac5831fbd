"""Reports: one function per format, from a run result to text.

`formats` is their table. They share `wording`, `digest` (a result in a line or two) and `redo`
(the items to rate again), and keep users' text harmless with `user_text` and `log_text`.
`starter_config` is what `init` writes.
"""
