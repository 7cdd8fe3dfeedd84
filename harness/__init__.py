"""What tests and benchmarks share to run the product and its servers."""
