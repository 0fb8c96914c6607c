"""Comparisons between groups, on NumPy and SciPy, without Django. SciPy loads its submodules on first use."""
