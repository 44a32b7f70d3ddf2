"""What the auditor and the trace analyzers both need: errors, files, escaping and text layout."""
