"""`demur report`: what reviewers' answers say about a feature.

`figures` adds the store's daily counts up into the types of `results`, so the report survives pruning.
`trend` says whether the feature is getting better, and `wording` puts it all into a document.
"""
