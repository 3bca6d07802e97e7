"""Planning a study, and computing what its store lacks."""
