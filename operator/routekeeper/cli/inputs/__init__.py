"""What a command has read, from files or from a cluster, and what it could not judge."""
