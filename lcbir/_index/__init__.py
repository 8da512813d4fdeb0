"""The search index: stored descriptors, projected and laid out so that they scan quickly.

An index is a cache. It is computed from the database alone, so it may be deleted at any time.

- `manager` decides which index a search gets, and whether to open, update or rebuild it.
- `index_store` does those three things, under locks that other processes respect.
- `builder` computes an index from a `snapshot` of the database.
- `index_files` and `manifest` keep it on disk, safe from crashes and damage.
- `index` is what a ranking uses: a `projection`, `segment`s of projected images and, in a large
  collection, an `ivf_pq` index of their regions.
"""
