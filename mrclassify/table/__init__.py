"""From tables as people have them to blocks of arrays.

    formats/  probe a file or a data frame, and yield batches of Arrow columns
    cells/    what form each cell has, and what value it spells
    infer/    evidence about each column, merged in any order, and the one decision made from it
    kinds/    how a column of each kind is converted, summarised and stored

The launcher plans from a sample (planning.py). Tasks never guess: they read by that plan, and report their
evidence in a census (reader.py). The launcher then decides again on the whole table's evidence (infer/settle.py),
and if the decision differs, the job runs again. So no answer depends on which rows came first.
"""
