"""sfpi pin -> sfpi-gcc commit -> compiler sources -> rule table."""
