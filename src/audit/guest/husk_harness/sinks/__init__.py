"""Records what reaches a database, a shell or the file system."""
