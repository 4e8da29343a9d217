"""`demur report`: what reviewers' answers say about a feature.

`figures` adds up the store's daily counts, so the report survives pruning. `trend` says whether the feature
is getting better, `result` gathers both, and `wording` puts that into a document.

`demur report --json` prints the attributes of a `Report` and of the objects in it, so their names are public.
"""
