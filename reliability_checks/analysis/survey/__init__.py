"""Recognising what a data file holds, to propose a config for it."""
