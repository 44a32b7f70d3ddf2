"""One module for each command, turning its result into blocks for text, Markdown and HTML."""
