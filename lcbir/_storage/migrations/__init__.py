"""All that knows of earlier collection formats.

N.sql makes format N from the one before, when a collection is opened. What SQL cannot do, because
it needs the photos' files or a network, is done later by `backfill.run_backfills`.
"""
