"""The file formats of a trace. `quadc.trace.files` picks one by a file's ending."""
