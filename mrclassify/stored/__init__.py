"""Training rows stored for k-NN, as a folder of shards. docs/stored-tables.md describes the format.

packing   one file: a JSON outline, and arrays that map into memory
shards    the rows of one shard, and how tasks reach them
learnt    the schema, scales and settings that go with the rows
table     the whole folder
"""
