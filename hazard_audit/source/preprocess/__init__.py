"""Source files to the text that the compiler would parse."""
