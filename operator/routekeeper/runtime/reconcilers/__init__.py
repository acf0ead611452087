"""The work queue, and what is done for each kind of object on it."""
