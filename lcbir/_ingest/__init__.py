"""Work that describes images: finding files, workers, the pipeline and its passes."""
