"""Agreement measures in plain NumPy. Nothing here knows about Django.

A reading is one annotator's answer on one item. An item's pattern is its readings without the item's identity.
"""
