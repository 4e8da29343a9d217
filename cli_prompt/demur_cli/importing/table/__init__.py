"""Makes decisions from the rows of a table, whose columns a `ColumnMapping` names.

A row describes one item. `inputs` reads what the model saw of it, `outputs` what the model said, and `labels`
what a person made of it. `groups` gathers the rows of one model call, and `reader` puts these together.
"""
