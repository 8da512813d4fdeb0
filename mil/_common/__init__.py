"""The mathematics and the base classes that several learners share."""
