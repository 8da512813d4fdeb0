"""Running work on many images at once.

passes   sends items to the workers in batches, and commits their results in order
devices  chooses the workers and the device, and has the networks ready there
pools    the workers themselves: local processes, or a Dask cluster
"""
