"""All that knows of earlier collection formats. N.sql makes format N from the one before."""
