"""Works out what to probe for each object, and where to send it."""
