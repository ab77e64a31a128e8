"""How the data is made."""
