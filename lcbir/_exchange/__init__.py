"""Files that enter or leave a collection: exports, labels, archives, marks and keywords."""
