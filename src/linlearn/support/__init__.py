"""What the other folders need in order to deal with a user: checks, errors, names and text."""
