"""The built extension is found before this file, which lets import-linter see the module."""

raise ImportError("quadc's extension is not built for this Python. In a checkout, run 'make'.")
