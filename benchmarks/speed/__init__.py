"""Speed beside other tools, where the time goes, and what it costs in quality."""
