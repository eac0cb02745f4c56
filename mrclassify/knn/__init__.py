"""Exact k-nearest neighbours.

space      scales and means, learnt from the training rows
vocabulary the weights of words, learnt likewise; bags turns text and sparse rows into vectors
searcher   finds the neighbours of a block of queries in a block of rows
search     the same for plain arrays (points, distance); it chooses among the methods in index/
vote       turns neighbours into labels; explain puts them into words
regions    cuts space into shards, and boxes bounds them; by the atlas of both, visitors reach those they need
plan       the settings that the tasks of a job share; grid divides the work, and found carries the results
"""
