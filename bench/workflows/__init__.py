"""What each command does, as a typed function that a notebook can call."""
