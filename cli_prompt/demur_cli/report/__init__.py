"""`demur report`: what reviewers' answers say about a feature.

`figures` adds the store's daily counts up into a `FeatureReport`, so the report survives pruning. `messages`
and `tables` put the figures into words, and `terminal` and `page` lay those out.
"""
