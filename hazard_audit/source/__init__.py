"""C++ to instruction stream: preprocess, parse, resolve names, evaluate."""
