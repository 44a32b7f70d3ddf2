"""What the trace analyzers share: interval arithmetic, JSON and Chrome-trace I/O, tables and the HTML timeline."""
