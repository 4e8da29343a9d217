"""Makes decisions from the rows of a table, whose columns a `ColumnMapping` names.

A row describes one item. `inputs` reads what the model saw of it, `outputs` what the model said, and `labels`
what people made of it, which `answers` compares with the model's. `numbers`, `times` and `fields` read cells
of those types. `groups` gathers the rows of one model call, and `reader` puts these together.
"""
