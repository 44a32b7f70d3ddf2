"""Reports as text, JSON, HTML and Perfetto traces."""
