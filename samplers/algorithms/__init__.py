"""The built-in algorithms, one to a file. Section numbers are those of CLRS, third edition."""
