"""What reading and cleaning left out, or could not be sure of."""
