"""`demur import`: turns a log into decisions, answers, actions and flags.

A log passes through these steps. `pipeline` runs the first five, which write nothing to the store.

1. Bytes become text, in `demur.files.text`.
2. Text, a workbook or a Parquet file becomes rows, in `formats`, which has a reader for each.
3. `join` adds the columns of a second file, and `row_filter` drops the rows that --where leaves out.
4. Rows become decisions: in `native` if they already have Demur's form, and otherwise in `table`, by the
   columns that `column_mapping` names.
5. `staging` holds the decisions on disk until the whole log is known to be sound.
6. `sending` writes them to the store, and `summary` says what became of them.

Each step handles one row at a time, so memory does not grow with the file. Where the flags do not fit a
file, `guide` shows what it holds.
"""
