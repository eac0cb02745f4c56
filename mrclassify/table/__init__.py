"""From files as people have them to blocks of arrays.

The launcher works out each file's `Layout` and proposes the columns' kinds from a sample (plan.py). Tasks
never guess: they read by that plan, and note in a `Census` what forms the cells took (read.py). The
launcher then judges the kinds again, by the same rules, on the evidence of the whole table (settle.py). If
the verdict differs, the job runs again. So no answer depends on which rows came first.
"""
