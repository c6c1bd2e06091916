"""Read topic sets from a table's cells, however they are written.

`cells` collects the distinct cells of a table, or of one part of it. `meanings` then settles what each means, from all
of them together: `lists` and `objects` read the cells that have a syntax, `separators` splits the others on the
evidence of `joins`, and `spellings` merges names. `doubts` says when the result looks misread.
"""
