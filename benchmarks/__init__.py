"""Speed and ranking benchmarks. See docs/performance.md and docs/search.md."""
