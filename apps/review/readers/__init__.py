"""Posts, follows and lists of accounts.

Any account in these files may be on a seed list, so no message from here quotes a name, an id or a text.
"""
