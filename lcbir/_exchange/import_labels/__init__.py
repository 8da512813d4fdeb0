"""Labels and detections from other tools, as the marks and objects of searches.

sources     a file, a folder, a zip or uploads, as a data set on the disk
provenance  what a data set that lcbir exported says of its photos and objects
matching    the collection's photo that each entry means
feedback    what the entries say of each class, and joining that with what is saved
importer    the steps of an import, which is saved whole or not at all
"""

from lcbir._exchange.import_labels.importer import import_labels

__all__ = ["import_labels"]
