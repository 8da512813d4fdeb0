"""What the large view of one photo asks for: why it scores as it does, and edits of objects."""
