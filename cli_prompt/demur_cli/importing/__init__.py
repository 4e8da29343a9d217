"""`demur import`: turns a log into decisions, answers, actions and flags.

A log passes through these steps. `pipeline` runs the first four, which write nothing to the store.

1. `formats` opens a file as rows.
2. `join` adds the columns of a second file, and --where leaves out some rows.
3. Rows become decisions: in `native` if they already have Demur's form, and otherwise in `table`, by the
   columns that `options` names. `outputs` reads what the model said, and `labels` what people made of it.
4. `staging` holds the decisions on disk until the whole log is known to be sound.
5. `run` writes them to the store, and says what became of them.

Where the flags do not fit a file, `guide` shows what it holds.
"""
