"""The kinds of route that only one controller has. What is known of each stays in its dialect."""
