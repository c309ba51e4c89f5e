"""The parts of `benchmarks/run.py`: inputs made from a seed, the cases, and how one is measured."""
