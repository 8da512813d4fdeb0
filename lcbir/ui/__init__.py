"""The parts of the web app that its pages share. Private to lcbir."""
