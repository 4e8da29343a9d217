"""`demur report`: what reviewers' answers say about a feature.

`figures` adds the store's daily counts up into a `FeatureReport`, so the report survives pruning.
`agreement`, `miss_rate`, `trend` and `warnings` each work out a part. `opening`, `messages` and `tables` put
the figures into words, and `terminal` and `page` lay those out.
"""
