"""Agreement measures in plain NumPy. Nothing here knows about Django or the other apps."""
