"""`demur import`: turns a log into decisions, answers and actions.

A log passes through these steps. `pipeline` runs the first five, which write nothing to the store.

1. Bytes become text, in `demur.files.text`.
2. Text becomes rows, in `formats`, which has a reader for each format of file.
3. `row_filter` drops the rows that --where leaves out.
4. Rows become decisions: in `native` if they already have Demur's form, and otherwise in `table`, by the
   columns that `column_mapping` names.
5. `staging` holds the decisions on disk until the whole log is known to be sound.
6. `sending` writes them to the store, and `summary` says what became of them.

Each step handles one row at a time, so memory does not grow with the file.
"""
