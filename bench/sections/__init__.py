"""One module a section. Each has `run(lab)`, and its docstring's first line is its summary."""
