"""One thin script for each page of the web app."""
