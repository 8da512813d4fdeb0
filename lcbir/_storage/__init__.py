"""Everything that a collection stores, and all the SQL. It deals in numbers, arrays and bytes.

`Store` opens a collection, and has one attribute for each group of tables. The tables are defined,
with comments, by the scripts in `migrations/`.
"""
