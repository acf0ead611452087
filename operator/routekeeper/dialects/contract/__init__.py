"""What each dialect implements, and the types that it is given."""
